"""The neural methods by name: each one's backbone and loss, and whether a prior network guides it."""

from typing import NamedTuple

from sidec_jax.relational.backbone import Backbone, Nri
from sidec_jax.relational.isidg import Isidg
from sidec_jax.relational.mpm import Mpm
from sidec_jax.relational.objectives import Reconstruction
from sidec_jax.relational.rcsi import Bilevel, Rcsi


class Member(NamedTuple):
    backbone: type[Backbone]
    objective: type[Reconstruction] = Reconstruction
    guided: bool = False


FAMILY = {
    "nri": Member(Nri),
    "ipsi": Member(Nri, guided=True),
    "acd": Member(Nri),
    "mpm": Member(Mpm),
    "ipsi-mpm": Member(Mpm, guided=True),
    "isidg": Member(Isidg),
    "rcsi": Member(Rcsi, Bilevel),
}

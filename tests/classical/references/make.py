"""Writes rows.csv, and what dit gives for its thirds. Run it in this folder, before make.R."""

from collections import Counter
from itertools import permutations

import dit
import numpy as np
from dit.pid import PID_WB

rng = np.random.default_rng(0)
rows = rng.normal(size=(90, 8))
for node in range(1, 8):
    rows[:, node] += rng.uniform(0.7, 1.5) * rows[:, rng.integers(node)]
np.savetxt("rows.csv", rows, "%.4f", ",")

bins, shares = rows[:, :4].argsort(axis=0).argsort(axis=0) // 30, np.zeros((4, 4))
for source, third, target in permutations(range(4), 3):
    counts = Counter("".join(map(str, row)) for row in bins[:, [source, third, target]])
    parts = PID_WB(dit.Distribution(list(counts), [count / 90 for count in counts.values()]))
    unique, redundant = parts.get_pi(((0,),)), parts.get_pi(((0,), (1,)))
    shares[source, target] += unique / (unique + redundant)
np.savetxt("pidc.csv", shares + shares.T, "%.10f", ",")

"""Headers of several rows, in which one level names the nodes and another their features."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sidec_jax.data.names import NODE, words
from sidec_jax.data.trajectories import Trajectories

# A column's node and feature, by its name.
Pairs = Mapping[str, tuple[str, str]]
FEATURE = re.compile(r"v?[xyz]|likelihood|open|high|low|close|volume|price|coords?|features?")


def flatten(levels: Sequence[Sequence[str]]) -> tuple[list[str], Pairs]:
    """One name for each column. The first cell of a level may be its title, above an index."""
    if len(levels) == 1:
        return list(levels[0]), {}
    table = pd.DataFrame(levels).fillna("")
    # Cells that were merged hold their text only in the first.
    table.iloc[:-1, 1:] = table.iloc[:-1, 1:].replace("", None).ffill(axis=1).fillna("")
    varying = table[table.iloc[:, 1:].nunique(axis=1) > 1]
    varying = varying if len(varying) else table.iloc[:1]
    names = [" ".join(filter(None, cells)) for _, cells in varying.items()]
    if len(varying) < 2 or not (varying[0].isin(varying[1:].to_numpy()[:, 1:].ravel()).any()):
        names[0] = (
            table.iat[-1, 0] if not any(table.iloc[-1, 1:]) or len(varying) < 2 else _index_name(table[0])
        )
    if len(varying) < 2:
        return names, {}

    def likeness(level: pd.Series) -> float:
        return np.mean([bool(FEATURE.fullmatch(words(cell))) for cell in level]) - bool(
            NODE.fullmatch(words(level[0]))
        )

    features = max(reversed(varying.index), key=lambda level: likeness(varying.loc[level]))
    nodes = [" ".join(cells) for _, cells in varying.drop(features).items()]
    return names, dict(zip(names, zip(nodes, varying.loc[features], strict=True), strict=True))


def _index_name(titles: pd.Series) -> str:
    """If every level has a title there, the index itself has no name."""
    return "" if titles.all() else " ".join(filter(None, titles))


def regrouped(data: Trajectories, pairs: Pairs) -> Trajectories:
    """Columns as the features of nodes, if every node has the same ones."""
    if data.features > 1 or not pairs.keys() >= set(data.names):
        return data
    place = {pairs[name]: position for position, name in enumerate(data.names)}
    nodes, features = (tuple(dict.fromkeys(level)) for level in zip(*place, strict=True))
    if len(place) < len(nodes) * len(features) or len(nodes) < 2:
        return data
    order = np.array([[place[node, feature] for feature in features] for node in nodes])
    return replace(data, runs=[run[:, order, 0] for run in data.runs], names=nodes, feature_names=features)

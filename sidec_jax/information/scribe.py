"""On the host: Scribe (Qiu et al., 2020), a source's information on a target's next value given its last."""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import digamma


def directed_information(before: np.ndarray, after: np.ndarray, target: int, neighbours: int) -> np.ndarray:
    """Of every source, by nearest neighbours in the maximum norm. Both arrays are ``(row, node)``."""
    y, z = after[:, target], before[:, target]
    own, ordered = KDTree(np.c_[y, z]), np.sort(z)

    def of_source(x: np.ndarray) -> float:
        joint, given = np.c_[x, y, z], KDTree(np.c_[x, z])
        # Counts include the neighbour itself, which rounding must not push outside.
        reach = KDTree(joint).query(joint, [neighbours + 1], p=np.inf)[0][:, 0] * (1 + 1e-10)
        n_xz, n_yz = (
            tree.query_ball_point(tree.data, reach, np.inf, return_length=True) - 1 for tree in (given, own)
        )
        n_z = np.searchsorted(ordered, z + reach, "right") - np.searchsorted(ordered, z - reach) - 1
        return np.mean(digamma(neighbours) - digamma(n_xz) - digamma(n_yz) + digamma(np.maximum(n_z, n_yz)))

    return np.array([0 if source == target else of_source(x) for source, x in enumerate(before.T)])

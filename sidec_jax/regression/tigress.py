"""On the host: TIGRESS (Haury et al., 2012), how often the lasso's first steps pick a source."""

import warnings

import numpy as np

BLOCKS, STEPS = 64, 5


def block_sums(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Products of ``[rows, 1]`` in random blocks, so that a half's moments are one sum."""
    centred = rows - rows.mean(axis=0)
    padded = np.c_[centred / (centred.std() or 1), np.ones(len(rows))]
    return np.array(
        [block.T @ block for block in np.array_split(rng.permutation(padded), min(BLOCKS, len(rows)))]
    )


def selection_shares(blocks: np.ndarray, splits: int, weakest: float, rng: np.random.Generator) -> np.ndarray:
    """``[source, target]``, summed over both halves of each split. Sources are weakened at random."""
    nodes = blocks.shape[1] - 1
    chosen = np.zeros((nodes, nodes))
    for _ in range(splits):
        scales, first = rng.uniform(weakest, 1, (nodes, nodes)), rng.permutation(len(blocks)) % 2
        for sums in np.tensordot([first, 1 - first], blocks, 1):
            scatter = sums[:-1, :-1] - np.outer(sums[-1, :-1], sums[-1, :-1]) / sums[-1, -1]
            for target, scale in enumerate(scales * ~np.eye(nodes, dtype=bool)):
                chosen[:, target] += first_steps(
                    scatter * np.outer(scale, scale), scatter[target] * scale
                ).mean(axis=1)
    return chosen / 2


def first_steps(gram: np.ndarray, cross: np.ndarray) -> np.ndarray:
    """``(source, step)``: which coefficients are not zero. A path that ends early stays where it ended."""
    from sklearn import config_context
    from sklearn.linear_model import lars_path_gram

    with config_context(skip_parameter_validation=True), warnings.catch_warnings(action="ignore"):
        path = lars_path_gram(cross, gram, n_samples=1, max_iter=STEPS, method="lasso", copy_Gram=False)[2]
    return path[:, np.minimum(np.arange(1, STEPS + 1), path.shape[1] - 1)] != 0

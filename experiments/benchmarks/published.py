"""AUROC in percent, as published by Wang and Pang in the SIDEC paper: ``[method][dataset][nodes]``."""


def _by_size(*values: float) -> dict[int, float]:
    return dict(zip([15, 30, 50, 100, 150, 200, 250], values, strict=False))


# SIDEC's rows for VN_NS and SN_NS are missing from the copy that these were read from.
PUBLISHED: dict[str, dict[str, dict[int, float]]] = {
    "sidec": {
        "VN_SP": _by_size(97.6, 97.0, 96.5, 95.7, 95.3, 95.5, 95.0),
        "SN_SP": _by_size(94.0, 89.8, 89.0, 90.0),
        "LN_SP": _by_size(97.7, 96.5, 96.2, 95.1),
        "LN_NS": _by_size(97.4, 96.7, 97.0, 97.5),
        "BALLS": {500: 92.8, 1000: 90.1},
        "LI": {7: 89.0},
        "LL": {18: 92.3},
        "CY": {6: 82.4},
        "BF": {7: 75.8},
        "TF": {8: 68.5},
        "BF-CV": {10: 78.5},
        "PEMS03": {358: 72.8},
        "PEMS04": {307: 75.4},
        "PEMS07": {883: 70.1},
    },
    "sidec-full": {"VN_SP": _by_size(95.8, 96.2, 96.0, 95.0, 94.6)},
    "sidec-v": {"LN_SP": _by_size(97.6, 96.3, 96.0, 94.7), "LN_NS": _by_size(97.2, 93.8, 96.0, 96.0)},
    "pearson": {"LN_NS": _by_size(68.9, 65.1, 66.7, 68.1)},
    "distance": {"LN_NS": _by_size(67.3, 66.4, 65.2, 65.0)},
    "low-order": {"LN_NS": _by_size(81.9, 80.6, 78.5, 69.5)},
    "semi-partial": {"LN_NS": _by_size(95.0, 91.8, 84.0, 71.5)},
    "pcor": {"LN_NS": _by_size(97.3, 92.0, 84.8, 79.2)},
}

"""AUROC in percent, as published by Wang and Pang in the SIDEC paper: ``[method][dataset][nodes]``."""


def _by_size(*values: float) -> dict[int, float]:
    return {
        size: value for size, value in zip([15, 30, 50, 100, 150, 200, 250], values, strict=False) if value
    }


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
    "ppcor": {"LN_NS": _by_size(97.3, 92.0, 84.8, 79.2)},
}
_LANDSCAPE = {
    "tigress": (84.1, 87.4, 92.2, 93.8),
    "aracne": (92.3, 80.4, 71.2, 62.8),
    "clr": (97.3, 96.6, 91.0, 95.0),
    "pidc": (97.5, 82.0, 88.6, 94.2),
    "scribe": (54.2, 56.2, 52.1, 52.5),
    "dyngenie3": (51.3, 50.1, 50.5, 67.3),
    "xgbgrn": (97.2, 96.5, 96.9, 98.0),
}
PUBLISHED |= {method: {"LN_NS": _by_size(*row)} for method, row in _LANDSCAPE.items()}

# Rows are NRI, MPM, ACD, iSIDG and RCSI. A zero is illegible in that copy.
_NEURAL = {
    "VN_SP": "94.5 95.1 94.6 89.2, 96.6 89.7 85.1 84.6, 94.3 93.7 87.5 90.5, "
    "96.6 95.6 95.7 85.1, 97.0 95.3 94.5 90.7",
    "VN_NS": "90.3 74.6 69.7 68.8 60.5, 91.2 83.4 72.7 70.3 63.5, 80.3 65.4 69.1 68.7 62.8, "
    "0 78.1 73.7 68.8 64.1, 0 82.3 74.1 70.3 64.5",
    "SN_SP": "93.3 79.9 80.4 71.8, 92.7 79.3 75.9 69.4, 93.5 81.2 79.6 68.8, "
    "93.5 81.4 80.8 69.3, 94.1 82.7 81.3 73.4",
    "SN_NS": "58.4 51.4 49.6 50.2, 67.4 50.9 53.1 50.1, 0 52.9 49.3 50.8, 0 53.8 54.8 51.7, 0 55.8 55.0 53.2",
    "LN_SP": "97.0 94.9 87.1 82.8, 97.9 95.5 86.9 84.2, 97.0 95.8 87.6 83.9, "
    "97.4 94.7 87.4 83.2, 97.3 94.4 88.0 84.3",
    "LN_NS": "56.0 53.9 54.4 51.8, 52.2 62.1 53.4 50.4, 61.9 61.6 53.4 50.2, "
    "59.2 56.2 55.7 52.3, 60.3 60.2 57.6 53.5",
}
_GENES = {
    "nri": (70.5, 75.0, 64.5, 59.1, 55.1, 59.2),
    "mpm": (75.0, 79.2, 79.0, 63.5, 58.4, 64.4),
    "acd": (65.0, 68.4, 62.9, 59.8, 57.2, 55.8),
    "isidg": (86.2, 88.1, 79.5, 68.3, 60.2, 70.7),
    "rcsi": (88.5, 91.0, 81.0, 72.2, 65.0, 73.7),
}
_GENE_COUNTS = {"LI": 7, "LL": 18, "CY": 6, "BF": 7, "TF": 8, "BF-CV": 10}
for _place, (_method, _row) in enumerate(_GENES.items()):
    PUBLISHED[_method] = {
        name: {nodes: value} for (name, nodes), value in zip(_GENE_COUNTS.items(), _row, strict=True)
    }
    PUBLISHED[_method] |= {
        name: _by_size(*map(float, rows.split(",")[_place].split())) for name, rows in _NEURAL.items()
    }

"""AUROC in percent, as published by Wang and Pang in the SIDEC paper."""

# Table 1. The row of SIDEC on VN_NS is missing from the copy that these were read from.
SIDEC = {"VN_SP": {15: 97.6, 30: 97.0, 50: 96.5, 100: 95.7, 150: 95.3, 200: 95.5, 250: 95.0}}

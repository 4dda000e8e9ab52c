"""``auto``'s verdict, in words."""

import numpy as np

from sidec_jax.auto import Weighed
from sidec_jax.auto.calling import LIKELY
from sidec_jax.auto.judge.inputs import LIMITS, SUMMARISED
from sidec_jax.results.verdict import Verdict

# Rows are few if a partial correlation of this size would not stand out from chance.
MODEST = 0.2
# Below this many deviations outside the training range, the probabilities shrink too little to mention.
NOTICEABLE = 0.1
EXPLANATIONS = {
    "common driver": "A hidden driver or a shared trend seems to act, which can hide or imitate edges.",
    "slow sampling": "Nodes seem to respond faster than they are sampled, which hides an edge's direction.",
    "noisy sensors": "The measurements seem noisy, which makes indirect paths look direct.",
}


def make_verdict(weighed: Weighed) -> Verdict:
    probability, selected, directed = weighed.probability, weighed.selected, weighed.directed
    expected = float(probability.sum())
    found = float(probability[selected].sum()) / max(expected, 1e-9)
    sure, unsure = int(np.sum(selected & directed)), int(np.sum(selected & ~directed)) // 2
    likely = int(np.sum((probability > LIKELY) & ~selected))

    if selected.any():
        reach = "most" if found > 0.75 else "part" if found > 0.25 else "little"
        summary = f"This data shows {reach} of its graph: {found:.0%} of about {expected:.0f} expected edges."
    else:
        summary = "This data shows no edge that can be believed. That does not prove that there is none."
    summary += f" Selected: {sure} with a direction, and {unsure} without. Likely but not selected: {likely}."
    outside = bool(weighed.novelty.max() > NOTICEABLE)
    if outside:
        summary += (
            " The data lies outside what the judge has seen, most of all in the view "
            f"{SUMMARISED[weighed.novelty.argmax()]!r}, so the probabilities were shrunk."
        )

    limits = {
        name: EXPLANATIONS[name]
        for name, chance in zip(LIMITS, weighed.limits, strict=True)
        if chance > LIKELY
    }
    # Chance alone gives the best of this many pairs about that z-score, and a clear edge needs one more.
    smallest = (1 + np.sqrt(2 * np.log(probability.size))) / np.sqrt(weighed.rows)
    if smallest > MODEST:
        limits = {
            "few rows": f"With {weighed.rows:.0f} rows, only partial correlations above about "
            f"{min(smallest, 0.99):.2f} can show."
        } | limits
    return Verdict(expected, found, limits, outside, summary)

"""The parts of ``auto`` that a very large graph must do without, to stay within a memory budget.

The budget is fixed, so that a result does not depend on the machine.
"""

from sidec_jax.host.decisions import Decision

BUDGET_GIB = 6
# Bytes of the compiled tests' working memory, per pair of columns that they hold.
PER_SAME_STEP_PAIR, PER_OUTPUT_PAIR = 210, 44
FEWEST_TERM_SLOTS = 4


def unaffordable(nodes: int, features: int) -> dict[str, Decision]:
    """The choices that are switched off, unless the user asks for them."""
    sizes = {
        "nonlinear": PER_OUTPUT_PAIR * (nodes * (features + FEWEST_TERM_SLOTS)) ** 2 / 2**30,
        "same_step": PER_SAME_STEP_PAIR * (nodes * features) ** 2 / 2**30,
    }
    return {
        name: Decision(False, f"It would take {size:.1f} GiB of memory, and the budget is {BUDGET_GIB}.")
        for name, size in sizes.items()
        if size > BUDGET_GIB
    }

"""How many threads NumPy's products get while our own host code runs."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

MOST_COLUMNS_FOR_ONE_THREAD = 512


def threads_for(columns: int) -> AbstractContextManager[Any]:
    """Narrow products gain nothing from more than one, and the others spin on the cores that JAX needs."""
    return at_most_threads(1) if columns <= MOST_COLUMNS_FOR_ONE_THREAD else nullcontext()


def at_most_threads(count: int) -> AbstractContextManager[Any]:
    """The limit is the whole process's. So one that already holds is left for its owner to lift."""
    libraries = _libraries()
    if all(each["num_threads"] <= count for each in libraries.info()):
        return nullcontext()
    return libraries.limit(limits=count)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")

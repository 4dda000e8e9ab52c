"""Running a sweep's jobs side by side, so that one compiles or plans while another computes."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from threading import Event

import jax
from joblib import cpu_count

from sidec_jax.host.threads import at_most_threads
from sidec_jax.terminal import Report


def run_jobs(jobs: Sequence[Callable[[Report], None]], workers: int, report: Report) -> None:
    """In float64. After an error or Ctrl-C, a job that is running stops at its next report."""
    finished: list[object] = []
    stopped = Event()

    def tell(activity: str, _: float | None) -> None:
        if stopped.is_set():
            raise CancelledError
        report(activity, len(finished) / len(jobs))

    def run(job: Callable[[Report], None]) -> None:
        with jax.enable_x64(True):
            job(tell)
        finished.append(job)

    if workers == 1:
        for job in jobs:
            run(job)
        return
    with (
        at_most_threads(max(1, cpu_count() // workers)),  # NumPy's idle ones would spin on the others' cores
        warnings.catch_warnings(),  # jobs that each change the filters may restore them out of order
        ThreadPoolExecutor(workers) as threads,
    ):
        try:
            for future in as_completed([threads.submit(run, job) for job in jobs]):
                future.result()
        finally:
            stopped.set()

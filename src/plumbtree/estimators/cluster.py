"""An ensemble's members, shared among the workers of the joblib back end that the user chose."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed


@dataclass(frozen=True)
class Cluster:
    """Workers that do not share our memory."""

    n_workers: int
    threads: int

    def members[Member](
        self, fit: Callable[[range, int], Iterator[Member]], numbers: range
    ) -> Generator[Member]:
        """What `fit(numbers, threads)` yields, from one task for each worker.

        The data travel inside the task. As an argument, joblib would scatter them to a Dask
        worker, whose death would lose them; a task is kept by the scheduler and run again.
        """
        n_tasks = max(min(self.n_workers, len(numbers)), 1)
        ends = (len(numbers) * i // n_tasks for i in range(n_tasks + 1))
        shares = [numbers[start:stop] for start, stop in pairwise(ends) if start < stop]
        task = delayed(partial(_listed, fit, self.threads))
        # With n_jobs=1, joblib would run the task here.
        run = Parallel(max(self.n_workers, 2), batch_size=1, return_as="generator")
        yield from chain.from_iterable(run(map(task, shares)))


def _listed[Member](
    fit: Callable[[range, int], Iterator[Member]], threads: int, numbers: range
) -> list[Member]:
    return list(fit(numbers, threads))


def chosen_cluster(n_jobs: int | None) -> Cluster | None:
    """The workers that `joblib.parallel_config` names, at most `n_jobs` of them; or None."""
    backend, configured = get_active_backend(prefer="threads")
    wanted = n_jobs or configured or -1
    if getattr(backend, "supports_sharedmem", False) or wanted == 1:
        return None
    if not hasattr(backend, "client"):
        return Cluster(effective_n_jobs(wanted), 1)
    # joblib counts a Dask worker once for each thread, but its threads can share one table.
    threads = list(backend.client.nthreads().values()) or [1]
    return Cluster(min(len(threads), wanted) if wanted > 0 else len(threads), min(threads))

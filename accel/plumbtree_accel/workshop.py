"""The threads and growers that work on one table."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import TypeVar

from plumbtree_reference.rules import Rules

from .columns import CodedColumn, with_values
from .kernels.crew import Crew
from .kernels.grower import Grower
from .kernels.table import CodedTable

Result = TypeVar("Result")

CELLS_WORTH_THREADS = 20_000
"""On a smaller table, starting threads takes longer than they save."""


class Workshop:
    """Lends growers: one with all the threads for its crew, or one for each thread."""

    def __init__(self, shape: tuple[int, int], threads: int) -> None:
        self.n_rows, self.n_features = shape
        self.threads = threads if self.n_rows * self.n_features >= CELLS_WORTH_THREADS else 1
        self.pool = ThreadPoolExecutor(self.threads) if self.threads > 1 else None
        self.table = CodedTable([], 0)
        self.crew = Crew()
        self._shared: Grower | None = None
        self._single: list[Grower] = []

    def set_columns(self, columns: list[CodedColumn]) -> None:
        """The table to grow on."""
        self.table = CodedTable(columns, self.n_rows)

    def muster(self) -> Crew:
        """Put all the threads into one crew."""
        if self.pool and self.crew.size == 1:
            self.crew, self._shared = Crew(self.threads), None
            for worker in range(1, self.threads):
                self.pool.submit(self.crew.serve, worker)
        return self.crew

    def shared_grower(self, rules: Rules) -> Grower:
        """A grower that shares each large node among the threads."""
        self.muster()
        if self._shared is None or self._shared.rules != rules:
            self._prepare_for(rules)
            self._shared = Grower(self.table, rules, self.crew)
        return self._shared

    def each(
        self, grow: Callable[[Grower, int], Result], indices: Sequence[int], rules: Rules
    ) -> Iterator[Result]:
        """grow(grower, index) for each index, in order. If they are enough, each has a thread."""
        if self.pool is None or len(indices) < self.threads:
            yield from (grow(self.shared_grower(rules), index) for index in indices)
            return
        self._dismiss_crew()
        if not self._single or self._single[0].rules != rules:
            self._prepare_for(rules)
            self._single = [Grower(self.table, rules, Crew()) for _ in range(self.threads)]
        idle: SimpleQueue[Grower] = SimpleQueue()
        for grower in self._single:
            idle.put(grower)

        def borrow_and_grow(index: int) -> Result:
            grower = idle.get()
            try:
                return grow(grower, index)
            finally:
                idle.put(grower)

        yield from self.pool.map(borrow_and_grow, indices)

    def close(self) -> None:
        """Stop every thread, even in the middle of a tree."""
        self._dismiss_crew()
        for grower in self._single:
            grower.cancelled = True
        if self.pool:
            self.pool.shutdown(cancel_futures=True)
        self._shared, self._single = None, []

    def _dismiss_crew(self) -> None:
        if self.crew.size > 1:
            self.crew.dismiss()
            self.crew, self._shared = Crew(), None

    def _prepare_for(self, rules: Rules) -> None:
        looks_up_values = rules.splitter == "random" or rules.algorithm != "cart"
        if looks_up_values and any(column.raw is not None for column in self.table.coded):
            self.set_columns([with_values(column) for column in self.table.coded])

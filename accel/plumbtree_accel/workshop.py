"""The threads and growers that work on one table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue

from plumbtree_reference.rules import Rules

from .arrays import Floats, Matrix
from .columns import bare_columns, code_columns, with_values
from .kernels.crew import Crew
from .kernels.grower import Grower
from .kernels.table import CodedTable

CELLS_WORTH_THREADS = 20_000
"""On a smaller table, starting threads takes longer than they save."""
CELLS_WORTH_SHARING = 100_000
"""On a smaller table, threads pay only by growing whole trees."""


class Workshop:
    """Lends growers: one with all the threads for its crew, or one for each thread."""

    def __init__(
        self,
        X: Matrix,
        n_levels: Mapping[int, int],
        max_bins: int | None,
        weights: Floats | None,
        threads: int,
    ) -> None:
        self.n_rows, self.n_features = X.shape
        self.threads = threads if self.n_rows * self.n_features >= CELLS_WORTH_THREADS else 1
        self.pool = ThreadPoolExecutor(self.threads) if self.threads > 1 else None
        self.crew = Crew()
        self._sharers = self.pool if self.n_rows * self.n_features >= CELLS_WORTH_SHARING else None
        self._code = partial(code_columns, X, n_levels, max_bins, weights, self._sharers)
        self._lay_bare = partial(bare_columns, X, n_levels)
        self._bare: CodedTable | None = None
        self._coded: CodedTable | None = None
        self.shared: Grower | None = None
        self._single: list[Grower] = []

    def coded_table(self, with_lookup: bool) -> CodedTable:
        """The table as codes, made at first need; `with_lookup`, each code's value is listed."""
        if self._coded is None:
            self._dismiss_crew()  # Coding needs its threads.
            self._coded = CodedTable(self._code(), self.n_rows)
        if with_lookup and any(column.raw is not None for column in self._coded.coded):
            self._coded = CodedTable(list(map(with_values, self._coded.coded)), self.n_rows)
        return self._coded

    def muster(self) -> Crew:
        """Put all the threads into one crew."""
        if self._sharers and self.crew.size == 1:
            self.crew, self.shared = Crew(self.threads), None
            for worker in range(1, self.threads):
                self._sharers.submit(self.crew.serve, worker)
        return self.crew

    def shared_grower(self, rules: Rules) -> Grower:
        """A grower that shares each large node among the threads."""
        if self.shared is None or self.shared.rules != rules:
            self.shared = Grower(self._table_for(rules), rules, self.muster())
        return self.shared

    def each[Result](
        self, grow: Callable[[Grower, int], Result], indices: Sequence[int], rules: Rules
    ) -> Iterator[Result]:
        """grow(grower, index) for each index, in order. If they are enough, each has a thread."""
        if self.pool is None or len(indices) < self.threads:
            yield from (grow(self.shared_grower(rules), index) for index in indices)
            return
        self._dismiss_crew()
        if not self._single or self._single[0].rules != rules:
            table = self._table_for(rules)
            self._single = [Grower(table, rules, Crew()) for _ in range(self.threads)]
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

    def free_growers(self) -> None:
        """Give up the growers' scratch memory. Others are made when they are needed."""
        self.shared, self._single = None, []

    def close(self) -> None:
        """Stop every thread, even in the middle of a tree."""
        self._dismiss_crew()
        for grower in self._single:
            grower.cancelled = True
        if self.pool:
            self.pool.shutdown(cancel_futures=True)
        self.free_growers()

    def _dismiss_crew(self) -> None:
        if self.crew.size > 1:
            self.crew.dismiss()
            self.crew, self.shared = Crew(), None

    def _table_for(self, rules: Rules) -> CodedTable:
        if rules.splitter == "random":
            self._bare = self._bare or CodedTable(self._lay_bare(), self.n_rows)
            return self._bare
        return self.coded_table(with_lookup=rules.algorithm != "cart")

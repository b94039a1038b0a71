"""The list of rows, in which each node has a range, and the parting of a range among children."""

from libc.stdint cimport UINT32_MAX, int32_t, uint8_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memmove

from .core cimport LEFT, Column, Node, code_at, mask_of, raw_at, wide_code
from .crew cimport Crew, share
from .memory cimport Arena, resize
from .sample cimport Sample
from .sapling cimport Sapling
from .sorting cimport equip_sorter, sort_codes
from .table cimport CodedTable

cdef enum:
    ROWS_IN_PART = 4096
    STEPS_IN_BISECTION = 4

cdef enum Kind:
    BARE
    SPARSE
    CATEGORY
    NARROW
    WIDE


cdef class Rows:
    def __cinit__(self, CodedTable table, Crew crew, bint fractional):
        cdef Arena arena = Arena()
        self.table, self.crew, self.arena = table, crew, arena
        self.spare = <int32_t*>arena.take(table.n_rows, sizeof(int32_t))
        self.n_left = <int32_t*>arena.take(crew.size, sizeof(int32_t))
        most_levels = max([c.n_codes for c in table.coded if c.categorical], default=0)
        self.is_listed = <uint8_t*>arena.zeros(most_levels + 1, sizeof(uint8_t))
        if fractional:
            self.spare_fractions = <double*>arena.take(table.n_rows, sizeof(double))
            self.branches = <uint32_t*>arena.take(table.n_rows, sizeof(uint32_t))
            equip_sorter(&self.sorter, arena, table.n_rows)
        self.reserve(table.n_rows)

    def __dealloc__(self):
        free(self.rows)
        free(self.fractions)

    cdef int reserve(self, Py_ssize_t n) except -1 nogil:
        if n > self.capacity:
            if n > UINT32_MAX:
                with gil:
                    raise MemoryError("Spreading the rows with gaps would take over 2³² entries.")
            resize(&self.rows, n + self.capacity, sizeof(int32_t))
            if self.spare_fractions != NULL:
                resize(&self.fractions, n + self.capacity, sizeof(double))
            self.capacity += n
        return 0

    cdef int begin_tree(self, const double* weights) noexcept nogil:
        """List the rows of positive weight, or all if there are no weights. Returns how many."""
        cdef int32_t* rows = self.rows
        cdef int row, n = 0, n_rows = self.table.n_rows
        self.weights = weights
        if self.chosen != NULL:
            for row in range(self.n_chosen):
                rows[n] = self.chosen[row]
                n += weights[rows[n]] > 0
        elif weights == NULL:
            n = n_rows
            for row in range(n):
                rows[row] = row
        else:
            for row in range(n_rows):
                rows[n] = row
                n += weights[row] > 0
        if self.fractions != NULL:
            for row in range(n):
                self.fractions[row] = 1
        self.end = n
        return n

    cdef void point(self, Sample* sample, Sapling tree, int node) noexcept nogil:
        """Give a sample the rows of a node."""
        cdef uint32_t start = tree.growth[node].start
        sample.rows, sample.n = self.rows + start, tree.n_rows[node]
        sample.fractions = self.fractions + start if self.fractions != NULL else NULL

    cdef int part_in_two(self, Sapling tree, int node) except -1 nogil:
        """Give a CART node its children. Rows keep their order, so reads stay near each other."""
        cdef Node split = tree.nodes[node]
        cdef uint32_t start = tree.growth[node].start, first = tree.growth[node].cut + 1
        cdef const Column* column = self.table.columns + split.feature
        cdef int i, n = tree.n_rows[node]
        cdef Parting job = Parting(
            column=column,
            first=first,
            span=column.n_codes - first + (split.missing != LEFT),
            threshold=split.threshold,
            is_listed=self.is_listed,
            missing=split.missing,
            rows=self.rows + start,
            spare=self.spare,
            n=n,
            entry=0,
            n_parts=min(self.crew.size, 1 + n // ROWS_IN_PART),
            n_left=self.n_left,
        )
        for i in range(split.n_levels):
            self.is_listed[tree.levels[split.first_level + i]] = True
        self.crew.run(part_some, &job, job.n_parts)
        for i in range(split.n_levels):
            self.is_listed[tree.levels[split.first_level + i]] = False

        cdef int n_left = join_parts(&job), left = tree.add_nodes(2)
        tree.nodes[node].first_child, tree.nodes[node].n_children = left, 2
        tree.growth[left].start, tree.n_rows[left] = start, n_left
        tree.growth[left + 1].start, tree.n_rows[left + 1] = start + n_left, n - n_left
        return 0

    cdef int spread(self, Sapling tree, int node, Py_ssize_t start) except -1 nogil:
        """Give an ID3 or C4.5 node its children, each with a share of the rows that have gaps.

        Their rows are written from `start` on, which may be the node's own. The last child comes
        first, so that the list works as a stack when the first child is grown first.
        """
        cdef const uint32_t* branches = self.branches
        cdef const int32_t* order = self.sorter.order
        cdef int i, child, n = tree.n_rows[node], n_known = self.sort_by_branch(tree, node)
        cdef int first, end = n_known, n_children = 0, n_gaps = n - n_known
        cdef double weight, known = 0
        cdef int32_t* levels = NULL
        for i in range(n_known):
            known += self.weights[self.spare[i]] * self.spare_fractions[i]
            n_children += i == 0 or branches[order[i]] != branches[order[i - 1]]
        self.reserve(start + n_known + <Py_ssize_t>n_children * n_gaps)
        if self.table.columns[tree.nodes[node].feature].categorical:
            levels = tree.add_levels(node, n_children)
        cdef int first_child = tree.add_nodes(n_children)
        tree.nodes[node].first_child, tree.nodes[node].n_children = first_child, n_children

        for child in range(n_children - 1, -1, -1):
            first, weight = end, 0
            while first > 0 and branches[order[first - 1]] == branches[order[end - 1]]:
                first -= 1
                weight += self.weights[self.spare[first]] * self.spare_fractions[first]
            if levels != NULL:
                levels[child] = branches[order[first]]
            tree.growth[first_child + child].start = start
            tree.n_rows[first_child + child] = end - first + n_gaps
            memcpy(self.rows + start, self.spare + first, (end - first) * sizeof(int32_t))
            memcpy(self.fractions + start, self.spare_fractions + first, (end - first) * 8)
            start += end - first
            for i in range(n_known, n):
                self.rows[start] = self.spare[i]
                self.fractions[start] = self.spare_fractions[i] * (weight / known)
                start += 1
            end = first
        self.end = start
        return 0

    cdef int sort_by_branch(self, Sapling tree, int node) noexcept nogil:
        """Copy a node's rows aside by branch, the gaps last. Returns how many are known."""
        cdef const Column* column = self.table.columns + tree.nodes[node].feature
        cdef uint32_t code, start = tree.growth[node].start, cut = tree.growth[node].cut
        cdef int i, n = tree.n_rows[node], n_known = 0
        for i in range(n):
            code = code_at(column, self.rows[start + i])
            n_known += code != column.n_codes
            if not column.categorical:
                code = (code > cut) + (code == column.n_codes)
            self.branches[i] = code
        sort_codes(&self.sorter, self.branches, n, 0, column.n_codes if column.categorical else 2)
        for i in range(n):
            self.spare[i] = self.rows[start + self.sorter.order[i]]
            self.spare_fractions[i] = self.fractions[start + self.sorter.order[i]]
        return n_known


cdef void part_some(void* parting, int part, int worker) noexcept nogil:
    cdef Parting job = (<Parting*>parting)[0]
    cdef Py_ssize_t first = share(job.n, part, job.n_parts)
    job.rows += first
    job.spare += first
    job.n = share(job.n, part + 1, job.n_parts) - first
    # Each call is inlined with its own constant, which leaves no branch in its loop.
    if job.column.codes == NULL:
        job.n_left[part] = part_rows(&job, BARE)
    elif job.column.entries != NULL:
        job.n_left[part] = part_rows(&job, SPARSE)
    elif job.column.categorical:
        job.n_left[part] = part_rows(&job, CATEGORY)
    elif job.column.width == 1:
        job.n_left[part] = part_rows(&job, NARROW)
    else:
        job.n_left[part] = part_rows(&job, WIDE)


cdef inline Py_ssize_t part_rows(Parting* job, Kind kind) noexcept nogil:
    """Close up the left rows in place, and copy the right ones aside, with no branch."""
    cdef Column column = job.column[0]
    cdef int32_t* rows = job.rows
    cdef int32_t* spare = job.spare
    cdef int32_t taken[4]
    cdef bint is_left[4]
    cdef Py_ssize_t i, k, n_left = 0, n = job.n
    # Four loads, then four stores: a load would wait to learn where an earlier store goes.
    for i in range(0, n & ~3, 4):
        for k in range(4):
            taken[k] = rows[i + k]
            is_left[k] = goes_left(job, &column, kind, taken[k])
        for k in range(4):
            rows[n_left] = spare[i + k - n_left] = taken[k]
            n_left += is_left[k]
    for i in range(n & ~3, n):
        taken[0] = rows[i]
        rows[n_left] = spare[i - n_left] = taken[0]
        n_left += goes_left(job, &column, kind, taken[0])
    return n_left


cdef inline bint goes_left(
    Parting* job, const Column* column, Kind kind, int32_t row
) noexcept nogil:
    cdef double x
    cdef uint32_t code
    if kind == BARE:
        x = raw_at(column, row)
        return (x <= job.threshold) | (x != x) & (job.missing == LEFT)
    if kind == NARROW:
        code = column.codes[row]
    elif kind == SPARSE and column.n_entries > <Py_ssize_t>job.n * STEPS_IN_BISECTION:
        code = code_at(column, row)
    elif kind == SPARSE:
        while job.entry < column.n_entries and column.entries[job.entry] < row:
            job.entry += 1
        code = column.zero
        if job.entry < column.n_entries and column.entries[job.entry] == row:
            code = wide_code(column.codes, column.width, mask_of(column.width), job.entry)
    else:
        code = wide_code(column.codes, column.width, mask_of(column.width), row)
    return job.is_listed[code] == job.missing if kind == CATEGORY else code - job.first >= job.span


cdef int join_parts(const Parting* job) noexcept nogil:
    """Put every part's left rows first, and then their right rows. Returns how many go left."""
    cdef int part, first, n, n_left = job.n_left[0]
    for part in range(1, job.n_parts):
        first = share(job.n, part, job.n_parts)
        memmove(job.rows + n_left, job.rows + first, job.n_left[part] * sizeof(int32_t))
        n_left += job.n_left[part]
    cdef int32_t* right = job.rows + n_left
    for part in range(job.n_parts):
        first = share(job.n, part, job.n_parts)
        n = share(job.n, part + 1, job.n_parts) - first - job.n_left[part]
        memcpy(right, job.spare + first, n * sizeof(int32_t))
        right += n
    return n_left

"""Finds a node's best split: draws the features, collects their offers, and breaks ties."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t

from plumbtree_reference import ties
from plumbtree_reference.draws import Purpose

from .buckets cimport fill, gather, read_histogram
from .bundles cimport Bundles
from .core cimport NEWTON, POISSON, Bucket, Column, is_narrow, lowered, tie_floor
from .crew cimport Crew, share
from .draws cimport below, key_for
from .memory cimport Arena
from .quinlan cimport C45, C45_TEXTBOOK, CART, ID3, choose_by_ratio, offer_test
from .random_cuts cimport offer_bare_at_random, offer_coded_at_random
from .sample cimport Sample
from .search cimport (
    Limits, Offer, Workspace, begin_offer, equip_workspace, highest_gain, offer_from_rows,
    offer_threshold, promising_floor,
)
from .sorting cimport FEW
from .sparse cimport (
    add_zeros, equip_census, equip_thinned, gain_if_all_parted, gather_sparse, take_census,
)
from .subsets cimport offer_subset
from .table cimport CodedTable

cdef double TIE = ties.TIE
cdef double ROUNDING = 1e-14
cdef int FEATURES = Purpose.FEATURES

ALGORITHMS = {"cart": CART, "id3": ID3, "c45": C45, "c45_textbook": C45_TEXTBOOK}

cdef enum:
    CELLS_IN_PART = 1024
    ROWS_FOR_A_HISTOGRAM = 128  # Sweeping a counted column costs about as much as so many rows.


cdef class Splitter:
    def __cinit__(self, CodedTable table, rules, Crew crew):
        cdef Arena arena = Arena()
        cdef Workspace* work
        cdef int feature, n = table.n_features
        self.table, self.crew, self.arena = table, crew, arena
        self.at_random, self.max_features = rules.splitter == "random", rules.max_features or n
        self.shuffles = bool(rules.max_features)
        self.quinlan.algorithm = ALGORITHMS[rules.algorithm]
        self.quinlan.min_cases, self.quinlan.n_classes = rules.min_samples_leaf, rules.n_classes
        self.limits = Limits(
            least_count=lowered(rules.min_samples_leaf, TIE),
            least_weight=0,
            reg_lambda=0,
            reg_alpha=0,
            category_smoothing=0,
            level_charge=0,
            category_penalty=0 if rules.criterion == "newton" else rules.penalty.category_penalty,
            one_vs_rest=rules.categorical_split == "one_vs_rest",
        )
        if rules.criterion == "newton":
            self.limits.reg_lambda = rules.penalty.reg_lambda
            self.limits.reg_alpha = rules.penalty.reg_alpha
            self.limits.category_smoothing = rules.penalty.category_smoothing

        self.workspaces = <Workspace**>arena.take(crew.size, sizeof(Workspace*))
        for worker in range(crew.size):
            work = self.workspaces[worker] = <Workspace*>arena.take(1, sizeof(Workspace))
            equip_workspace(work, arena, table.n_rows, rules.n_classes)
            if table.has_sparse:
                equip_thinned(&work.thinned, arena, table.n_rows, rules.n_classes)
        if table.has_sparse:
            equip_census(&self.census, arena, table.n_rows, rules.n_classes)
        self.features = <int32_t*>arena.take(n, sizeof(int32_t))
        self.swaps = <int32_t*>arena.take(n, sizeof(int32_t))
        self.unsure = <int32_t*>arena.take(n, sizeof(int32_t))
        self.constant = <Span*>arena.take(n, sizeof(Span))
        self.offers = <Offer*>arena.take(n, sizeof(Offer))
        for feature in range(n):
            if table.columns[feature].categorical:
                self.offers[feature].levels = <int32_t*>arena.take(
                    table.columns[feature].n_codes, sizeof(int32_t)
                )

    cdef int begin_tree(self, features) except -1:
        cdef int i
        self.n_features = self.table.n_features if features is None else len(features)
        self.n_wanted = min(self.max_features, self.n_features)
        for i in range(self.n_features):
            self.features[i] = i if features is None else features[i]
            self.constant[self.features[i]] = Span(NULL, NULL)
        return 0

    cdef int best_split(
        self, const Sample* sample, Bucket* histogram, double centre, uint64_t key
    ) noexcept nogil:
        """The feature whose offer wins, or −1. `centre` is to be taken off the histogram's sums."""
        cdef int i, feature
        self.sample, self.histogram, self.centre, self.key = sample, histogram, centre, key
        cdef bint all_counted = histogram != NULL and self.table.n_narrow == self.table.n_features
        if self.table.has_sparse and not all_counted:
            take_census(&self.census, sample)
        self.n_drawn = 0
        cdef int n_searched = self.search_wanted()
        cdef double best = self.best_among(n_searched)
        while best == -INFINITY and n_searched < self.n_features:
            self.draw(n_searched + 1)
            best = self.offer_some(n_searched, n_searched + 1, 0, False)
            n_searched += 1

        if best == -INFINITY:
            feature = -1
        elif self.quinlan.algorithm in (CART, ID3):
            feature = self.first_best(best)
        else:
            feature = choose_by_ratio(
                sample, self.table.columns, &self.quinlan, self.offers, self.features, n_searched
            )
        for i in range(self.n_drawn - 1, -1, -1):
            swap(self.features, i, self.swaps[i])
        return feature

    cdef void draw(self, int end) noexcept nogil:
        """Shuffle up to this place. Swaps are undone later, so a node pays only for its draws."""
        if not self.shuffles:
            return
        cdef uint64_t key = key_for(self.key, FEATURES, 0)
        cdef int place
        for place in range(self.n_drawn, end):
            self.swaps[place] = place + below(key, place, self.n_features - place)
            swap(self.features, place, self.swaps[place])
        self.n_drawn = end

    cdef int search_in_turn(self) noexcept nogil:
        """In a small node one feature often gains all that any could, and the rest need no look."""
        cdef double gain, rival = -INFINITY, ceiling = INFINITY
        cdef int i = 0, first
        if self.quinlan.algorithm == CART and self.sample.criterion not in (NEWTON, POISSON):
            ceiling = self.sample.cost
            if self.n_wanted > 4 and not self.at_random:
                ceiling = highest_gain(self.workspaces[0], self.sample)
            ceiling -= ROUNDING * self.sample.scale
        while i < self.n_wanted and rival < ceiling:
            if i % 4 == 0:
                self.draw(min(i + 4, self.n_wanted))
            if self.at_random:
                first, i = i, min(i + 4, self.n_wanted)
                gain = self.offer_some(first, i, 0, False)
            else:
                gain, i = self.offer(self.features[i], 0, rival, False), i + 1
            rival = max(rival, gain)
        return i

    cdef int search_wanted(self) noexcept nogil:
        """First roughly, then closely those features that might win. Returns how many took part.

        In the first pass a rival only rules offers out, so sharing it changes no rounding.
        """
        cdef Py_ssize_t rows = self.sample.n if self.histogram == NULL else ROWS_FOR_A_HISTOGRAM
        cdef int i, n_unsure = 0
        cdef Offer* offer
        if self.sample.n <= FEW and (self.sample.n * self.n_wanted < CELLS_IN_PART):
            return self.search_in_turn()
        self.draw(self.n_wanted)
        self.n_parts = min(self.crew.size, self.n_wanted, 1 + rows * self.n_wanted // CELLS_IN_PART)
        self.crew.run(search_roughly, <void*>self, self.n_parts)
        self.rival = self.best_among(self.n_wanted)
        cdef double floor = promising_floor(self.rival, self.sample)
        for i in range(self.n_wanted):
            offer = self.offers + self.features[i]
            if offer.bound > -INFINITY:
                offer.best = -INFINITY
                self.unsure[n_unsure] = self.features[i]
                n_unsure += offer.bound >= floor
        self.crew.run(search_closely, <void*>self, n_unsure)
        return self.n_wanted

    cdef double best_among(self, int n) noexcept nogil:
        cdef double best = -INFINITY
        cdef int i
        for i in range(n):
            best = max(best, self.offers[self.features[i]].best)
        return best

    cdef int first_best(self, double best) noexcept nogil:
        cdef double floor = tie_floor(best, self.sample.scale, TIE)
        cdef const int32_t* feature = self.features
        while self.offers[feature[0]].best < floor:
            feature += 1
        # Its candidate tied with its own best, which may be a shade under the best of all.
        if self.offers[feature[0]].gain < floor:
            self.offer(feature[0], 0, best, False)
        return feature[0]

    cdef bint is_constant(self, int feature) noexcept nogil:
        cdef Span span = self.constant[feature]
        return (span.first <= self.sample.rows) & (self.sample.rows + self.sample.n <= span.end)

    cdef double offer_some(self, int first, int end, int worker, bint roughly) noexcept nogil:
        """Have the features in these places make their offers, and return the best gain."""
        cdef int32_t bare[4]
        cdef int i, feature, n_bare = 0
        cdef double best = -INFINITY
        for i in range(first, end):
            feature = self.features[i]
            if self.table.columns[feature].codes != NULL:
                best = max(best, self.offer(feature, worker, best, roughly))
            else:
                begin_offer(self.workspaces[worker], &self.limits, self.offers + feature)
                bare[n_bare] = feature
                n_bare += not self.is_constant(feature)
            if n_bare == 4 or n_bare and i == end - 1:
                best, n_bare = max(best, self.offer_bare(bare, n_bare, worker)), 0
        return best

    cdef double offer_bare(self, const int32_t* features, int n, int worker) noexcept nogil:
        cdef const Sample* sample = self.sample
        cdef Workspace* work = self.workspaces[worker]
        cdef double best = -INFINITY
        work.sweep.reg_lambda = self.limits.reg_lambda  # A category may have raised it since.
        cdef int k, constant = offer_bare_at_random(
            work, sample, self.table.columns, features, n, self.key, self.offers
        )
        for k in range(n):
            best = max(best, self.offers[features[k]].best)
            if constant >> k & 1:
                self.constant[features[k]] = Span(sample.rows, sample.rows + sample.n)
        return best

    cdef double offer(self, int feature, int worker, double rival, bint roughly) noexcept nogil:
        """Have one coded feature make its offer, and return its best gain."""
        cdef Workspace* work = self.workspaces[worker]
        cdef const Sample* sample = self.sample
        cdef const Column* column = self.table.columns + feature
        cdef Offer* offer = self.offers + feature
        cdef bint is_counted = self.histogram != NULL and is_narrow(column)
        cdef Bucket* counted
        cdef double bound
        begin_offer(work, &self.limits, offer)
        if self.is_constant(feature):
            return -INFINITY

        if is_counted:
            counted = self.histogram + (<Bundles>self.table.bundles).first_bucket[feature]
            if column.entries != NULL:
                # One side of any split has only rows with entries, and they are often too few.
                if add_zeros(counted, column, sample, self.centre) < self.limits.least_count:
                    self.constant[feature] = Span(sample.rows, sample.rows + sample.n)
                    return -INFINITY
                bound = gain_if_all_parted(counted, column, sample, self.centre)
                if bound < promising_floor(rival, sample):
                    return -INFINITY
            read_histogram(&work.buckets, counted, column.n_codes, self.centre)
        elif column.entries != NULL:
            sample = gather_sparse(&work.buckets, &work.thinned, column, sample, &self.census)
        else:
            gather(&work.buckets, column, sample)
        if not work.buckets.has_values or (
            work.buckets.lowest == work.buckets.highest and not work.buckets.has_gaps
        ):
            # CART's descendants keep within their ancestor's rows, and need not look again.
            if self.quinlan.algorithm == CART:
                self.constant[feature] = Span(self.sample.rows, self.sample.rows + self.sample.n)
        elif self.quinlan.algorithm != CART:
            offer_test(work, sample, column, &self.quinlan, offer)
        elif self.at_random:
            if column.categorical and sample.criterion == NEWTON:
                work.sweep.reg_lambda += self.limits.category_smoothing
            offer_coded_at_random(work, sample, column, feature, self.key, self.offers)
        elif column.categorical:
            if not is_counted:
                fill(&work.buckets, sample, False)
            offer_subset(work, sample, column, &self.limits, rival, offer)
        elif is_counted:
            offer_threshold(work, sample, rival, offer)
        else:
            offer_from_rows(work, sample, rival, roughly, offer)
        return offer.best


cdef inline void swap(int32_t* items, int i, int j) noexcept nogil:
    items[i], items[j] = items[j], items[i]


cdef void search_roughly(void* job, int part, int worker) noexcept nogil:
    cdef int n = (<Splitter>job).n_wanted, n_parts = (<Splitter>job).n_parts
    (<Splitter>job).offer_some(share(n, part, n_parts), share(n, part + 1, n_parts), worker, True)


cdef void search_closely(void* job, int part, int worker) noexcept nogil:
    (<Splitter>job).offer((<Splitter>job).unsure[part], worker, (<Splitter>job).rival, False)

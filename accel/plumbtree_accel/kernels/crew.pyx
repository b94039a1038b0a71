"""Shares a job of some microseconds among Python threads that wait for it without the GIL.

A queue's wake-up would take longer than a node's whole search. The caller works too, and never
waits for a part that nobody has begun, so busy or sleeping helpers cost only their help.
"""

cdef extern from "<sched.h>" nogil:
    int sched_yield()

cdef extern from "<unistd.h>" nogil:
    int usleep(unsigned int microseconds)

cdef extern from * nogil:
    int ACQUIRE "__ATOMIC_ACQUIRE"
    int RELEASE "__ATOMIC_RELEASE"
    int load "__atomic_load_n"(int* address, int order)
    void store "__atomic_store_n"(int* address, int value, int order)
    int subtract "__atomic_sub_fetch"(int* address, int value, int order)
    bint swap_if "__sync_bool_compare_and_swap"(int* address, int expected, int value)

cdef enum:
    SPINS_TO_YIELD = 1 << 12
    SPINS_TO_DOZE = 1 << 21
    DOZE_MICROSECONDS = 200


cdef class Crew:
    """The caller, who is worker 0, and `size` − 1 helpers, each of whom calls `serve`."""

    def __cinit__(self, int size=1):
        self.size = size

    def serve(self, int worker):
        """Take parts of jobs until the crew is dismissed."""
        cdef int idle = 0
        with nogil:
            while not load(&self.dismissed, ACQUIRE):
                if self.help(worker):
                    idle = 0
                elif idle == SPINS_TO_DOZE:
                    usleep(DOZE_MICROSECONDS)
                else:
                    idle += 1
                    if idle % SPINS_TO_YIELD == 0:
                        sched_yield()

    def dismiss(self):
        """Let the helpers return."""
        store(&self.dismissed, True, RELEASE)

    cdef void run(self, Task task, void* job, int n_parts) noexcept nogil:
        """Call task(job, part, worker) for every part, and return when all are done."""
        cdef int part
        cdef unsigned int spins = 0
        if self.size == 1 or n_parts <= 1:
            for part in range(n_parts):
                task(job, part, 0)
            return
        self.task, self.job, self.n_parts, self.unfinished = task, job, n_parts, n_parts - 1
        self.n_by_caller = self.n_by_helpers = 0
        store(&self.unclaimed, n_parts - 1, RELEASE)
        task(job, 0, 0)
        while load(&self.unfinished, ACQUIRE):
            spins += 1
            if not self.help(0) and spins % SPINS_TO_YIELD == 0:
                sched_yield()

    cdef bint help(self, int worker) noexcept nogil:
        """Do one part, if one is free. The job is read after the claim, when it cannot change.

        The caller works up from the first part and the helpers down from the last, so that job
        after job, each tends to meet the rows that its cache holds.
        """
        cdef int left = load(&self.unclaimed, ACQUIRE)
        if left == 0 or not swap_if(&self.unclaimed, left, left - 1):
            return False
        if worker == 0:
            self.n_by_caller += 1
            self.task(self.job, self.n_by_caller, 0)
        else:
            self.task(self.job, self.n_parts + subtract(&self.n_by_helpers, 1, RELEASE), worker)
        subtract(&self.unfinished, 1, RELEASE)
        return True

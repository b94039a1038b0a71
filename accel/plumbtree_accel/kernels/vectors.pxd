# Four doubles at a time. Cython takes Lanes for a double, and so passes + − * / through to C.

cdef extern from "vectors.h" nogil:
    # As a return type, this compiles a function once for each instruction set. Such a function
    # returns nothing and stays in its module, so other modules call it through a plain one.
    ctypedef void Vectorised "VECTORISED void"
    ctypedef double Lanes "lanes"

    Lanes lanes "LANES"(double a, double b, double c, double d)
    Lanes lanes_at "LANES_AT"(const void* address)
    double lane "LANE"(Lanes vector, int i)
    Lanes magnitudes "LANES_ABS"(Lanes x)
    Lanes lesser "LANES_MIN"(Lanes x, Lanes y)
    Lanes greater "LANES_MAX"(Lanes x, Lanes y)
    Lanes if_at_least "LANES_IF_AT_LEAST"(Lanes a, Lanes b, Lanes yes, Lanes no)

cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void* address)


cdef inline double across(const Lanes* x) noexcept nogil:
    """The sum of the four lanes."""
    return (lane(x[0], 0) + lane(x[0], 2)) + (lane(x[0], 1) + lane(x[0], 3))


# Four of core's `Total`.
cdef struct Totals:
    Lanes rough
    Lanes error


cdef inline void add_lanes(Totals* totals, const Lanes* terms) noexcept nogil:
    cdef Lanes rough = totals.rough + terms[0]
    cdef Lanes taken = rough - totals.rough
    totals.error += (totals.rough - (rough - taken)) + (terms[0] - taken)
    totals.rough = rough

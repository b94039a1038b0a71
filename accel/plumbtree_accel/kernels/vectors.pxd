# Four doubles at a time. Cython takes Lanes for a double, and so passes + − * / through to C.

cdef extern from "vectors.h" nogil:
    # As a return type, this compiles a function once for each instruction set.
    ctypedef void Vectorised "VECTORISED void"
    ctypedef double Lanes "lanes"

    Lanes lanes "LANES"(double a, double b, double c, double d)
    Lanes lanes_at "LANES_AT"(const void* address)
    double lane "LANE"(Lanes vector, int i)
    Lanes magnitudes "LANES_ABS"(Lanes x)
    Lanes if_at_least "LANES_IF_AT_LEAST"(Lanes a, Lanes b, Lanes yes, Lanes no)

cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void* address)

/* The little that Cython cannot say: a type of four doubles, and a function attribute.
   These are the vector extensions of GCC and clang, which compile for any processor. */
#pragma once
#include <stdint.h>

/* Compile a function for AVX2 and for the baseline; the loader picks one on each machine.
   Not with clang, which refuses to flatten clones. Unflattened, clang 14 leaves them empty. */
#if defined(__x86_64__) && defined(__GLIBC__) && __has_attribute(target_clones) \
    && !defined(__clang__) && !defined(PLUMBTREE_BASELINE)
#define VECTORISED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define VECTORISED
#endif

typedef double lanes __attribute__((vector_size(32), aligned(8), may_alias));
typedef int64_t lane_bits __attribute__((vector_size(32)));

#define LANES(a, b, c, d) ((lanes){(a), (b), (c), (d)})
#define LANES_AT(address) (*(const lanes *)(address))
#define LANE(vector, i) ((vector)[i])
#define LANES_ABS(x) ((lanes)((lane_bits)(x) & INT64_MAX))
#define LANES_IF_AT_LEAST(a, b, yes, no) \
    ((lanes)(((lane_bits)((a) >= (b)) & (lane_bits)(yes)) | (~(lane_bits)((a) >= (b)) & (lane_bits)(no))))
/* Written lane by lane, these become one instruction. Where x is NaN, they give y. */
#define LANE_IF(x, is, y, i) ((x)[i] is (y)[i] ? (x)[i] : (y)[i])
#define LANES_IF(x, is, y) LANES(LANE_IF(x, is, y, 0), LANE_IF(x, is, y, 1), LANE_IF(x, is, y, 2), LANE_IF(x, is, y, 3))
#define LANES_MIN(x, y) LANES_IF(x, <, y)
#define LANES_MAX(x, y) LANES_IF(x, >, y)

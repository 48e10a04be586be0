/* Integers of 128 bits, also for compilers that have no such type. Define MODSTEP_FX_PORTABLE never to use theirs. */

#ifndef MODSTEP_FX_WIDE_H
#define MODSTEP_FX_WIDE_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__SIZEOF_INT128__) && !defined(MODSTEP_FX_PORTABLE)
#define FXI_HAS_INT128
__extension__ typedef unsigned __int128 fxi_uint128;
__extension__ typedef __int128 fxi_int128;
#endif

/* It is unsigned or in two's complement, as each function says. */
typedef struct {
    uint64_t high;
    uint64_t low;
} fxi_wide;

static inline fxi_wide fxi_join(uint64_t high, uint64_t low) {
    fxi_wide wide = {high, low};
    return wide;
}

static inline fxi_wide fxi_widen(int64_t a) { return fxi_join(a < 0 ? UINT64_MAX : 0, (uint64_t)a); }
static inline bool fxi_is_negative(fxi_wide a) { return a.high >> 63 != 0; }
static inline bool fxi_fits(fxi_wide a) { return a.high == 0 - (a.low >> 63); }
static inline uint64_t fxi_magnitude(int64_t a) { return a < 0 ? 0 - (uint64_t)a : (uint64_t)a; }

static inline fxi_wide fxi_add(fxi_wide a, fxi_wide b) {
    uint64_t low = a.low + b.low;
    return fxi_join(a.high + b.high + (low < a.low ? 1U : 0U), low);
}

static inline fxi_wide fxi_sub(fxi_wide a, fxi_wide b) {
    return fxi_join(a.high - b.high - (a.low < b.low ? 1U : 0U), a.low - b.low);
}

static inline fxi_wide fxi_neg(fxi_wide a) { return fxi_sub(fxi_join(0, 0), a); }

/* Unsigned. */
static inline bool fxi_is_less(fxi_wide a, fxi_wide b) { return a.high != b.high ? a.high < b.high : a.low < b.low; }

/* A signed number times 2^32. */
static inline fxi_wide fxi_up_32(int64_t a) { return fxi_join((uint64_t)(a >> 32), (uint64_t)a << 32); }

/* A signed number over 2^32, rounded down. */
static inline fxi_wide fxi_down_32(fxi_wide a) {
    return fxi_join((uint64_t)((int64_t)a.high >> 32), a.high << 32 | a.low >> 32);
}

static inline fxi_wide fxi_unsigned_product(uint64_t a, uint64_t b) {
#ifdef FXI_HAS_INT128
    fxi_uint128 product = (fxi_uint128)a * b;
    return fxi_join((uint64_t)(product >> 64), (uint64_t)product);
#else
    uint64_t first = (a >> 32) * (b & UINT32_MAX) + ((a & UINT32_MAX) * (b & UINT32_MAX) >> 32);
    uint64_t second = (a & UINT32_MAX) * (b >> 32) + (first & UINT32_MAX);
    return fxi_join((a >> 32) * (b >> 32) + (first >> 32) + (second >> 32), a * b);
#endif
}

/* The low 128 bits of a signed product. */
static inline fxi_wide fxi_times(fxi_wide a, int64_t b) {
    fxi_wide product = fxi_unsigned_product(a.low, (uint64_t)b);
    product.high += a.high * (uint64_t)b - (b < 0 ? a.low : 0);
    return product;
}

static inline fxi_wide fxi_product(int64_t a, int64_t b) {
#ifdef FXI_HAS_INT128
    fxi_uint128 product = (fxi_uint128)((fxi_int128)a * b);
    return fxi_join((uint64_t)(product >> 64), (uint64_t)product);
#else
    return fxi_times(fxi_widen(a), b);
#endif
}

/* A value times a fraction that has 64 bits after the point, rounded down. */
static inline uint64_t fxi_scale(uint64_t value, uint64_t fraction) {
    return fxi_unsigned_product(value, fraction).high;
}

/* Unsigned. The high half of the numerator must be below the divisor, so that the quotient fits. */
static inline uint64_t fxi_divide(fxi_wide numerator, uint64_t divisor) {
#ifdef FXI_HAS_INT128
    return (uint64_t)(((fxi_uint128)numerator.high << 64 | numerator.low) / divisor);
#else
    if (numerator.high == 0) {
        return numerator.low / divisor;
    }
    for (int bit = 0; bit < 64; bit++) {
        bool carries = fxi_is_negative(numerator);
        numerator = fxi_add(numerator, numerator);
        if (carries || numerator.high >= divisor) {
            numerator.high -= divisor;
            numerator.low |= 1;
        }
    }
    return numerator.low;
#endif
}

/* For a number that is not zero. */
static inline int fxi_leading_zeros(uint64_t a) {
    int zeros = 0;
    for (int step = 32; step > 0; step /= 2) {
        if (a >> (64 - step) == 0) {
            zeros += step;
            a <<= step;
        }
    }
    return zeros;
}

/* A polynomial in x, whose terms all add or else alternate in sign. */
static inline uint64_t fxi_series(const uint64_t *coefficients, int terms, uint64_t x, bool alternates) {
    uint64_t sum = 0;
    while (terms-- > 0) {
        sum = alternates ? coefficients[terms] - fxi_scale(sum, x) : coefficients[terms] + fxi_scale(sum, x);
    }
    return sum;
}

#endif

/* The four operations in their saturating, checked and wrapping forms, and rounding. */

#ifndef MODSTEP_FX_ARITHMETIC_H
#define MODSTEP_FX_ARITHMETIC_H

#include <stddef.h>

#include "wide.h"

/* A number times 2^32. Results out of range saturate. */
typedef int64_t fx;

#define FX_ONE ((fx)1 << 32)
#define FX_HALF ((fx)1 << 31)
#define FX_DELTA ((fx)1)
#define FX_MIN INT64_MIN
#define FX_MAX INT64_MAX
#define FX_PI ((fx)0x3243f6a89)
#define FX_TAU ((fx)0x6487ed511)
#define FX_E ((fx)0x2b7e15163)
/* The nearest value to a positive fraction, as Rust's fx!(0.02) is FX_NEAREST(2, 100). */
#define FX_NEAREST(numerator, denominator) (((numerator)*FX_ONE + (denominator) / 2) / (denominator))

static inline fx fxi_limit(bool is_negative) { return is_negative ? FX_MIN : FX_MAX; }
static inline fx fxi_saturate(fxi_wide a) { return fxi_fits(a) ? (fx)a.low : fxi_limit(fxi_is_negative(a)); }

static inline bool fxi_store(fxi_wide a, fx *result) {
    if (fxi_fits(a)) {
        *result = (fx)a.low;
    }
    return fxi_fits(a);
}

static inline bool fxi_checked_quotient(fxi_wide numerator, int64_t divisor, fx *result) {
    fxi_wide magnitude = fxi_is_negative(numerator) ? fxi_neg(numerator) : numerator;
    if (divisor == 0 || magnitude.high >= fxi_magnitude(divisor)) {
        return false;
    }
    fxi_wide quotient = fxi_join(0, fxi_divide(magnitude, fxi_magnitude(divisor)));
    return fxi_store(fxi_is_negative(numerator) == (divisor < 0) ? quotient : fxi_neg(quotient), result);
}

static inline fx fxi_quotient(fxi_wide numerator, int64_t divisor) {
    fx quotient = 0;
    if (fxi_checked_quotient(numerator, divisor, &quotient) || (numerator.high | numerator.low) == 0) {
        return quotient;
    }
    return fxi_limit(fxi_is_negative(numerator) != (divisor < 0));
}

static inline fx fx_from_int(int64_t whole) { return fxi_saturate(fxi_up_32(whole)); }
/* Rounds down. */
static inline int64_t fx_to_int(fx a) { return a >> 32; }

static inline fx fx_wrapping_add(fx a, fx b) { return (fx)((uint64_t)a + (uint64_t)b); }
static inline fx fx_wrapping_sub(fx a, fx b) { return (fx)((uint64_t)a - (uint64_t)b); }
static inline fx fx_wrapping_neg(fx a) { return fx_wrapping_sub(0, a); }
static inline fx fx_wrapping_mul(fx a, fx b) { return (fx)fxi_down_32(fxi_product(a, b)).low; }

static inline fx fx_add(fx a, fx b) {
    fx sum = fx_wrapping_add(a, b);
    return ((sum ^ a) & (sum ^ b)) < 0 ? fxi_limit(b < 0) : sum;
}

static inline fx fx_sub(fx a, fx b) {
    fx difference = fx_wrapping_sub(a, b);
    return ((difference ^ a) & (a ^ b)) < 0 ? fxi_limit(a < 0) : difference;
}

static inline fx fx_neg(fx a) { return fx_sub(0, a); }
static inline fx fx_abs(fx a) { return a < 0 ? fx_neg(a) : a; }
/* Rounds down. */
static inline fx fx_mul(fx a, fx b) { return fxi_saturate(fxi_down_32(fxi_product(a, b))); }
static inline fx fx_mul_int(fx a, int64_t factor) { return fxi_saturate(fxi_product(a, factor)); }
/* Rounds towards zero. Over zero it saturates by sign, and 0 / 0 is 0. It also gives the ratio of two whole numbers. */
static inline fx fx_div(fx a, fx b) { return fxi_quotient(fxi_up_32(a), b); }
static inline fx fx_div_int(fx a, int64_t divisor) { return fxi_quotient(fxi_widen(a), divisor); }
/* a * b / c, with an exact product. */
static inline fx fx_mul_div(fx a, fx b, fx c) { return fxi_quotient(fxi_product(a, b), c); }
/* It has the sign of a, and is 0 if b is. */
static inline fx fx_rem(fx a, fx b) { return b == 0 || b == -1 ? 0 : a % b; }

static inline fx fx_wrapping_div(fx a, fx b) {
    if (b == 0) {
        return fx_div(a, b);
    }
    /* Only the whole part can overflow. */
    int64_t whole = b == -1 ? fx_wrapping_neg(a) : a / b;
    return fx_wrapping_add((fx)((uint64_t)whole << 32), fx_div(fx_rem(a, b), b));
}

/* These give false, and store nothing, if the result is out of range or the divisor is zero. */
static inline bool fx_checked_add(fx a, fx b, fx *sum) { return fxi_store(fxi_add(fxi_widen(a), fxi_widen(b)), sum); }
static inline bool fx_checked_sub(fx a, fx b, fx *rest) { return fxi_store(fxi_sub(fxi_widen(a), fxi_widen(b)), rest); }
static inline bool fx_checked_neg(fx a, fx *opposite) { return fx_checked_sub(0, a, opposite); }
static inline bool fx_checked_mul(fx a, fx b, fx *product) {
    return fxi_store(fxi_down_32(fxi_product(a, b)), product);
}
static inline bool fx_checked_div(fx a, fx b, fx *quotient) { return fxi_checked_quotient(fxi_up_32(a), b, quotient); }
static inline bool fx_checked_rem(fx a, fx b, fx *rest) { return b != 0 && fxi_store(fxi_widen(fx_rem(a, b)), rest); }

/* start + (end - start) * progress, rounded down. Only the result saturates. */
static inline fx fx_lerp(fx start, fx end, fx progress) {
    fxi_wide travelled = fxi_sub(fxi_product(end, progress), fxi_product(start, progress));
    return fxi_saturate(fxi_add(fxi_widen(start), fxi_down_32(travelled)));
}

/* It saturates only once, so the order of the terms does not matter. */
static inline fx fx_sum(const fx *terms, size_t count) {
    fxi_wide sum = fxi_widen(0);
    for (size_t term = 0; term < count; term++) {
        sum = fxi_add(sum, fxi_widen(terms[term]));
    }
    return fxi_saturate(sum);
}

/* It gives low if high is below that. */
static inline fx fx_clamp(fx a, fx low, fx high) {
    fx capped = a > high ? high : a;
    return capped < low ? low : capped;
}

static inline fx fx_signum(fx a) { return a < 0 ? -FX_ONE : a > 0 ? FX_ONE : 0; }
static inline fx fx_frac(fx a) { return a & (FX_ONE - 1); }
static inline fx fx_floor(fx a) { return a - fx_frac(a); }
static inline fx fxi_floor_after_adding(fx a, fx bits) { return a > FX_MAX - bits ? FX_MAX : fx_floor(a + bits); }
static inline fx fx_ceil(fx a) { return fxi_floor_after_adding(a, FX_ONE - 1); }
/* Halves go away from zero. */
static inline fx fx_round(fx a) { return fxi_floor_after_adding(a, a < 0 ? FX_HALF - 1 : FX_HALF); }

#endif

/* Exponentials, logarithms and powers. The tables are those that runtime/core/src/fx/exponential.rs computes. */

#ifndef MODSTEP_FX_EXPONENTIAL_H
#define MODSTEP_FX_EXPONENTIAL_H

#include "arithmetic.h"

/* With 64 bits after the point. */
#define FXI_LN_2 UINT64_C(0xb17217f7d1cf79ac)
/* The value 1 as a significand, which has 63 bits after the point. */
#define FXI_ONE (UINT64_C(1) << 63)

/* The bits of significand * 2^doublings, rounded to nearest. The significand is below 4, and doublings are at most 31.
 */
static inline fxi_wide fxi_to_nearest(fxi_wide significand, int64_t doublings) {
    int64_t shift = 31 - doublings;
    if (shift <= 0) {
        return significand;
    }
    /* One more bit is kept until the end, to round by. */
    shift--;
    fxi_wide halves = significand;
    if (shift >= 64) {
        halves = fxi_join(0, significand.high >> (shift - 64));
    } else if (shift > 0) {
        halves = fxi_join(significand.high >> shift, significand.high << (64 - shift) | significand.low >> shift);
    }
    halves = fxi_add(halves, fxi_join(0, 1));
    return fxi_join(halves.high >> 1, halves.high << 63 | halves.low >> 1);
}

/* The power has 64 bits after the point. */
static inline fx fxi_exp(fxi_wide power) {
    /* e^(step / 32) */
    static const uint64_t STEPS[23] = {
        0x8000000000000000, 0x84102b00893f64c7, 0x88415abbe9a76bea, 0x8c949b83a7066b44, 0x910b022db7ae67ce,
        0x95a5ac59b963ca80, 0x9a65c0b85ac1a96a, 0x9f4c6f5508ee5d51, 0xa45af1e1f40c333b, 0xa9928c067d67bb64,
        0xaef48bb022ffa9da, 0xb4824965fca1967e, 0xba3d289edf7b5311, 0xc026981a3daa2e5d, 0xc640123bd8007ee0,
        0xcc8b1d6a58ee609b, 0xd3094c70f034de4b, 0xd9bc3ee407caf516, 0xe0a5a1892b223220, 0xe7c72ec23ac545be,
        0xef22aefc071e02e4, 0xf6b9f9206e0a0fc2, 0xfe8ef30c17c644e8,
    };
    /* 1 / (term + 2)! */
    static const uint64_t COEFFICIENTS[7] = {
        0x7fffffffffffffff, 0x2aaaaaaaaaaaaaaa, 0x0aaaaaaaaaaaaaaa, 0x0222222222222222,
        0x005b05b05b05b05b, 0x000d00d00d00d00d, 0x0001a01a01a01a01,
    };
    if ((int64_t)power.high >= 22 || (int64_t)power.high < -23) {
        return fxi_is_negative(power) ? 0 : FX_MAX;
    }
    int64_t doublings = (int64_t)fxi_down_32(power).low / (int64_t)(FXI_LN_2 >> 32);
    fxi_wide rest = fxi_sub(power, fxi_times(fxi_join(0, FXI_LN_2), doublings));
    for (; fxi_is_negative(rest); doublings--) {
        rest = fxi_add(rest, fxi_join(0, FXI_LN_2));
    }
    uint64_t start = STEPS[rest.low >> 59];
    uint64_t x = rest.low & UINT64_MAX >> 5;
    uint64_t growth = x + fxi_scale(fxi_scale(fxi_series(COEFFICIENTS, 7, x, false), x), x);
    fxi_wide significand = fxi_add(fxi_join(0, start), fxi_join(0, fxi_scale(start, growth)));
    return fxi_saturate(fxi_to_nearest(significand, doublings));
}

/* The logarithm of a positive number, with 64 bits after the point. */
static inline fxi_wide fxi_ln(fx a) {
    /* 32 / (33 + step) */
    static const uint64_t RECIPROCALS[32] = {
        0xf83e0f83e0f83e0f, 0xf0f0f0f0f0f0f0f0, 0xea0ea0ea0ea0ea0e, 0xe38e38e38e38e38e, 0xdd67c8a60dd67c8a,
        0xd79435e50d79435e, 0xd20d20d20d20d20d, 0xcccccccccccccccc, 0xc7ce0c7ce0c7ce0c, 0xc30c30c30c30c30c,
        0xbe82fa0be82fa0be, 0xba2e8ba2e8ba2e8b, 0xb60b60b60b60b60b, 0xb21642c8590b2164, 0xae4c415c9882b931,
        0xaaaaaaaaaaaaaaaa, 0xa72f05397829cbc1, 0xa3d70a3d70a3d70a, 0xa0a0a0a0a0a0a0a0, 0x9d89d89d89d89d89,
        0x9a90e7d95bc609a9, 0x97b425ed097b425e, 0x94f2094f2094f209, 0x9249249249249249, 0x8fb823ee08fb823e,
        0x8d3dcb08d3dcb08d, 0x8ad8f2fba9386822, 0x8888888888888888, 0x864b8a7de6d1d608, 0x8421084210842108,
        0x8208208208208208, 0x8000000000000000,
    };
    /* ln((33 + step) / 32) */
    static const uint64_t LOGARITHMS[32] = {
        0x07e0a6c39e0cc012, 0x0f85186008b15330, 0x16f0d28ae56b4b9b, 0x1e27076e2af2e5e8, 0x252aa5f03fea4697,
        0x2bfe60e14f27a790, 0x32a4b539e8ad68eb, 0x391fef8f35344357, 0x3f7230dabc7c5519, 0x459d72aeae98380d,
        0x4ba38aeb8474c26f, 0x51862f08717b09f3, 0x5746f6fd60272941, 0x5ce75fdaef401a72, 0x6268ce1b05096ad4,
        0x67cc8fb2fe612fca, 0x6d13ddef323d8a31, 0x723fdf1e6a6886af, 0x7751a813071282fa, 0x7c4a3d7ebc1bb2cc,
        0x812a952d2e87f632, 0x85f39721295415b4, 0x8aa61e97a6af4d4b, 0x8f42faf3820681ed, 0x93caf0944d88d75b,
        0x983eb99a7885f0fb, 0x9c9f069ab150cd4d, 0xa0ec7f4233957321, 0xa527c2ed81f5d80f, 0xa9516932de2d5771,
        0xad6a0261acf967d7, 0xb17217f7d1cf79ab,
    };
    /* 1 / (term + 2) */
    static const uint64_t COEFFICIENTS[10] = {
        0x8000000000000000, 0x5555555555555555, 0x4000000000000000, 0x3333333333333333, 0x2aaaaaaaaaaaaaaa,
        0x2492492492492492, 0x2000000000000000, 0x1c71c71c71c71c71, 0x1999999999999999, 0x1745d1745d1745d1,
    };
    int zeros = fxi_leading_zeros((uint64_t)a);
    uint64_t significand = (uint64_t)a << zeros;
    uint64_t step = (significand >> 58) % 32;
    uint64_t x = (FXI_ONE - fxi_scale(significand, RECIPROCALS[step])) << 1;
    uint64_t excess = x + fxi_scale(fxi_scale(fxi_series(COEFFICIENTS, 10, x, false), x), x);
    fxi_wide end = fxi_add(fxi_times(fxi_join(0, FXI_LN_2), 31 - zeros), fxi_join(0, LOGARITHMS[step]));
    return fxi_sub(end, fxi_join(0, excess));
}

static inline fx fx_exp(fx a) { return fxi_exp(fxi_up_32(a)); }

/* It is FX_MIN for 0 and below. */
static inline fx fx_ln(fx a) { return a <= 0 ? FX_MIN : (fx)fxi_down_32(fxi_add(fxi_ln(a), fxi_widen(FX_HALF))).low; }

/* A positive number as a significand from 1 to 2, times a power of two. */
typedef struct {
    uint64_t significand;
    int64_t doublings;
} fxi_scaled;

static inline fxi_scaled fxi_scaled_product(fxi_scaled a, fxi_scaled b) {
    fxi_wide product = fxi_unsigned_product(a.significand, b.significand);
    bool carries = product.high >= FXI_ONE;
    a.significand = carries ? product.high : product.high << 1 | product.low >> 63;
    a.doublings += b.doublings + (carries ? 1 : 0);
    return a;
}

static inline fx fxi_whole_power(fx base, int64_t exponent) {
    int zeros = fxi_leading_zeros(fxi_magnitude(base));
    fxi_scaled square = {fxi_magnitude(base) << zeros, 31 - zeros};
    fxi_scaled result = {FXI_ONE, 0};
    for (uint64_t pending = fxi_magnitude(exponent); pending > 0; pending /= 2) {
        if (pending % 2 == 1) {
            result = fxi_scaled_product(result, square);
        }
        square = fxi_scaled_product(square, square);
    }
    if (exponent < 0 && result.significand > FXI_ONE) {
        result.significand = fxi_divide(fxi_join(FXI_ONE, 0), result.significand);
        result.doublings = -result.doublings - 1;
    } else if (exponent < 0) {
        result.doublings = -result.doublings;
    }
    bool is_negative = base < 0 && exponent % 2 != 0;
    if (result.doublings >= 32 || result.doublings < -33) {
        return result.doublings < 0 ? 0 : fxi_limit(is_negative);
    }
    fxi_wide magnitude = fxi_to_nearest(fxi_join(0, result.significand), result.doublings);
    return fxi_saturate(is_negative ? fxi_neg(magnitude) : magnitude);
}

/* 0 to a negative power is FX_MAX. A negative number to a power that is not whole is 0. */
static inline fx fx_pow(fx base, fx exponent) {
    if (exponent == 0 || base == FX_ONE) {
        return FX_ONE;
    }
    if (base == 0) {
        return exponent > 0 ? 0 : FX_MAX;
    }
    if (fx_frac(exponent) == 0) {
        return fxi_whole_power(base, fx_to_int(exponent));
    }
    if (base < 0) {
        return 0;
    }
    /* It is in two parts, since the whole product can take 133 bits. */
    fxi_wide ln = fxi_ln(base);
    return fxi_exp(fxi_add(fxi_times(ln, fx_to_int(exponent)), fxi_down_32(fxi_times(ln, fx_frac(exponent)))));
}

#endif

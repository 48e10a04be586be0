/* Roots, distances and angles. The tables are those that runtime/core/src/fx/trigonometry.rs computes. */

#ifndef MODSTEP_FX_GEOMETRY_H
#define MODSTEP_FX_GEOMETRY_H

#include "arithmetic.h"

/* With 62 bits after the point. */
#define FXI_PI UINT64_C(0xc90fdaa22168c235)
/* A phase is a fraction of a turn, with 64 bits after the point. */
#define FXI_QUARTER_TURN (UINT64_C(1) << 62)

static inline fx fxi_nearest_root(fxi_wide number) {
    int bits = number.high != 0 ? 128 - fxi_leading_zeros(number.high) : 64 - fxi_leading_zeros(number.low | 1);
    uint64_t root = 0;
    for (uint64_t bit = UINT64_C(1) << (bits - 1) / 2; bit != 0; bit >>= 1) {
        if (!fxi_is_less(number, fxi_unsigned_product(root | bit, root | bit))) {
            root |= bit;
        }
    }
    bool rounds_up = fxi_is_less(fxi_join(0, root), fxi_sub(number, fxi_unsigned_product(root, root)));
    return fxi_saturate(fxi_join(0, rounds_up ? root + 1 : root));
}

/* Rounds to nearest, and is zero below zero. */
static inline fx fx_sqrt(fx a) { return a <= 0 ? 0 : fxi_nearest_root(fxi_up_32(a)); }
static inline fx fx_hypot(fx a, fx b) { return fxi_nearest_root(fxi_add(fxi_product(a, a), fxi_product(b, b))); }

static inline uint64_t fxi_phase(fx radians) {
    return fxi_times(fxi_join(0x28be60db, 0x9391054a7f09d5f4), radians).high;
}

static inline fx fxi_sine(uint64_t phase) {
    /* (pi / 2)^(2 * term + 1) / (2 * term + 1)! */
    static const uint64_t COEFFICIENTS[9] = {
        0xc90fdaa22168c235, 0x52aef39896f94af4, 0x0a335e33bad570e4, 0x009969667315ec28, 0x000541e0d21fb9dc,
        0x00001e3074fde884, 0x0000007a3d0d3404, 0x000000016fadb9ec, 0x000000000355d860,
    };
    uint64_t x = (phase & FXI_QUARTER_TURN) == 0 ? phase << 2 : ~(phase << 2);
    uint64_t height = fxi_scale(fxi_series(COEFFICIENTS, 9, fxi_scale(x, x), true), x);
    fx bits = (fx)((height + (UINT64_C(1) << 30)) >> 31);
    return phase < 2 * FXI_QUARTER_TURN ? bits : -bits;
}

static inline fx fx_sin(fx radians) { return fxi_sine(fxi_phase(radians)); }
static inline fx fx_cos(fx radians) { return fxi_sine(fxi_phase(radians) + FXI_QUARTER_TURN); }

/* The angle of a slope of at most 1, with 62 bits after the point. */
static inline uint64_t fxi_octant_angle(uint64_t rise, uint64_t run) {
    /* atan(step / 16) */
    static const uint64_t STEPS[17] = {
        0x0000000000000000, 0x03feab76e59fbd38, 0x07f56ea6ab0bdb70, 0x0bdcbda5e72d8111, 0x0fadbafc96406eaf,
        0x1362773707ebcbca, 0x16f61941e4def08b, 0x1a64eec3cc23fcb3, 0x1dac670561bb4f64, 0x20cafd29b6619f85,
        0x23c01757bdfd67e1, 0x268be0399c6f7682, 0x292f1f464d3dc242, 0x2bab130e2d363018, 0x2e014f8af08c6794,
        0x3033a16e2b149987, 0x3243f6a8885a3083,
    };
    /* 1 / (2 * term + 1) */
    static const uint64_t COEFFICIENTS[5] = {
        0x4000000000000000, 0x1555555555555555, 0x0ccccccccccccccc, 0x0924924924924924, 0x071c71c71c71c71c,
    };
    if (rise == 0) {
        return 0;
    }
    int zeros = fxi_leading_zeros(run);
    rise = rise << zeros >> 5;
    run = run << zeros >> 5;
    /* Turning the point back by a known angle leaves a slope below 1/16. */
    uint64_t step = 16 * rise / run;
    uint64_t slope = fxi_divide(fxi_join(16 * rise - step * run, 0), 16 * run + step * rise);
    return STEPS[step] + fxi_scale(fxi_series(COEFFICIENTS, 5, fxi_scale(slope, slope), true), slope);
}

/* From -pi to pi, and 0 at the origin. */
static inline fx fx_atan2(fx y, fx x) {
    uint64_t up = fxi_magnitude(y);
    uint64_t along = fxi_magnitude(x);
    uint64_t acute = up <= along ? fxi_octant_angle(up, along) : FXI_PI / 2 - fxi_octant_angle(along, up);
    uint64_t angle = x < 0 ? FXI_PI - acute : acute;
    fx bits = (fx)((angle + (UINT64_C(1) << 29)) >> 30);
    return y < 0 ? -bits : bits;
}

#endif

/* modstep's fixed-point numbers and dice, with the same bits as the Rust SDK's. docs/numbers.md has the rules. */

#ifndef MODSTEP_H
#define MODSTEP_H

#include <stdbool.h>
#include <stdint.h>

/* A number times 2^32. Results out of range saturate. */
typedef int64_t fx;

#define FX_ONE ((fx)1 << 32)
/* The nearest value to a positive fraction, as Rust's fx!(0.02) is FX_NEAREST(2, 100). */
#define FX_NEAREST(numerator, denominator) (((numerator) * FX_ONE + (denominator) / 2) / (denominator))

static inline fx fx_saturate(__int128 bits) {
    return bits > INT64_MAX ? INT64_MAX : bits < INT64_MIN ? INT64_MIN : (fx)bits;
}

/* Rounds towards zero. Over zero it saturates by sign, and 0 / 0 is 0. */
static inline fx fx_quotient(__int128 numerator, int64_t divisor) {
    if (divisor == 0) {
        return numerator > 0 ? INT64_MAX : numerator < 0 ? INT64_MIN : 0;
    }
    return fx_saturate(numerator / divisor);
}

static inline fx fx_from_int(int64_t whole) { return fx_saturate((__int128)whole * FX_ONE); }
static inline fx fx_add(fx a, fx b) { return fx_saturate((__int128)a + b); }
static inline fx fx_sub(fx a, fx b) { return fx_saturate((__int128)a - b); }
static inline fx fx_neg(fx a) { return fx_sub(0, a); }
static inline fx fx_abs(fx a) { return a < 0 ? fx_neg(a) : a; }
/* Rounds down. */
static inline fx fx_mul(fx a, fx b) { return fx_saturate((__int128)a * b >> 32); }
static inline fx fx_div(fx a, fx b) { return fx_quotient((__int128)a * FX_ONE, b); }
static inline fx fx_mul_div(fx a, fx b, fx c) { return fx_quotient((__int128)a * b, c); }

/* Rounds to nearest, and is zero below zero. */
static inline fx fx_sqrt(fx a) {
    unsigned __int128 square = a > 0 ? (unsigned __int128)a << 32 : 0;
    uint64_t root = 0;
    for (uint64_t bit = (uint64_t)1 << 47; bit != 0; bit >>= 1) {
        if ((unsigned __int128)(root | bit) * (root | bit) <= square) {
            root |= bit;
        }
    }
    return (fx)(square - (unsigned __int128)root * root > root ? root + 1 : root);
}

/* The rolls of one entity in one stream. Each function takes one roll. */
typedef struct {
    uint64_t key;
    uint64_t stream;
    uint64_t entity;
    uint64_t index;
} dice;

static inline uint64_t dice_fold(uint64_t key, uint64_t word) {
    uint64_t bits = key + (word + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* `key` comes from the WIT's dice-key. */
static inline dice dice_for(uint64_t key, const char *stream, uint64_t entity) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; *stream != '\0'; stream++) {
        hash = (hash ^ (unsigned char)*stream) * 0x100000001b3;
    }
    return (dice){key, hash, entity, 0};
}

static inline uint64_t dice_next(dice *d) { return dice_fold(d->key + dice_fold(d->stream, d->index++), d->entity); }
static inline fx dice_unit(dice *d) { return (fx)(dice_next(d) >> 32); }
static inline bool dice_chance(dice *d, fx probability) { return dice_unit(d) < probability; }

static inline uint64_t dice_below(dice *d, uint64_t count) {
    return (uint64_t)((unsigned __int128)dice_next(d) * count >> 64);
}

/* From low up to, but not including, high. */
static inline fx dice_range(dice *d, fx low, fx high) {
    return (fx)((uint64_t)low + dice_below(d, high < low ? 0 : (uint64_t)high - (uint64_t)low));
}

/* From low to high, both included. */
static inline int64_t dice_between(dice *d, int64_t low, int64_t high) {
    uint64_t count = (high < low ? 0 : (uint64_t)high - (uint64_t)low) + 1;
    return (int64_t)((uint64_t)low + (count == 0 ? dice_next(d) : dice_below(d, count)));
}

#endif

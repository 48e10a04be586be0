/* Dice, whose rolls are hashes of their addresses. */

#ifndef MODSTEP_FX_DICE_H
#define MODSTEP_FX_DICE_H

#include "arithmetic.h"

/* The rolls of one entity in one stream. Each function takes one roll. */
typedef struct {
    uint64_t key;
    uint64_t stream;
    uint64_t entity;
    uint64_t index;
} dice;

/* A key with rolls of its own, as the SDK's `within` gives. */
static inline uint64_t dice_fold(uint64_t key, uint64_t word) {
    uint64_t bits = key + (word + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline uint64_t fxi_hash(const char *name) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; *name != '\0'; name++) {
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
    }
    return hash;
}

/* The key of one mod in one step. A system gets its own from the WIT's dice-key, or from modstep_run_dice_key. */
static inline uint64_t dice_key(uint64_t seed, uint64_t step, const char *mod_name) {
    return dice_fold(dice_fold(dice_fold(0, seed), step), fxi_hash(mod_name));
}

static inline dice dice_for(uint64_t key, const char *stream, uint64_t entity) {
    dice rolls = {key, fxi_hash(stream), entity, 0};
    return rolls;
}

static inline uint64_t dice_next(dice *d) { return dice_fold(d->key + dice_fold(d->stream, d->index++), d->entity); }
static inline fx dice_unit(dice *d) { return (fx)(dice_next(d) >> 32); }
static inline bool dice_chance(dice *d, fx probability) { return dice_unit(d) < probability; }
static inline uint64_t dice_below(dice *d, uint64_t count) { return fxi_scale(dice_next(d), count); }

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

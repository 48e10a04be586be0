/*
 * modstep's fixed-point numbers, dice and calendar, with the same bits as the Rust SDK's. docs/numbers.md has the
 * rules.
 *
 * It is C99 and C++11, uses no floats, and needs no library, so games and mods can share it. Names that begin with
 * `fxi_` or `FXI_` are internal, and may change.
 */

#ifndef MODSTEP_FX_H
#define MODSTEP_FX_H

#include "modstep_fx/arithmetic.h"
#include "modstep_fx/calendar.h"
#include "modstep_fx/dice.h"
#include "modstep_fx/exponential.h"
#include "modstep_fx/geometry.h"
#include "modstep_fx/text.h"

#endif

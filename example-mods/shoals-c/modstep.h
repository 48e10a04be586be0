/* The fixed-point numbers and the dice, which C mods share with C games. Outside this repository, copy modstep_fx.h
 * and the folder beside it. */

#include "../../runtime/c-api/include/modstep_fx.h"

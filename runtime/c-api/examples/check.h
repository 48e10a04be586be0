/* The examples end at their first error. */

#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>

#include "modstep.h"

static inline void check(modstep_status status) {
    if (status != MODSTEP_OK) {
        fprintf(stderr, "%s\n", modstep_error_message());
        exit(1);
    }
}

#endif

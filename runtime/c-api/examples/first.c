/* Runs a pack for 100 steps, and prints the world's fingerprint. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "modstep.h"

static void check(modstep_status status) {
    if (status != MODSTEP_OK) {
        fprintf(stderr, "%s\n", modstep_error_message());
        exit(1);
    }
}

int main(int argc, char **argv) {
    modstep_loader *loader = NULL;
    modstep_pack *pack = NULL;
    modstep_game *game = NULL;
    uint64_t fingerprint = 0;

    check(modstep_loader_new("{\"build_sources\": true}", &loader));
    check(modstep_pack_load(loader, argc > 1 ? argv[1] : ".", &pack));
    check(modstep_game_start(pack, 0, &game, NULL));
    for (int step = 0; step < 100; step++) {
        check(modstep_game_step(game, NULL, NULL));
    }
    check(modstep_game_fingerprint(game, &fingerprint));
    printf("%016" PRIx64 "\n", fingerprint);

    modstep_game_free(game);
    modstep_pack_free(pack);
    modstep_loader_free(loader);
    return 0;
}

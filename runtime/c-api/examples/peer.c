/* A player without a window. It joins a game, sends a command, and prints each step's fingerprint until the end. */

#include <inttypes.h>

#include "check.h"

static void print_fingerprint(modstep_session *session) {
    const modstep_world *world = NULL;
    uint64_t step = 0;
    uint64_t fingerprint = 0;
    check(modstep_session_world(session, &world));
    check(modstep_world_step(world, &step));
    check(modstep_session_fingerprint(session, &fingerprint));
    printf("%" PRIu64 " %016" PRIx64 "\n", step, fingerprint);
}

static void play(const modstep_pack *pack, const char *address, const char *command) {
    modstep_session *session = NULL;
    modstep_event event = MODSTEP_EVENT_NONE;
    check(modstep_session_join(pack, "{\"name\": \"C\"}", address, &session));
    while (event != MODSTEP_EVENT_ENDED) {
        check(modstep_session_poll(session, 16, &event, NULL));
        if (event == MODSTEP_EVENT_ADMITTED && command != NULL) {
            check(modstep_session_send(session, command));
            command = NULL;
        } else if (event == MODSTEP_EVENT_STEPPED) {
            print_fingerprint(session);
        }
    }
    modstep_session_free(session);
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4) {
        fprintf(stderr, "usage: peer PACK HOST:PORT [COMMAND_JSON]\n");
        return 2;
    }
    modstep_loader *loader = NULL;
    modstep_pack *pack = NULL;
    check(modstep_loader_new("{\"build_sources\": true}", &loader));
    check(modstep_pack_load(loader, argv[1], &pack));
    play(pack, argv[2], argc > 3 ? argv[3] : NULL);
    modstep_pack_free(pack);
    modstep_loader_free(loader);
    return 0;
}

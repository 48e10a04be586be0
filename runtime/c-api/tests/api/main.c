/* The tests of the C API. `.ci/c-api` builds them, and runs them in a folder with the packs that they load. */

#include "support.h"

_Atomic int user_data_count;

void fail(const char *file, int line, const char *what, const char *detail) {
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, what, detail);
    _Exit(1);
}

static char *with_double_quotes(const char *text, char *copy, size_t room) {
    EXPECT(strlen(text) < room);
    for (size_t at = 0; at <= strlen(text); at++) {
        copy[at] = (char)(text[at] == '\'' ? '"' : text[at]);
    }
    return copy;
}

const char *json(const char *text) {
    static char copies[8][512];
    static int next;
    return with_double_quotes(text, copies[next++ % 8], sizeof copies[0]);
}

void expect_parts(const char *file, int line, const char *text, const char *const *parts) {
    for (char part[512]; *parts != NULL; parts++) {
        if (text == NULL || strstr(text, with_double_quotes(*parts, part, sizeof part)) == NULL) {
            fprintf(stderr, "%s\n", text == NULL ? "NULL" : text);
            fail(file, line, "the text above lacks this", *parts);
        }
    }
}

void *new_user_data(void) {
    user_data_count++;
    return malloc(1);
}

void free_user_data(void *user_data) {
    user_data_count--;
    free(user_data);
}

modstep_pack *pond_pack(const char *folder, const char *options) {
    modstep_loader *loader = pond_loader(options);
    modstep_pack *pack = NULL;
    OK(modstep_pack_load(loader, folder, &pack));
    modstep_loader_free(loader);
    return pack;
}

modstep_game *start(const modstep_pack *pack) {
    modstep_game *game = NULL;
    GIVES(modstep_game_start(pack, 7, &game, &given), "'faults':[]");
    return game;
}

const char *act(int action) {
    char command[128];
    snprintf(command, sizeof command, "{'seat': 0, 'command': 'pond.act', 'args': {'action': %d}}", action);
    return json(command);
}

const modstep_world *world_of(const modstep_game *game) {
    const modstep_world *world = NULL;
    OK(modstep_game_world(game, &world));
    return world;
}

uint64_t fingerprint_of(modstep_game *game) {
    uint64_t fingerprint = 0;
    OK(modstep_game_fingerprint(game, &fingerprint));
    return fingerprint;
}

int main(void) {
    EXPECT(strchr(modstep_version(), '.') != NULL);
    EXPECT(strcmp(modstep_error_message(), "") == 0);
    /* This is first, because it checks that no signal handler has been installed. */
    test_sandbox();
    test_base_game();
    test_reading();
    test_saves();
    test_sessions();
    test_panels();
    test_farm();
    test_nulls();
    EXPECT(user_data_count == 0);
    puts("The C API's tests pass.");
    return 0;
}

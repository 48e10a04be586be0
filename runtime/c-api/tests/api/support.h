/* What the tests of the C API share. A test that fails ends the program. */

#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "modstep.h"
#include "modstep_fx.h"

#define PLACE __FILE__, __LINE__
#define EXPECT(condition) expect(PLACE, (condition), #condition)
#define OK(call) expect_status(PLACE, (call), MODSTEP_OK, "")
/* The call fails with this status, and its message holds these words. */
#define FAILS(call, status, words) expect_status(PLACE, (call), (status), (words))
/* The call writes a text to `&given`, which holds each of these parts. */
#define GIVES(call, ...)                                                                                               \
    do {                                                                                                               \
        char *given = NULL;                                                                                            \
        OK(call);                                                                                                      \
        expect_parts(PLACE, given, (const char *[]){__VA_ARGS__, NULL});                                               \
        modstep_text_free(given);                                                                                      \
    } while (0)

_Noreturn void fail(const char *file, int line, const char *what, const char *detail);

static inline void expect(const char *file, int line, bool holds, const char *condition) {
    if (!holds) {
        fail(file, line, "this is false", condition);
    }
}

static inline void expect_status(const char *file, int line, modstep_status status, modstep_status wanted,
                                 const char *words) {
    if (status != wanted || strstr(modstep_error_message(), words) == NULL) {
        fail(file, line, status == MODSTEP_OK ? "it succeeded, after this error" : "it failed so",
             modstep_error_message());
    }
}

/* In a part, a single quote stands for a double one. */
void expect_parts(const char *file, int line, const char *text, const char *const *parts);
/* Turns single quotes into double ones. The result lasts for a few more calls, and is only for the main thread. */
const char *json(const char *text);

/* The base game of the tests. */
enum { FISH_COUNT = 40000 };
/* What its command `act` does. */
enum { FEED, REFUSE, WRONG_LENGTH, UNKNOWN_COLUMN, NULLS, GIVE_UP, QUERY, CULL, SERVICE_ERROR, BAD_RESULT };
/* How many `user_data` of the tests have not been freed. */
extern _Atomic int user_data_count;
void *new_user_data(void);
void free_user_data(void *user_data);
modstep_loader *pond_loader(const char *options);
/* Loads the pack in this folder of the scratch folder, with the pond built in. */
modstep_pack *pond_pack(const char *folder, const char *options);
modstep_game *start(const modstep_pack *pack);
const char *act(int action);
const modstep_world *world_of(const modstep_game *game);
uint64_t fingerprint_of(modstep_game *game);

void pass_nulls_to_run(modstep_run *run);
void pass_nulls_to_viewer(modstep_viewer *viewer, const modstep_locale *locale, const modstep_world *world);
void pass_nulls_to_call(modstep_call *call);
void pass_nulls_to_lobby(const modstep_lobby *lobby, const modstep_pack *pack);

void test_base_game(void);
void test_farm(void);
void test_nulls(void);
void test_panels(void);
void test_reading(void);
void test_sandbox(void);
void test_saves(void);
void test_sessions(void);

#endif

/* A sandboxed mod beside a base game in C, under each backend. */

#include <signal.h>

#include "support.h"

static void count_news(void *user_data, const char *news) {
    expect_parts(PLACE, news, (const char *[]){"'kind':'", NULL});
    *(_Atomic int *)user_data += 1;
}

static uint64_t run_guest(const char *options) {
    modstep_pack *pack = pond_pack("with-guest", options);
    modstep_game *game = start(pack);
    /* The game keeps its pack alive. */
    modstep_pack_free(pack);
    GIVES(modstep_game_step(game, NULL, &given), "'faults':[]", "'mod':'guest'", "the service gave 42");
    GIVES(modstep_game_step(game, NULL, &given), "'system':'guest.tick'", "'kind':'crash'");
    GIVES(modstep_game_step(game, NULL, &given), "'system':'guest.tick'", "'kind':'out_of_fuel'");
    uint64_t fingerprint = fingerprint_of(game);
    modstep_game_free(game);
    return fingerprint;
}

static bool has_trap_handler(void) {
    struct sigaction action;
    EXPECT(sigaction(SIGILL, NULL, &action) == 0);
    return action.sa_handler != SIG_DFL;
}

static void warnings_reach_the_callback(void) {
    _Atomic int count = 0;
    modstep_loader *loader = pond_loader(NULL);
    modstep_pack *pack = NULL;
    modstep_locale *locale = NULL;
    OK(modstep_loader_on_progress(loader, count_news, (void *)&count, NULL));
    OK(modstep_pack_load(loader, "empty", &pack));
    count = 0;
    OK(modstep_locale_new(pack, "fi", &locale));
    EXPECT(count == 1);
    modstep_locale_free(locale);
    modstep_pack_free(pack);
    modstep_loader_free(loader);
}

void test_sandbox(void) {
    uint64_t without_signals = run_guest("{'backend': 'cranelift_without_signals'}");
    EXPECT(!has_trap_handler());
    EXPECT(run_guest("{'backend': 'pulley'}") == without_signals);
    EXPECT(run_guest(NULL) == without_signals);
    EXPECT(has_trap_handler());
    warnings_reach_the_callback();
}

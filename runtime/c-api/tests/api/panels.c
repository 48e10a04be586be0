/* A viewer, and a panel that is written in C. */

#include "support.h"

enum { ACT = 1, PRESSES = 7 };
enum { NUMBER = 2, BUTTON = 5, BUTTON_COMMAND = 36, STORE = 65, LABEL = 96 };

static const char DESCRIPTION[] =
    "version = 1\nrequires = ['panels']\n"
    "[[table]]\nid = 1\nname = 'act'\nkind = 'command'\nfrom = 'pond'\n"
    "column = [{ id = 2, name = 'action', type = 'int' }]\n"
    "[[local]]\nid = 7\nname = 'presses'\nkeep = true\ntype = { record = [{ name = 'count', type = 'int' }] }\n"
    "[[system]]\nname = 'buttons'\nrole = 'panel'\npanel = { kind = 'window', keys = 'b' }\n"
    "[[system]]\nname = 'sign'\nrole = 'view'\n";

static void put(modstep_run *run, int64_t instruction, const int64_t *cells, size_t length) {
    OK(modstep_run_output(run, (int64_t[]){instruction, (int64_t)length}, 2));
    OK(modstep_run_output(run, cells, length));
}

/* It has the buttons `f`, which feeds, and `r`, which is always refused. It counts the presses. */
static void show_buttons(modstep_run *run) {
    modstep_cells presses;
    modstep_cells input;
    OK(modstep_run_local(run, PRESSES, &presses));
    OK(modstep_run_input(run, &input));
    put(run, BUTTON, (int64_t[]){0, 1, 'f'}, 3);
    put(run, BUTTON_COMMAND, (int64_t[]){ACT, FEED}, 2);
    put(run, BUTTON, (int64_t[]){0, 1, 'r'}, 3);
    put(run, BUTTON_COMMAND, (int64_t[]){ACT, REFUSE}, 2);
    put(run, NUMBER, (int64_t[]){2, presses.cells[0]}, 2);
    if (input.length > 0) {
        put(run, STORE, (int64_t[]){PRESSES, presses.cells[0] + 1}, 2);
    }
}

/* It draws the viewer's seat as a label. */
static void draw_sign(modstep_run *run) {
    int64_t seat = 0;
    OK(modstep_run_viewer(run, &seat));
    put(run, LABEL, (int64_t[]){3, 0, 0, FX_ONE, 0xffffffff, 2, seat & UINT32_MAX}, 7);
}

static void run_system(void *user_data, uint32_t system, modstep_run *run) {
    (void)user_data;
    (system == 0 ? show_buttons : draw_sign)(run);
}

static void a_button_gives_a_command(modstep_viewer *viewer, modstep_game *game) {
    const char *feed = json("{'kind': 'press', 'panel': 'menu.buttons', 'widget': 'f'}");
    const char *refused = json("{'kind': 'press', 'panel': 'menu.buttons', 'widget': 'r'}");
    const modstep_world *world = world_of(game);
    char *text = NULL;
    GIVES(modstep_viewer_screen(viewer, world, &given, NULL), "'panels':[]", "'keys':'b'");
    GIVES(modstep_viewer_input(viewer, world, json("{'kind': 'key', 'keys': 'b'}"), &given), "[]");
    GIVES(modstep_viewer_screen(viewer, world, &given, &text), "'kind':'button'", "'refusal':'Full.'", "'text':'0'");
    expect_parts(PLACE, text, (const char *[]){"'faults':[]", NULL});
    modstep_text_free(text);

    GIVES(modstep_viewer_preview(viewer, world, refused, &given), "Full.");
    OK(modstep_viewer_preview(viewer, world, feed, &text));
    EXPECT(text == NULL);
    EXPECT(modstep_viewer_input(viewer, world, refused, &text) != MODSTEP_OK && text == NULL);
    FAILS(modstep_viewer_input(viewer, world, json("{'kind': 'poke'}"), &text), MODSTEP_INVALID_INPUT, "`press`");
    OK(modstep_viewer_input(viewer, world, feed, &text));
    expect_parts(PLACE, text, (const char *[]){"[{'seat':1,'command':'pond.act','args':{'action':0}}]", NULL});
    GIVES(modstep_game_step(game, text, &given), "'refusals':[null]");
    modstep_text_free(text);
}

static void local_state_is_kept(modstep_viewer *viewer, const modstep_locale *locale, const modstep_world *world) {
    modstep_viewer *next = NULL;
    char *preferences = NULL;
    OK(modstep_viewer_preferences(viewer, &preferences));
    OK(modstep_viewer_new(0, locale, &next));
    EXPECT(modstep_viewer_restore_preferences(next, "{") != MODSTEP_OK);
    OK(modstep_viewer_restore_preferences(next, preferences));
    GIVES(modstep_viewer_input(next, world, json("{'kind': 'activate', 'name': 'menu.buttons'}"), &given), "[]");
    GIVES(modstep_viewer_screen(next, world, &given, NULL), "'text':'1'");
    modstep_text_free(preferences);
    modstep_viewer_free(next);
}

void test_panels(void) {
    const char *manifest = "[mod]\nname = 'menu'\nversion = '1.0.0'\n[dependencies]\npond = '1'";
    modstep_loader *loader = pond_loader(NULL);
    modstep_pack *pack = NULL;
    modstep_locale *locale = NULL;
    modstep_viewer *viewer = NULL;
    modstep_draw_list *list = NULL;
    OK(modstep_loader_add_mod(loader, manifest, DESCRIPTION, NULL, 0, run_system, NULL, NULL));
    OK(modstep_pack_load(loader, "empty", &pack));
    OK(modstep_locale_new(pack, "en", &locale));
    modstep_game *game = start(pack);
    OK(modstep_viewer_new(MODSTEP_NO_SEAT, locale, &viewer));
    OK(modstep_viewer_set_seat(viewer, 1));
    OK(modstep_viewer_set_locale(viewer, locale));

    a_button_gives_a_command(viewer, game);
    local_state_is_kept(viewer, locale, world_of(game));
    OK(modstep_viewer_draw(viewer, world_of(game), &(modstep_area){0, 0, FX_ONE, FX_ONE}, &list));
    GIVES(modstep_draw_list_info(list, &given), "'layer':3,'text':'1'}]", "'assets':[]", "'faults':[]");
    pass_nulls_to_viewer(viewer, locale, world_of(game));

    modstep_draw_list_free(list);
    modstep_viewer_free(viewer);
    modstep_game_free(game);
    modstep_locale_free(locale);
    modstep_pack_free(pack);
    modstep_loader_free(loader);
}

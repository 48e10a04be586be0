/* A base game in C, which also ships the command. It computes the same worlds as examples/orchard.rs. */

#include <string.h>

#include "check.h"
#include "modstep_fx.h"

static const char MANIFEST[] = "[mod]\n"
                               "name = 'orchard'\n"
                               "version = '1.0.0'\n"
                               "[settings.starting_seeds]\n"
                               "type = 'int'\n"
                               "default = 3\n";

enum { TREE = 20, FARMER = 30, SEEDS = 31 };
enum { SETTLE, PLANT, GROW };

static const char DESCRIPTION[] =
    "version = 1\n"
    "[[table]]\n"
    "id = 40\n"
    "name = 'plant'\n"
    "kind = 'command'\n"
    "column = [{ id = 41, name = 'species', type = { ref = 'species' } }]\n"
    "[[table]]\n"
    "id = 20\n"
    "name = 'tree'\n"
    "column = [{ id = 21, name = 'owner', type = { ref = 'modstep.seat' }, locked = true },\n"
    "          { id = 22, name = 'species', type = { ref = 'species' } },\n"
    "          { id = 23, name = 'height', type = 'fx' }]\n"
    "[[table]]\n"
    "id = 10\n"
    "name = 'species'\n"
    "kind = 'prototype'\n"
    "column = [{ id = 11, name = 'growth', type = 'fx' }]\n"
    "[[table]]\n"
    "id = 30\n"
    "name = 'seat'\n"
    "from = 'modstep'\n"
    "spawn = true\n"
    "column = [{ id = 31, name = 'seeds', type = 'int', added = true }]\n"
    "[[system]]\n"
    "name = 'settle'\n"
    "role = 'setup'\n"
    "parameters = [{ kind = 'setting', name = 'starting_seeds', type = 'int' }]\n"
    "[[system]]\n"
    "name = 'plant'\n"
    "table = 40\n"
    "parameters = [{ kind = 'read', column = 41 }]\n"
    "[[system]]\n"
    "name = 'grow'\n"
    "table = 20\n"
    "parameters = [{ kind = 'write', column = 23 }, { kind = 'via', via = 22, column = 11 }]\n";

static const char SPECIES[] = "[orchard.species.apple]\ngrowth = 0.25\n";
static const char ENGLISH[] = "orchard.no_seeds = 'You have no seeds left.'\n";

/* A system without a table gets one row: zero, and then its parameters. */
static void settle(modstep_run *run) {
    modstep_cells row;
    while (modstep_run_next_row(run, NULL, 0, &row) == MODSTEP_OK && row.length > 0) {
        modstep_run_spawn(run, FARMER, &row.cells[1], 1, NULL);
        modstep_run_spawn(run, FARMER, &row.cells[1], 1, NULL);
    }
}

/* A command's row begins with the seat that sent it. */
static void plant(modstep_run *run) {
    modstep_cells row;
    modstep_cells seeds;
    while (modstep_run_next_row(run, NULL, 0, &row) == MODSTEP_OK && row.length > 0) {
        int64_t owner = row.cells[0];
        if (modstep_run_get(run, SEEDS, &owner, 1, &seeds) != MODSTEP_OK) {
            return;
        }
        if (seeds.cells[1] == 0) {
            modstep_run_refuse(run, "orchard.no_seeds");
            return;
        }
        int64_t amount = -1;
        int64_t tree[] = {owner, row.cells[1], 0};
        modstep_run_emit(run, MODSTEP_EFFECT_ADD, SEEDS, &owner, 1, &amount, 1);
        modstep_run_spawn(run, TREE, tree, 3, NULL);
    }
}

static void grow(modstep_run *run) {
    enum { HEIGHT, GROWTH };
    uint32_t rows = 0;
    modstep_cells height;
    modstep_cells growth;
    while (modstep_run_next_tile(run, &rows) == MODSTEP_OK && rows > 0 &&
           modstep_run_read(run, HEIGHT, &height) == MODSTEP_OK &&
           modstep_run_read(run, GROWTH, &growth) == MODSTEP_OK) {
        for (uint32_t row = 0; row < rows; row++) {
            height.cells[row] = fx_add(height.cells[row], growth.cells[row]);
        }
        modstep_run_write(run, HEIGHT, height.cells, height.length);
    }
}

static void run_system(void *user_data, uint32_t system, modstep_run *run) {
    static void (*const SYSTEMS[])(modstep_run *) = {[SETTLE] = settle, [PLANT] = plant, [GROW] = grow};
    (void)user_data;
    SYSTEMS[system](run);
}

static modstep_loader *make_loader(void) {
    modstep_loader *loader = NULL;
    modstep_file files[] = {
        {"data/species.toml", (const uint8_t *)SPECIES, strlen(SPECIES)},
        {"locale/en.toml", (const uint8_t *)ENGLISH, strlen(ENGLISH)},
    };
    check(modstep_loader_new(NULL, &loader));
    check(modstep_loader_add_mod(loader, MANIFEST, DESCRIPTION, files, 2, run_system, NULL, NULL));
    return loader;
}

static fx total_height(const modstep_game *game) {
    const modstep_world *world = NULL;
    modstep_column *column = NULL;
    modstep_slice slice;
    fx total = 0;
    check(modstep_game_world(game, &world));
    check(modstep_column_open(world, "orchard.tree", "height", MODSTEP_TYPE_FX, &column));
    while (modstep_column_next(column, &slice) == MODSTEP_OK && slice.rows > 0) {
        total = fx_add(total, fx_sum(slice.cells, slice.length));
    }
    modstep_column_free(column);
    return total;
}

static void plant_apple(modstep_game *game, const modstep_locale *locale) {
    const char *command = "{\"seat\": 0, \"command\": \"orchard.plant\", \"args\": {\"species\": \"apple\"}}";
    char *refusal = NULL;
    char *words = NULL;
    check(modstep_game_try_command(game, command, &refusal));
    if (refusal != NULL) {
        check(modstep_locale_text(locale, refusal, &words));
        puts(words);
    }
    modstep_text_free(words);
    modstep_text_free(refusal);
    check(modstep_game_step(game, command, NULL));
}

static modstep_game *save_and_load(const modstep_pack *pack, const modstep_game *game) {
    modstep_snapshot *snapshot = NULL;
    modstep_game *loaded = NULL;
    check(modstep_game_snapshot(game, &snapshot));
    check(modstep_snapshot_write(snapshot, "orchard.save"));
    modstep_snapshot_free(snapshot);
    check(modstep_snapshot_read("orchard.save", &snapshot));
    check(modstep_game_resume(pack, snapshot, &loaded));
    modstep_snapshot_free(snapshot);
    return loaded;
}

static void play(const modstep_loader *loader, const char *path) {
    modstep_pack *pack = NULL;
    modstep_locale *locale = NULL;
    modstep_game *game = NULL;
    check(modstep_pack_load(loader, path, &pack));
    check(modstep_locale_new(pack, "en", &locale));
    check(modstep_game_start(pack, 7, &game, NULL));
    for (int step = 0; step < 4; step++) {
        plant_apple(game, locale);
    }
    modstep_game *loaded = save_and_load(pack, game);
    char text[FX_TEXT_BYTES];
    printf("%s m in all\n", fx_print(total_height(loaded), text));
    modstep_game_free(loaded);
    modstep_game_free(game);
    modstep_locale_free(locale);
    modstep_pack_free(pack);
}

int main(int argc, char **argv) {
    modstep_loader *loader = make_loader();
    int status = 0;
    if (argc == 3 && strcmp(argv[1], "play") == 0) {
        play(loader, argv[2]);
    } else {
        check(modstep_main("orchard", loader, &status));
    }
    modstep_loader_free(loader);
    return status;
}

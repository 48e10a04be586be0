/* Fish that share the food of their reef: the twin of ../shoals, written against the WIT alone. */

#include "bindings/simulation.h"
#include "modstep.h"

static const char DESCRIPTION[] =
    "version = 1\n"
    "[[table]]\n"
    "id = 10\n"
    "name = 'reef'\n"
    "column = [{ id = 11, name = 'food', type = 'fx' },\n"
    "          { id = 12, name = 'mouths', type = 'fx' },\n"
    "          { id = 13, name = 'counted', type = 'fx' }]\n"
    "[[table]]\n"
    "id = 20\n"
    "name = 'shoal'\n"
    "column = [{ id = 21, name = 'home', type = { ref = 'reef' } },\n"
    "          { id = 22, name = 'size', type = 'fx', total = true }]\n"
    "[[system]]\n"
    "name = 'stock'\n"
    "role = 'setup'\n"
    "[[system]]\n"
    "name = 'feed'\n"
    "table = 20\n"
    "parameters = [{ kind = 'id' }, { kind = 'read', column = 21 }, { kind = 'write', column = 22 },\n"
    "              { kind = 'via', via = 21, column = 11 }, { kind = 'via', via = 21, column = 12 },\n"
    "              { kind = 'add', via = 21, column = 13 }, { kind = 'setting', name = 'growth', type = 'fx' }]\n"
    "[[system]]\n"
    "name = 'census'\n"
    "table = 10\n"
    "parameters = [{ kind = 'write', column = 12 }, { kind = 'write', column = 13 }]\n";

enum { REEF = 10, SHOAL = 20, DESPAWN = 3, TILE_ROWS_MAX = 1024 };

typedef modstep_sim_rows_list_cell_t cells;

static cells read_parameter(uint32_t parameter) {
    cells list;
    modstep_sim_rows_read(parameter, &list);
    return list;
}

static int64_t spawn(uint64_t table, int64_t *row, size_t length) {
    return modstep_sim_effects_spawn(table, &(modstep_sim_effects_list_cell_t){row, length});
}

static void stock(void) {
    dice rolls = dice_for(modstep_sim_game_dice_key(), "food", 0);
    for (int reef = 0; reef < 500; reef++) {
        int64_t home = spawn(REEF, (int64_t[]){dice_range(&rolls, 1000 * FX_ONE, 5000 * FX_ONE), 0, 0}, 3);
        for (int64_t left = dice_between(&rolls, 1, 6); left > 0; left--) {
            spawn(SHOAL, (int64_t[]){home, 20 * FX_ONE}, 2);
        }
    }
}

static void feed_tile(uint32_t rows, uint64_t key) {
    enum { ID, HOME, SIZE, FOOD, MOUTHS, COUNTED, GROWTH, PARAMETERS };
    static fx counted[TILE_ROWS_MAX];
    cells in[PARAMETERS] = {0};
    for (uint32_t parameter = 0; parameter < PARAMETERS; parameter++) {
        if (parameter != COUNTED) {
            in[parameter] = read_parameter(parameter);
        }
    }
    for (uint32_t row = 0; row < rows; row++) {
        fx *size = &in[SIZE].ptr[row];
        fx room = fx_sub(FX_ONE, fx_div(in[MOUTHS].ptr[row], in[FOOD].ptr[row]));
        *size = fx_add(*size, fx_mul(fx_mul(*size, in[GROWTH].ptr[0]), room));
        counted[row] = *size;
        dice sharks = dice_for(key, "sharks", (uint64_t)in[ID].ptr[row]);
        if (dice_chance(&sharks, fx_div(FX_NEAREST(2, 100), fx_sqrt(*size)))) {
            modstep_sim_effects_list_entity_t target = {&in[ID].ptr[row], 1};
            modstep_sim_effects_emit(DESPAWN, SHOAL, &target, &(modstep_sim_effects_list_cell_t){counted, 0});
        } else if (*size > 100 * FX_ONE) {
            *size = fx_div(*size, 2 * FX_ONE);
            spawn(SHOAL, (int64_t[]){in[HOME].ptr[row], *size}, 2);
        }
    }
    modstep_sim_rows_write(SIZE, &in[SIZE]);
    modstep_sim_rows_write(COUNTED, &(cells){counted, rows});
    for (uint32_t parameter = 0; parameter < PARAMETERS; parameter++) {
        modstep_sim_rows_list_cell_free(&in[parameter]);
    }
}

static void census_tile(uint32_t rows) {
    enum { MOUTHS, COUNTED };
    static fx zeros[TILE_ROWS_MAX];
    cells counted = read_parameter(COUNTED);
    modstep_sim_rows_write(MOUTHS, &counted);
    modstep_sim_rows_write(COUNTED, &(cells){zeros, rows});
    modstep_sim_rows_list_cell_free(&counted);
}

void exports_simulation_describe(simulation_string_t *description) { simulation_string_dup(description, DESCRIPTION); }

void exports_simulation_run(uint32_t system) {
    enum { STOCK, FEED, CENSUS };
    if (system == STOCK) {
        stock();
        return;
    }
    uint64_t key = modstep_sim_game_dice_key();
    for (uint32_t rows = modstep_sim_rows_next_tile(); rows != 0; rows = modstep_sim_rows_next_tile()) {
        if (system == FEED) {
            feed_tile(rows, key);
        } else {
            census_tile(rows);
        }
    }
}

/* The bindings ask for an object file that holds the WIT. `modstep componentize` supplies the WIT itself. */
void __component_type_object_force_link_simulation(void) {} /* NOLINT(bugprone-reserved-identifier) */

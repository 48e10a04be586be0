/* The C side of the benchmark. It does one piece of work for each letter on its input, and prints the milliseconds that
 * this took and a number that proves it. */

#include <inttypes.h>
#include <time.h>

#include "../../runtime/c-api/examples/check.h"
#include "modstep_fx.h"

enum { ROWS = 2000000, ANIMAL = 1 };

static const char DESCRIPTION[] =
    "version = 1\n"
    "[[table]]\nid = 1\nname = 'animal'\n"
    "column = [{ id = 2, name = 'size', type = 'fx' }, { id = 3, name = 'growth', type = 'fx' }]\n"
    "[[system]]\nname = 'fill'\nrole = 'setup'\n"
    "[[system]]\nname = 'grow'\ntable = 1\n"
    "parameters = [{ kind = 'write', column = 2 }, { kind = 'read', column = 3 }]\n";

static void fill(modstep_run *run) {
    for (int64_t row = 0; row < ROWS; row++) {
        check(modstep_run_spawn(run, ANIMAL, (fx[]){fx_div(row % 1000, 7), fx_div(row % 13, 100000)}, 2, NULL));
    }
}

static void grow(modstep_run *run) {
    uint32_t rows = 0;
    modstep_cells size;
    modstep_cells growth;
    while (modstep_run_next_tile(run, &rows) == MODSTEP_OK && rows > 0) {
        check(modstep_run_read(run, 0, &size));
        check(modstep_run_read(run, 1, &growth));
        for (uint32_t row = 0; row < rows; row++) {
            size.cells[row] = fx_add(size.cells[row], fx_mul(size.cells[row], growth.cells[row]));
        }
        check(modstep_run_write(run, 0, size.cells, size.length));
    }
}

static void run_system(void *user_data, uint32_t system, modstep_run *run) {
    (void)user_data;
    (system == 0 ? fill : grow)(run);
}

static uint64_t sum_sizes(const modstep_game *game) {
    const modstep_world *world = NULL;
    modstep_column *column = NULL;
    modstep_slice slice;
    uint64_t sum = 0;
    check(modstep_game_world(game, &world));
    check(modstep_column_open(world, "herd.animal", "size", MODSTEP_TYPE_FX, &column));
    while (modstep_column_next(column, &slice) == MODSTEP_OK && slice.rows > 0) {
        for (size_t row = 0; row < slice.length; row++) {
            sum += (uint64_t)slice.cells[row];
        }
    }
    modstep_column_free(column);
    return sum;
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* The arguments are the loader's options, and a pack. With a third, the herd is built in. */
int main(int argc, char **argv) {
    modstep_loader *loader = NULL;
    modstep_pack *pack = NULL;
    modstep_game *game = NULL;
    if (argc < 3) {
        return 2;
    }
    check(modstep_loader_new(argv[1], &loader));
    if (argc > 3) {
        const char *manifest = "[mod]\nname = 'herd'\nversion = '1.0.0'";
        check(modstep_loader_add_mod(loader, manifest, DESCRIPTION, NULL, 0, run_system, NULL, NULL));
    }
    check(modstep_pack_load(loader, argv[2], &pack));
    check(modstep_game_start(pack, 0, &game, NULL));
    for (int letter = getchar(); letter != EOF; letter = getchar()) {
        uint64_t proof = 0;
        double began = milliseconds();
        if (letter == 's') {
            check(modstep_game_step(game, NULL, NULL));
        } else if (letter == 'r') {
            proof = sum_sizes(game);
        } else {
            check(modstep_game_fingerprint(game, &proof));
        }
        printf("%f %" PRIu64 "\n", milliseconds() - began, proof);
        fflush(stdout);
    }
    modstep_game_free(game);
    modstep_pack_free(pack);
    modstep_loader_free(loader);
    return 0;
}

/* A sandboxed mod on top of the tests' base game. It calls the game's service, then traps, and then runs out of fuel.
 */

#include "bindings/simulation.h"

static const char DESCRIPTION[] = "version = 1\n"
                                  "[[service]]\nid = 1\nname = 'double'\ntakes = ['int']\ngives = ['int']\n"
                                  "[[system]]\nname = 'tick'\n";

void exports_simulation_describe(simulation_string_t *description) { simulation_string_dup(description, DESCRIPTION); }

void exports_simulation_run(uint32_t system) {
    uint64_t step = modstep_sim_game_step() + system;
    if (step == 1) {
        __builtin_trap();
    }
    int64_t argument = step == 2 ? INT64_MAX / 4 : 21;
    modstep_sim_game_list_cell_t result;
    modstep_sim_game_call(1, &(modstep_sim_game_list_cell_t){&argument, 1}, &result);
    simulation_string_t line;
    simulation_string_set(&line, result.ptr[0] == 42 ? "the service gave 42" : "the service is wrong");
    modstep_sim_game_log(1, &line);
}

/* The bindings ask for an object file that holds the WIT. `modstep componentize` supplies the WIT itself. */
void __component_type_object_force_link_simulation(void) {} /* NOLINT(bugprone-reserved-identifier) */

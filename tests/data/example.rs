//! The example overhaul, which is sandboxed.

use modstep::tools::{find_scenarios, run_scenario};

use crate::support::{example_pack, loader};

#[test]
fn the_overhaul_passes_its_scenarios_and_loads_before_the_mod_that_it_changes() {
    let pack = example_pack("factory-expensive");
    let scenarios = find_scenarios(&pack);
    assert_eq!(scenarios.len(), 3);
    for scenario in scenarios {
        let report = run_scenario(&loader(), &pack, scenario);
        assert!(report.passed(), "{}", report.problems());
    }
    let mods = loader().load(&pack).unwrap().mods();
    assert_eq!(mods.last().unwrap().name, "factory-pipes");
}

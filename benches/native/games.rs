//! The price of the sandbox in whole games: `realm` and `factory` against the same source compiled into the host.
//!
//! `cargo bench -p native-benchmark -- [GAME...]`. Both take turns on one thread, and must reach the same world.

#[path = "../support/clock.rs"]
mod clock;

use std::fs;
use std::path::Path;

use modstep::sdk::Export;
use modstep::{Game, Loader, NativeMod};

const ROUNDS: usize = 5;
/// A month, in which each of the realm's systems has its turn.
const STEPS_IN_A_SAMPLE: u32 = 30;

struct Case {
    name: &'static str,
    mod_name: &'static str,
    export: Export,
    settings: &'static str,
    /// Enough steps for every production line to fill.
    warm_up_steps: u32,
}

const REALM: Case =
    Case { name: "realm", mod_name: "realm", export: native_realm::MOD, settings: "", warm_up_steps: 30 };
const FACTORY: Case = Case {
    name: "factory",
    mod_name: "factory",
    export: native_factory::MOD,
    settings: "",
    warm_up_steps: 900,
};
const CASES: [Case; 4] = [
    REALM,
    Case { name: "realm-scale", settings: "countries = 250\nlocations = 30000\npops = 2000000", ..REALM },
    FACTORY,
    Case { name: "factory-scale", settings: "machines = 166000", ..FACTORY },
];

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    println!("{:<14}{:>12}{:>15}{:>8}", "game", "native ms", "sandboxed ms", "ratio");
    for case in CASES.iter().filter(|case| wanted.is_empty() || wanted.iter().any(|name| name == case.name)) {
        let mut games = [true, false].map(|is_native| start(case, is_native));
        let entrants = games.iter_mut().map(|game| || clock::milliseconds(|| run(game, STEPS_IN_A_SAMPLE)));
        let times = clock::take_turns(ROUNDS, 2, entrants.collect());
        assert_eq!(
            games[0].fingerprint(),
            games[1].fingerprint(),
            "{}: the two computed other worlds",
            case.name
        );
        let [native, sandboxed] = [times[0], times[1]].map(|ms| ms / f64::from(STEPS_IN_A_SAMPLE));
        println!("{:<14}{native:>12.3}{sandboxed:>15.3}{:>8.2}", case.name, sandboxed / native);
    }
}

fn run(game: &mut Game, steps: u32) {
    for _ in 0..steps {
        assert_eq!(game.step(&[]).unwrap().faults, []);
    }
}

fn start(case: &Case, is_native: bool) -> Game {
    let Case { mod_name, settings, .. } = case;
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let source = repository.join("example-mods").join(mod_name);
    let mut loader = Loader::new()
        .build_sources(true)
        .threads(1)
        .cache_folder(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    let mut pack = format!("[pack]\nname = 'benchmark'\n[settings.{mod_name}]\n{settings}\n");
    if is_native {
        loader = loader.native(native_mod(&source, case.export));
        pack += &format!("[native]\n{mod_name} = '1.0.0'\n");
    } else {
        pack += &format!("[mods]\n{mod_name} = {{ path = '{}' }}\n", source.display());
        pack += "[quotas]\nrows = 4_000_000\nstate_bytes = 536_870_912\nsetup_fuel = 20_000_000_000\n";
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("pack.toml"), pack).unwrap();
    let mut game = loader.load(folder.path()).unwrap().start(0).unwrap();
    assert_eq!(game.setup_report().faults, []);
    run(&mut game, case.warm_up_steps);
    game
}

fn native_mod(source: &Path, export: Export) -> NativeMod {
    let mut native = NativeMod::from_manifest(fs::read_to_string(source.join("mod.toml")).unwrap(), export);
    for entry in fs::read_dir(source.join("data")).unwrap().map(Result::unwrap) {
        native =
            native.file(format!("data/{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
    }
    native
}

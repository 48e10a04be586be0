//! How long the data stage takes, and how that grows with the number of prototypes.
//!
//! The pack is the factory, the sandboxed overhaul `factory-expensive`, and ten generated mods. Each of those defines,
//! copies, renames and patches with wildcards. A load's time is counted beyond that of the same pack with no generated
//! data, so it includes reading and parsing the files. `-- COUNT` sets the middle size.

mod support;

use std::fmt::Write;
use std::fs;
use std::path::Path;

use modstep::MigrateOptions;
use modstep_game::internal::LoaderInternals;
use support::{loader, race, repository};

const MODS: usize = 10;
const MILLISECONDS_MAX: f64 = 1_000.0;
/// Four times the prototypes may take this many times as long.
const GROWTH_MAX: f64 = 5.0;

fn main() {
    let middle = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(20_000_usize);
    let counts = [0, middle / 2, middle, middle * 2];
    let folders = counts.map(|count| {
        let folder = tempfile::tempdir().unwrap();
        write_pack(folder.path(), count, "item");
        folder
    });
    let loader = loader(1);
    let mut loads = folders.each_ref().map(|folder| || drop(loader.load(folder.path()).unwrap()));
    let mut entrants: Vec<&mut dyn FnMut()> = loads.iter_mut().map(|load| load as &mut dyn FnMut()).collect();
    let times = race(3, 3, &mut entrants);

    println!("ms to load, beyond the {:.0} of a pack without generated data", times[0]);
    let [half, whole, double] = [1, 2, 3].map(|position| times[position] - times[0]);
    for (count, time) in counts[1..].iter().zip([half, whole, double]) {
        println!("  {count:>7} prototypes: {time:>7.1}, or {:.1} µs each", time * 1e3 / *count as f64);
    }
    let growth = double / half;
    println!("four times the prototypes take {growth:.2} times as long");
    check_the_result(folders[2].path(), middle);
    time_renames(folders[1].path(), folders[3].path(), [counts[1], counts[3]]);
    assert!(whole < MILLISECONDS_MAX, "the data stage is too slow");
    assert!(growth < GROWTH_MAX, "the data stage grows faster than its data");
}

/// The patches, the copies and the data system have all had their effect.
fn check_the_result(folder: &Path, count: usize) {
    let game = loader(1).load(folder).unwrap().start(0).unwrap();
    let world = game.world();
    let tables = ["factory.item", "factory.recipe"].map(|name| world.table(name).unwrap());
    assert!(tables[0].len() + tables[1].len() >= count / (4 * MODS) * 4 * MODS);
    let copy = tables[1].row("m9_fast_0").unwrap();
    assert_eq!(copy.int("steps"), Some(31));
    let ingredients = copy.get("ingredients").unwrap().to_string();
    assert_eq!(ingredients, r#"[{ item = "m9_item_0", count = 2 }, { item = "iron_plate", count = 6 }]"#);
}

/// Migrates saves to packs in which half of the prototypes have new names.
fn time_renames(small: &Path, large: &Path, counts: [usize; 2]) {
    let [mut first, mut second] = [(small, counts[0]), (large, counts[1])].map(|(folder, count)| {
        let save = loader(1).load(folder).unwrap().start(0).unwrap().snapshot();
        let renamed = tempfile::tempdir().unwrap();
        write_pack(renamed.path(), count, "part");
        let pack = loader(1).load(renamed.path()).unwrap();
        move || drop(pack.migrate(&save, &MigrateOptions::new()).unwrap())
    });
    let times = race(3, 3, &mut [&mut first, &mut second]);
    let [few, many] = counts.map(|count| count / 2);
    println!("ms to migrate a save: {:.1} over {few} renames, {:.1} over {many}", times[0], times[1]);
}

fn write_pack(folder: &Path, prototypes: usize, item: &str) {
    let mut pack = "[pack]\nname = 'data'\n[mods]\n".to_owned();
    for name in ["factory", "factory-expensive"] {
        let source = repository("example-mods").join(name);
        let package = modstep_mods::Package::load(&source, &*loader(1).builder()).unwrap();
        fs::write(folder.join(format!("{name}.mod")), package.to_archive().unwrap()).unwrap();
        _ = writeln!(pack, "{name} = {{ path = '{name}.mod' }}");
    }
    for name in (0..MODS).map(|number| format!("m{number}")) {
        fs::create_dir_all(folder.join(&name).join("data")).unwrap();
        let manifest = format!("[mod]\nname = '{name}'\nversion = '1.0.0'\n[dependencies]\nfactory = '*'");
        fs::write(folder.join(&name).join("mod.toml"), manifest).unwrap();
        fs::write(folder.join(&name).join("data/all.toml"), data(&name, prototypes / (4 * MODS), item))
            .unwrap();
        _ = writeln!(pack, "{name} = {{ path = '{name}' }}");
    }
    fs::write(folder.join("pack.toml"), pack).unwrap();
}

/// Each group is two items, a recipe and a copy of it.
fn data(name: &str, groups: usize, item: &str) -> String {
    let mut text = String::new();
    for group in 0..groups {
        let [input, product] = [2 * group, 2 * group + 1].map(|number| format!("{name}_{item}_{number}"));
        _ = write!(
            text,
            "[factory.item.{input}]\ncolour = 1\n[factory.item.{product}]\ncolour = 2\n\
             [factory.recipe.{name}_make_{group}]\nproduct = '{product}'\nsteps = 30\n\
             ingredients = [{{ item = '{input}', count = 1 }}, {{ item = 'iron_plate', count = 2 }}]\n\
             [[prototype]]\nname = 'factory.recipe.{name}_fast_{group}'\ncopy = '{name}_make_{group}'\nmultiply.steps = 0.5\n"
        );
        for number in [2 * group, 2 * group + 1].into_iter().filter(|_| item != "item") {
            _ = writeln!(
                text,
                "[[rename]]\nfrom = '{name}_item_{number}'\nto = 'factory.item.{name}_{item}_{number}'"
            );
        }
    }
    if groups > 0 {
        _ = write!(
            text,
            "[[patch]]\ntarget = 'factory.recipe.{name}_*'\nmultiply.steps = 2\nadd = {{ 'ingredients[item=iron_plate].count' = 1 }}\n\
             [[patch]]\ntarget = 'factory.recipe.*'\nwhere = {{ 'ingredients[*].item' = {{ like = '{name}_*' }} }}\nadd.steps = 1\n"
        );
    }
    text
}

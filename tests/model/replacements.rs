//! Several mods replace one system.

use std::sync::{Arc, Mutex};

use modstep::sdk::Export;
use modstep::{Command, MigrateOptions, NativeMod, Pack, Problems, Progress};
use modstep_game::internal::LoaderInternals;

use super::{ints, run};
use crate::support::{Scratch, loader};

mod base {
    use modstep_sdk::prelude::*;

    #[singleton]
    struct Tally {
        sum: i64,
    }

    #[system(Tally)]
    fn grow(sum: &mut i64) {
        *sum += 1;
    }

    export!(grow);
}

macro_rules! replacer {
    ($name:ident, $replaced:tt, $amount:literal) => {
        mod $name {
            use modstep_sdk::prelude::*;

            #[singleton(from = "base")]
            struct Tally {
                #[write]
                sum: i64,
            }

            #[system(Tally, replaces = $replaced)]
            fn grow(sum: &mut i64) {
                *sum += $amount;
            }

            export!(grow);
        }
    };
}

replacer!(fast, "base.grow", 10);
replacer!(faster, "base.grow", 100);
replacer!(fastest, "fast.grow", 1000);

const RIVALS: [(&str, Export); 3] = [("base", base::MOD), ("fast", fast::MOD), ("faster", faster::MOD)];

/// The pack, and the warnings of its load.
fn load(mods: &[(&str, Export)], choice: &str) -> Result<(Pack, Vec<String>), Problems> {
    let warnings = Arc::new(Mutex::new(Vec::new()));
    let heard = warnings.clone();
    let mut loader = loader().on_progress(move |progress| {
        if let Progress::Warning(text) = progress {
            heard.lock().unwrap().push(text.to_owned());
        }
    });
    for (name, export) in mods {
        loader = loader.native(NativeMod::new(*name, "1.0.0", *export));
    }
    let scratch = Scratch::new();
    let pack =
        loader.load(scratch.write("pack.toml", format!("[pack]\nname = 'p'\n[replacements]\n{choice}")))?;
    let warnings = warnings.lock().unwrap().clone();
    Ok((pack, warnings))
}

fn sum_after_a_step(pack: &Pack) -> i64 {
    let mut game = pack.start(0).unwrap();
    run(&mut game, 1);
    ints(&game, "base.tally.sum")[0]
}

#[test]
fn rivals_cause_a_warning_until_the_pack_chooses() {
    let (unchosen, warnings) = load(&RIVALS, "").unwrap();
    assert_eq!(sum_after_a_step(&unchosen), 100);
    let [warning] = &warnings[..] else { panic!("{warnings:?}") };
    assert!(warning.contains("`faster.grow` runs") && warning.contains("`fast.grow` does not"), "{warning}");

    for (chosen, sum) in [("base", 1), ("fast", 10), ("faster", 100)] {
        let (pack, warnings) = load(&RIVALS, &format!("'base.grow' = '{chosen}'")).unwrap();
        assert_eq!((sum_after_a_step(&pack), warnings), (sum, vec![]));
        assert_ne!(pack.mod_set_hash(), unchosen.mod_set_hash());
    }
}

#[test]
fn replacing_a_replacement_is_no_rivalry() {
    let (pack, warnings) = load(&[RIVALS[0], RIVALS[1], ("fastest", fastest::MOD)], "").unwrap();
    assert_eq!((sum_after_a_step(&pack), warnings), (1000, vec![]));
}

#[test]
fn another_takes_over_from_a_suspended_choice_and_a_save_needs_a_migration_to_change_it() {
    let (pack, _) = load(&RIVALS, "'base.grow' = 'fast'").unwrap();
    let mut game = pack.start(0).unwrap();
    let save = game.snapshot();
    game.step(&[Command::from_host("modstep.suspend").with("mod", "fast")]).unwrap();
    assert_eq!(ints(&game, "base.tally.sum"), [100]);

    let (other, _) = load(&RIVALS, "'base.grow' = 'base'").unwrap();
    assert!(other.resume(&save).err().unwrap().to_string().contains("`base` here and `fast` there"));
    let migration = other.migrate(&save, &MigrateOptions::new()).unwrap();
    assert_eq!(migration.changes, ["base is chosen for the system base.grow"]);
}

#[test]
fn a_modpack_keeps_the_choice() {
    let scratch = Scratch::new();
    let loader = RIVALS
        .iter()
        .fold(loader(), |loader, (name, export)| loader.native(NativeMod::new(*name, "1.0.0", *export)));
    let pack = scratch.write("pack.toml", "[pack]\nname = 'p'\n[replacements]\nbase.grow = 'fast'");
    let modpack = scratch.path("p.modpack");
    modstep_mods::export_pack(&pack, &modpack, &loader.load_options(), &*loader.builder()).unwrap();
    let exported = loader.load(modpack).unwrap();
    assert_eq!(sum_after_a_step(&exported), 10);
    assert_eq!(exported.mod_set_hash(), loader.load(pack).unwrap().mod_set_hash());
}

#[test]
fn a_choice_that_cannot_be_met_is_refused() {
    let refusal = |mods, choice| load(mods, choice).err().unwrap().to_string();
    assert!(refusal(&RIVALS, "'base.grwo' = 'fast'").contains("did you mean `base.grow`"));
    assert!(refusal(&RIVALS, "'fast.grow' = 'fast'").contains("is a replacement itself"));
    let bystander = [RIVALS[0], RIVALS[1], ("other", base::MOD)];
    assert!(refusal(&bystander, "'base.grow' = 'other'").contains("`other` does not replace"));
    load(&RIVALS[..1], "'base.grow' = 'base'").unwrap();
}

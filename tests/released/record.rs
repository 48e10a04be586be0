//! Makes the folder of a new release.

use std::fs;

use modstep::{NativeMod, Recorder};
use modstep_game::internal::PackInternals;
use serde_json::json;

use super::{SEED, STEPS, commands_at, digests, game_loader, play};
use crate::support::{Ran, Scratch, repository};

/// `everything` as it was before its migration.
mod older {
    use modstep_sdk::prelude::*;

    #[table]
    struct Hen {
        ounces: i64,
    }

    #[system(setup)]
    fn stock(cx: &mut Cx) {
        cx.spawn(Hen { ounces: 40 });
    }

    export!(Hen, stock);
}

pub fn pack_file(mods: &str) -> String {
    format!(
        "[pack]\nname = \"golden\"\nrepositories = [\"repository\"]\n\n[mods]\n{mods}\n\
         [settings.everything]\nhens = 7\ndiet = \"worms\"\n\n[quotas.ground]\nrows = 1000\n\n[faults]\nstrikes = 5\n"
    )
}

#[test]
#[ignore = "run it once for each release, as docs/compatibility.md says"]
fn this_release() {
    let (folder, scratch) = (repository("tests/released").join(env!("CARGO_PKG_VERSION")), Scratch::new());
    fs::create_dir(&folder).expect("a release is recorded once");
    fs::create_dir_all(folder.join("pack/repository")).unwrap();
    fs::write(folder.join("pack/pack.toml"), pack_file("everything = \"1\"\n")).unwrap();
    for line in [
        "build ../../guests/ground -o pack/repository/ground-1.0.0.mod",
        "build ../../guests/everything -o pack/repository/everything-1.0.0.mod",
        "repo index pack/repository",
        "pack lock --pack pack",
        "pack export pack -o golden.modpack",
        "pack install golden.modpack --into installation",
    ] {
        Ran::of(scratch.command().current_dir(&folder).args(line.split(' '))).succeeds();
    }

    let pack = game_loader().load(folder.join("golden.modpack")).unwrap();
    let component = pack.mod_set().mods[1].package.component().unwrap();
    let wit = fs::read_to_string(repository("wit/modstep.wit")).unwrap();
    for (function, _) in
        wit.lines().filter_map(|line| line.trim().trim_start_matches("export ").split_once(": func("))
    {
        let name = [&[function.len() as u8], function.as_bytes()].concat();
        assert!(component.windows(name.len()).any(|bytes| bytes == name), "`{function}` is not used");
    }

    let mut game = pack.start(SEED).unwrap();
    let first = play(&mut game, STEPS);
    let mut save = game.snapshot();
    save.attach("note", "kept");
    save.write(folder.join("golden.save")).unwrap();
    let second = play(&mut game, 2 * STEPS);

    let mut recorder = Recorder::create_from_seed(folder.join("golden.replay"), &pack, SEED).unwrap();
    let mut game = pack.start(SEED).unwrap();
    for commands in (0..2 * STEPS).map(commands_at) {
        game.step(&commands).unwrap();
        recorder.step(&commands, Some(game.fingerprint())).unwrap();
    }
    recorder.finish().unwrap();

    let native = game_loader().native(NativeMod::new("everything", "0.9.0", older::MOD));
    let older = native
        .load(scratch.write("pack.toml", "[pack]\nname = \"older\""))
        .unwrap()
        .start(SEED)
        .unwrap()
        .snapshot();
    older.write(folder.join("older.save")).unwrap();
    let migrated = pack.migrate(&older, &Default::default()).unwrap();
    assert!(migrated.systems.contains(&"everything.weigh".into()));

    let expected = json!({
        "metering": modstep_core::METERING_VERSION,
        "mod_set": pack.mod_set_hash(),
        "digests": digests(&pack),
        "first": first,
        "second": second,
        "migrated": migrated.snapshot.fingerprint(),
        "server": crate::server::record_state(&folder),
    });
    fs::write(folder.join("expected.json"), format!("{expected:#}\n")).unwrap();
}

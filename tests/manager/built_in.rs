//! A built-in mod has settings, data, translations, assets and migrations like any other.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use modstep::manager::{Manager, MismatchKind, ModSet};
use modstep::session::{Key, Lobby, Participant, Rules};
use modstep::{MigrateOptions, NativeMod, ProblemKind};

use super::{
    GRAINS, MANIFEST, append, bare_loader, base, first_harvest, loader, mill, publish_harvest, stock,
};
use crate::process::PATIENCE;
use crate::support::Scratch;

const HARVEST: &str = "[mods]\nharvest = { path = 'repo/harvest-1.0.0.mod' }\n";

/// The next version of the built-in mod counts its stock in pounds.
mod mill_in_pounds {
    use modstep::sdk::prelude::*;

    #[prototype]
    pub struct Grain {
        sacks: i64,
        sack_pounds: i64,
    }

    #[table]
    pub struct Store {
        grain: Ref<Grain>,
        stock: i64,
    }

    #[system(Store, migration = "2.0.0")]
    fn weigh(stock: &mut i64, #[via(grain)] sack_pounds: i64, #[setting] wheels: i64) {
        *stock = *stock * sack_pounds + wheels;
    }

    export!(weigh);
}

fn write_pack(scratch: &Scratch, name: &str, rest: &str) -> PathBuf {
    scratch.write(&format!("{name}.toml"), format!("[pack]\nname = '{name}'\n{rest}"))
}

#[test]
fn its_manifest_and_data_are_in_the_hash_and_its_translations_and_assets_are_not() {
    let scratch = Scratch::new();
    let path = write_pack(&scratch, "plain", "");
    let load = |native| bare_loader(&scratch).native(native).load(&path).unwrap();
    let plain = load(base());

    let dressed =
        load(base().file("locale/de.toml", "mill.grain.rye = 'Roggen'").file("assets/wheel.png", [0, 255]));
    assert_eq!(dressed.mod_set_hash(), plain.mod_set_hash());
    assert_eq!(dressed.locale("de").unwrap().text("mill.grain.rye"), "Roggen");
    assert_eq!(dressed.asset("mill", "wheel.png"), Some(&[0, 255][..]));
    let from_windows = NativeMod::from_manifest(MANIFEST.replace('\n', "\r\n"), mill::MOD);
    assert_eq!(
        load(from_windows.file("data/grains.toml", GRAINS.replace('\n', "\r\n"))).mod_set_hash(),
        plain.mod_set_hash()
    );

    let richer = load(base().file("data/grains.toml", GRAINS.replace("10", "11")));
    assert_eq!([first_harvest(&plain), first_harvest(&richer)], [20, 22]);
    assert_ne!(richer.mod_set_hash(), plain.mod_set_hash());
    let differences = ModSet::from(&plain).diff(&ModSet::from(&richer)).differences;
    assert_eq!(differences.iter().map(|one| one.kind).collect::<Vec<_>>(), [MismatchKind::Content]);
    assert_eq!(differences[0].files, ["data/grains.toml"]);
    assert_eq!(differences[0].fix, "use the same release of the game");
}

#[test]
fn a_mod_with_the_same_files_and_no_code_has_another_hash() {
    let scratch = Scratch::new();
    scratch.write("mill/mod.toml", MANIFEST);
    scratch.write("mill/data/grains.toml", GRAINS);
    let copy = write_pack(&scratch, "copy", "[mods]\nmill = { path = 'mill' }");
    let copy = Manager::new(bare_loader(&scratch)).summary(copy).unwrap();
    let built_in = Manager::new(loader(&scratch)).summary(write_pack(&scratch, "plain", "")).unwrap();
    assert_ne!(copy.hash, built_in.hash);
}

#[test]
fn one_without_files_has_the_digest_that_it_had_in_the_first_release() {
    let scratch = Scratch::new();
    let manager = Manager::new(bare_loader(&scratch).native(NativeMod::new("mill", "1.0.0", mill::MOD)));
    let summary = manager.summary(write_pack(&scratch, "plain", "")).unwrap();
    assert_eq!(summary.mods[0].digest, "6ea88d5317cbdaf3c3cf17828f4d1a5863310acd9d841da95fe70afa947a4010");
}

#[test]
fn packs_and_callers_set_its_settings_and_mods_patch_its_data() {
    let scratch = Scratch::new();
    publish_harvest(&scratch, "1.0.0", 15);
    let plain = write_pack(&scratch, "plain", HARVEST);
    let tuned = write_pack(&scratch, "tuned", &format!("{HARVEST}[settings.mill]\nwheels = 5"));
    let by_default = loader(&scratch).load(&plain).unwrap();
    let by_pack = loader(&scratch).load(&tuned).unwrap();
    let by_caller = loader(&scratch).setting("mill.wheels", 5).load(&plain).unwrap();
    assert_eq!([&by_default, &by_pack, &by_caller].map(first_harvest), [30, 75, 75]);
    assert_ne!(by_pack.mod_set_hash(), by_default.mod_set_hash());
    assert_eq!(by_pack.mod_set_hash(), by_caller.mod_set_hash());
    let refused = loader(&scratch).setting("mill.wheels", 10).load(&plain).err().unwrap();
    assert!(refused.to_string().contains("above the maximum"), "{refused}");
}

#[test]
fn mistakes_in_its_files_are_reported_with_their_place() {
    let scratch = Scratch::new();
    let path = write_pack(&scratch, "plain", "[native]\nmill = '1.0.0'");
    let edited = |old, new| {
        NativeMod::from_manifest(MANIFEST.replace(old, new), mill::MOD).file("data/grains.toml", GRAINS)
    };
    let cases = [
        (edited("max", "mux"), "mod.toml:8: unknown key `mux`"),
        (edited("[mod]", "[mod]\nclient = true"), "client mod"),
        (
            edited("[mod]", "[dependencies]\nbarn = '1'\n[mod]"),
            "mod.toml:2: the built-in mod `mill` depends on `barn`",
        ),
        (base().file("Data/more.toml", ""), "no use for `Data/more.toml`"),
        (base().file("mod.wasm", ""), "no use for `mod.wasm`"),
        (
            base().file("data/more.toml", "\n[mill.grain.rye]"),
            "(the game)/mill/data/more.toml:2: `mill.grain.rye` is already",
        ),
    ];
    for (native, expected) in cases {
        let problems = bare_loader(&scratch).native(native).load(&path).err().expect(expected);
        let line = problems.iter().next().unwrap().to_string().replace('\\', "/");
        assert!(problems.len() == 1 && line.contains(expected), "{problems}");
        assert_eq!(problems.kind(), ProblemKind::InvalidInput);
    }
}

#[test]
fn its_migration_runs_once_when_its_version_rises() {
    let scratch = Scratch::new();
    publish_harvest(&scratch, "1.0.0", 15);
    let path = write_pack(&scratch, "plain", HARVEST);
    let mut game = loader(&scratch).load(&path).unwrap().start(1).unwrap();
    game.step(&[]).unwrap();
    let save = game.snapshot();
    let release = |version| {
        let native = NativeMod::from_manifest(MANIFEST.replace("1.0.0", version), mill_in_pounds::MOD);
        let native = native.file("data/grains.toml", format!("{GRAINS}sack_pounds = 100"));
        bare_loader(&scratch).native(native).load(&path).unwrap()
    };

    let second = release("2.0.0");
    assert!(second.resume(&save).err().unwrap().has(ProblemKind::ModSetMismatch));
    let migration = second.migrate(&save, &MigrateOptions::new()).unwrap();
    assert_eq!(migration.systems, ["mill.weigh"]);
    assert_eq!(stock(&second.resume(&migration.snapshot).unwrap()), 30 * 100 + 2);

    let third = release("2.1.0");
    let again = third.migrate(&migration.snapshot, &MigrateOptions::new()).unwrap();
    assert_eq!(again.systems, [""; 0]);
    assert_eq!(stock(&third.resume(&again.snapshot).unwrap()), 30 * 100 + 2);
}

#[test]
fn a_guest_takes_the_hosts_setting_and_patch_from_the_lobby() {
    let scratch = Scratch::new();
    publish_harvest(&scratch, "1.0.0", 15);
    let hosted = write_pack(&scratch, "hosted", &format!("{HARVEST}[settings.mill]\nwheels = 5"));
    let hosted = loader(&scratch).load(hosted).unwrap();
    let own_path = write_pack(&scratch, "own", "repositories = ['repo']");
    let own = loader(&scratch).load(&own_path).unwrap();
    let mut rules = Rules::new(&hosted);
    rules.start_players = Some(2);
    let host = Participant::new(Key::generate().unwrap(), "host").listen("127.0.0.1:0".parse().unwrap());
    let mut session = host.share_mods(true).host(hosted.start(1).unwrap(), &rules).unwrap();
    let address = session.address().unwrap();

    let guest = std::thread::spawn(move || {
        let lobby = Lobby::ask(address).unwrap();
        (lobby.sync(&own, None).unwrap(), lobby)
    });
    let start = Instant::now();
    while !guest.is_finished() {
        assert!(start.elapsed() < PATIENCE);
        session.poll(Duration::from_millis(5));
    }
    let (synced, lobby) = guest.join().unwrap();
    assert_eq!(synced.mod_set_hash(), hosted.mod_set_hash());
    assert_eq!(first_harvest(&synced), 75);

    // The manager makes the same change to the pack's files, with mods from the pack's own repository.
    Manager::new(loader(&scratch)).sync(&own_path, &ModSet::from(&lobby)).unwrap();
    lobby.compare(&loader(&scratch).load(&own_path).unwrap()).unwrap();
}

#[test]
fn the_command_without_the_game_exports_its_settings_and_warns_of_the_hash() {
    let scratch = Scratch::new();
    publish_harvest(&scratch, "1.0.0", 15);
    let path = write_pack(&scratch, "pack", &format!("{HARVEST}[native]\nmill = '1.0.0'\n"));
    let manager = Manager::new(loader(&scratch));
    manager.lock(&path).unwrap();
    let warned = scratch.modstep(["hash", "."]).succeeds().stderr;
    assert!(warned.contains("another hash") && !warned.contains("out of date"), "{warned}");
    scratch.modstep(["hash", ".", "--set", "mill.wheels=5"]).refuses(&["only that game knows its settings"]);

    append(&path, "[settings.mill]\nwheels = 5\n");
    scratch.modstep(["pack", "lock"]).succeeds();
    scratch.modstep(["pack", "sync"]).succeeds();
    let warned = scratch.modstep(["pack", "export", ".", "-o", "out.modpack"]).succeeds().stderr;
    assert!(warned.contains("`[settings.mill]` is neither checked nor hashed"), "{warned}");
    assert_eq!(first_harvest(&loader(&scratch).load(scratch.path("out.modpack")).unwrap()), 75);
}

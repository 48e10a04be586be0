//! Writes the seeds that are made rather than kept: `modstep-fuzz CORPUS`.

use std::path::{Path, PathBuf};

use modstep_core::Value;
use modstep_fuzz::sealing::{unpack_save_frame, unseal};
use modstep_mods::Package;
use modstep_sim::Command;
use modstep_sim::replay::{Start, Writer};
use modstep_sim::save::{self, Save};

fn main() {
    // Code that is compiled for coverage links only beside libFuzzer.
    use libfuzzer_sys as _;
    let corpus = PathBuf::from(std::env::args_os().nth(1).expect("name the folder of the corpus"));
    let seed = |target: &str, name: &str, bytes: &[u8]| {
        std::fs::create_dir_all(corpus.join(target)).unwrap();
        std::fs::write(corpus.join(target).join(name), bytes).unwrap();
    };
    let (save, replay) = (save(), replay());
    seed("save", "sealed", &save);
    seed("save", "plain", &unseal(&save, unpack_save_frame));
    seed("replay", "sealed", &replay);
    seed("replay", "plain", &unseal(&replay, |_, content| content.to_vec()));
    let files = [
        ("mod.toml", "[mod]\nname = \"farm\"\nversion = \"1.0.0\"\n"),
        ("data/a.toml", "[farm.crop.oats]\n"),
    ];
    let package =
        Package::from_files(Path::new("farm"), files.map(|(path, text)| (path.into(), text.into())).into());
    seed("archive", "farm", &package.unwrap().to_archive().unwrap());
    seed("data", "farm", b"[farm.crop.oats]\nprice = 1.5\n\n[farm.crop.rye]\n");
    seed(
        "commands",
        "sow",
        br#"{"seat":0,"command":"farm.sow","args":{"crop":"rye","rates":[0.5,"2"],"note":"a"}}"#,
    );
    seed(
        "commands",
        "orders",
        br#"{"seat":0,"command":"farm.sow","args":{"orders":["wait",{"say":"hi"}],"span":[1,2]}}"#,
    );
    seed(
        "manifest",
        "text",
        b"[mod]\nname = 'farm'\nversion = '1.0.0'\n[settings.motto]\ntype = 'text'\ndefault = 'a'\nmax = 9\n",
    );
    seed("commands", "set", br#"{"command":"modstep.suspend","args":{"mod":"farm"}}"#);
    let herds = Package::read(&corpus.join("archive/herds.mod")).expect(".ci/fuzz builds this");
    seed("component", "herds", herds.component().unwrap());
    seed("fx", "number", b"-2147483647.062_5e-1");
}

fn save() -> Vec<u8> {
    let (_, mut world) = modstep_fuzz::farm();
    let fields = world.find("farm.field").unwrap();
    let fields = &mut world[fields];
    let ids = [(); 4].map(|()| fields.spawn(1));
    fields.settle();
    fields.set(0, 0, &[1 << 32 | 1]);
    fields.set(2, 1, &[1, i64::from(b'a'), 0]);
    fields.set(3, 0, &[1]);
    fields.set(4, 3, &[2, ids[0], ids[2]]);
    fields.set(5, 0, &[2, 2, 0x6968, 0]);
    fields.set(6, 3, &[1, 2, ids[1], 0]);
    fields.set(7, 1, &[0, 0, 1, 5]);
    fields.sleep(0, Some(9), 0);
    fields.sleep(1, None, 0);
    fields.despawn(2);
    fields.settle();
    let soil = world.find("farm.soil").unwrap();
    for x in [1, 0] {
        let page = world[soil].add_block(modstep_world::Block { x, y: 2 }, 0);
        world[soil].set(1, (page * modstep_world::PAGE_ROWS) as u32, &[ids[0]]);
    }
    let leases = world.find("farm.lease").unwrap();
    for (slot, field) in (0..).zip(ids) {
        world[leases].spawn(1);
        world[leases].set(0, slot, &[field]);
    }
    world[leases].settle();
    let (mut bytes, attachments) = (Vec::new(), [("note".to_owned(), b"hello"[..].into())].into());
    let save = Save { about: (), fingerprint: world.fingerprint(), world: &world.image(), attachments };
    save::write(&save, 1, &mut bytes).unwrap();
    bytes
}

fn replay() -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::open(
        &mut bytes,
        &Start { save: b"save".into(), needs_setup: true, has_unmetered_mods: false },
    )
    .unwrap();
    let command =
        Command::new(1, "farm.sow").with("crop", "rye").with("rates", vec![Value::from(2), true.into()]);
    writer.step(&[command], Some(7)).unwrap();
    writer.attach("note", b"hello").unwrap();
    writer.step(&[], None).unwrap();
    writer.end().unwrap();
    bytes
}

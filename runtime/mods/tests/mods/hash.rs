//! What the mod-set hash ignores, and what it does not.

use std::time::{Duration, SystemTime};

use modstep_core::Quota;
use modstep_mods::{Digest, Identity, ModSet, NoBuilder, Package, load_pack};
use proptest::prelude::*;

use crate::support::{Scratch, manifest, seeded};

/// What matters about one mod.
#[derive(Clone, Debug)]
struct Substance {
    minor_version: u8,
    code: Vec<u8>,
    cost: u16,
    /// Its setting, in hundredths. The default is 50.
    rate: u8,
    quota: Option<(usize, u16)>,
}

/// How the same pack may be written.
#[derive(Clone, Debug, Default)]
struct Form {
    listed_from: usize,
    folder: String,
    name: String,
    is_archived: bool,
    is_windows: bool,
    has_strays: bool,
    has_client: bool,
    spells_defaults: bool,
    spelling: u8,
    translation: String,
    modified_seconds: u32,
}

fn substances() -> impl Strategy<Value = Vec<Substance>> {
    let quota = proptest::option::of((0..Quota::ALL.len(), 0..1_000u16));
    let parts = (
        0..100u8,
        proptest::collection::vec(any::<u8>(), 1..40),
        0..1_000u16,
        prop_oneof![Just(50), 0..99u8],
        quota,
    );
    let one = parts.prop_map(|(minor_version, code, cost, rate, quota)| Substance {
        minor_version,
        code,
        cost,
        rate,
        quota,
    });
    proptest::collection::vec(one, 2..5)
}

prop_compose! {
    fn forms()(listed_from in 0..5usize, words in ["[a-zé ]{0,8}x", "[a-z]{1,8}", "[a-z]{0,8}"],
               flags in any::<[bool; 5]>(), spelling in 0..3u8, modified_seconds in any::<u32>()) -> Form {
        let [folder, name, translation] = words;
        let [is_archived, is_windows, has_strays, has_client, spells_defaults] = flags;
        Form { listed_from, folder, name, is_archived, is_windows, has_strays, has_client, spells_defaults,
               spelling, translation, modified_seconds }
    }
}

fn load(mods: &[Substance], form: &Form, rules: &str) -> ModSet {
    let scratch = Scratch::new();
    let write = |path: &str, text: &str| {
        let path = format!("at{}/{path}", form.folder);
        let text =
            if form.is_windows { format!("\u{feff}{}", text.replace('\n', "\r\n")) } else { text.into() };
        let file = std::fs::File::options().write(true).open(scratch.write(&path, text).path(&path)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(form.modified_seconds.into()))
            .unwrap();
    };
    let root = scratch.path(&format!("at{}", form.folder));
    let mut listed = Vec::new();
    let mut tables = String::new();
    for (number, one) in mods.iter().enumerate() {
        let name = format!("m{number}");
        let setting = "[settings.rate]\ntype = \"fixed\"\ndefault = 0.5";
        write(&format!("{name}/mod.toml"), &manifest(&format!("{name} 1.{}.0", one.minor_version), setting));
        write(
            &format!("{name}/data/items.toml"),
            &format!("[{name}.item.x]\ncost = {}\nnote = '''\na\nb'''", one.cost),
        );
        write(&format!("{name}/locale/en.toml"), &format!("key = \"{}\"", form.translation));
        std::fs::write(root.join(&name).join("mod.wasm"), &one.code).unwrap();
        for stray in
            ["README.md", "mod.names", "assets/a.png", "data/.#a.toml", "data/a.toml~", "target/data/a.toml"]
        {
            form.has_strays.then(|| write(&format!("{name}/{stray}"), &form.name));
        }
        let path = if form.is_archived { format!("{name}.mod") } else { name.clone() };
        if form.is_archived {
            std::fs::write(root.join(&path), Package::read(&root.join(&name)).unwrap().to_archive().unwrap())
                .unwrap();
        }
        listed.push(format!("{name} = {{ path = \"{path}\" }}\n"));
        let rate =
            [format!("0.{:02}", one.rate), format!("+0.{:02}0_0", one.rate), format!("{}e-2", one.rate)];
        if one.rate != 50 || form.spells_defaults {
            tables += &format!("[settings.{name}]\nrate = {}\n", rate[usize::from(form.spelling)]);
        }
        if let Some((quota, amount)) = one.quota {
            tables += &format!("[quotas.{name}]\n{} = {amount}\n", Quota::ALL[quota].bounds().key);
        }
    }
    if form.has_client {
        write("hud/mod.toml", &manifest("hud", "client = true\n[dependencies]\nm1 = \"1\""));
        listed.push("hud = { path = \"hud\" }\n".into());
    }
    if form.spells_defaults {
        tables +=
            &format!("[quotas]\nrows = {}\n[faults]\naction = \"suspend\"\n", Quota::Rows.bounds().default);
    }
    listed.rotate_left(form.listed_from % mods.len());
    let pace = format!("steps_per_second = {}", form.listed_from + 1);
    write(
        "pack.toml",
        &format!("[pack]\nname = \"{}\"\n{pace}\n{rules}\n[mods]\n{}{tables}", form.name, listed.concat()),
    );
    load_pack(&root, &scratch.options(), &NoBuilder).unwrap()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_hash_ignores_form(mods in substances(), form in forms()) {
        prop_assert_eq!(load(&mods, &form, "").hash(), load(&mods, &Form::default(), "").hash());
    }

    #[test]
    fn the_hash_follows_every_change_of_substance(mods in substances(), place: prop::sample::Index, bit in 0..8) {
        let changes: [&dyn Fn(&mut Substance); 7] = [
            &|_| {},
            &|one| *place.get_mut(&mut one.code) ^= 1u8 << bit,
            &|one| one.code.extend(b"\r"),
            &|one| one.cost += 1,
            &|one| one.minor_version += 1,
            &|one| one.rate += 1,
            &|one| one.quota = Some((place.index(Quota::ALL.len()), 1_000)),
        ];
        let changed = changes.map(|change| {
            let mut mods = mods.clone();
            change(place.get_mut(&mut mods));
            load(&mods, &Form::default(), "").hash()
        });
        let rules = ["order = [\"m1\", \"m0\"]", "[faults]\nstrikes = 6", "[faults]\nwindow_steps = 6", "[faults]\naction = \"pause\""];
        let ruled = rules.map(|rules| load(&mods, &Form::default(), rules).hash());
        let fewer = load(&mods[1..], &Form::default(), "").hash();
        let distinct: std::collections::BTreeSet<_> = changed.iter().chain(&ruled).chain([&fewer]).collect();
        prop_assert_eq!(distinct.len(), changed.len() + ruled.len() + 1);
    }
}

#[test]
fn only_startup_settings_are_in_the_hash() {
    for (scope, is_hashed) in [("startup", true), ("runtime", false), ("seat", false)] {
        let setting = format!("[settings.on]\ntype = \"bool\"\ndefault = false\nscope = \"{scope}\"");
        let hash = |pack| Scratch::with_mods(&[("a", &setting)], pack).load().unwrap().hash();
        assert_eq!(hash("") != hash("[settings.a]\non = true"), is_hashed, "{scope}");
    }
}

/// The code blocks in the section of the specification that holds its test vector.
#[test]
fn the_documented_test_vector_holds() {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/formats/packs.md");
    let page = std::fs::read_to_string(page).unwrap().replace('\r', "");
    let blocks = page.split_once("### Test vector").unwrap().1.split("```").skip(1).step_by(2);
    let blocks: Vec<_> = blocks.map(|block| block.split_once('\n').unwrap().1).collect();
    let [mod_toml, data, identity, hash] = blocks[..] else { panic!("{blocks:?}") };

    let documented: Identity = serde_json::from_str(identity).unwrap();
    assert_eq!(documented.hash(), hash.trim().parse::<Digest>().unwrap());
    let scratch = Scratch::with_mods(&[("plague", "")], "");
    let set =
        scratch.write("plague/mod.toml", mod_toml).write("plague/data/strains.toml", data).load().unwrap();
    // The vector keeps its own quotas, so that it outlives changes of their defaults.
    let ours = &set.identity().mods[0];
    let theirs = &documented.mods[0];
    assert_eq!(
        (&ours.digest, &ours.files, &ours.settings),
        (&theirs.digest, &theirs.files, &theirs.settings)
    );
}

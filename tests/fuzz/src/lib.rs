//! What the fuzz targets share.

pub mod sealing;

use std::path::Path;

use modstep_core::{Quotas, Value};
use modstep_mods::{Identity, LoadOptions, ModSet, NoBuilder, Problems};
use modstep_sim::{Description, Mod, Plan, Program, Prototypes};
use modstep_world::World;

/// The description of the mod `farm`, which uses every type and every kind of table.
pub const FARM: &str = include_str!("../seeds/description/farm.toml");

/// Mods without code. Each may use the other's tables.
pub fn plan(farm: &str, other: Option<&str>) -> Option<Plan> {
    let mods = [("farm", farm)].into_iter().chain(other.map(|text| ("other", text))).map(|(name, text)| {
        Some(Mod {
            name: name.into(),
            version: semver::Version::new(2, 0, 0),
            client: false,
            dependencies: vec!["farm".into(), "other".into()],
            quotas: Quotas::default(),
            settings: Vec::new(),
            description: Description::parse(text, name).ok()?,
            code: None,
        })
    });
    Some(Plan::new(mods.collect::<Option<_>>()?))
}

/// `farm` linked, and its blank world.
pub fn farm() -> (Program, World) {
    let program = Program::link(&plan(FARM, None).unwrap()).unwrap();
    let rows = ["oats", "rye"].map(|name| (name.to_owned(), Value::Record(Vec::new())));
    let world =
        program.blank_world(0, &[Prototypes { table: "farm.crop".into(), rows: rows.into() }]).unwrap();
    (program, world)
}

/// The value, if there is one. Problems must render, whatever they point at.
pub fn rendered<T>(result: Result<T, Problems>) -> Option<T> {
    result.inspect_err(|problems| _ = problems.render(true)).ok()
}

/// Loads a pack of the mod `farm`, in which `file` has this content.
pub fn load_with(file: &str, content: &[u8]) -> Option<ModSet> {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, content: &[u8]| {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap_or(Path::new("."))).unwrap();
        std::fs::write(path, content).unwrap();
    };
    write("pack.toml", b"[pack]\nname = \"p\"\n[mods]\nfarm = { path = \"farm\" }\n");
    write(
        "farm/mod.toml",
        b"[mod]\nname = \"farm\"\nversion = \"2.0.0\"\n[settings.rain]\ntype = \"int\"\ndefault = 1\n",
    );
    write(file, content);
    let options = LoadOptions { cache: Some(folder.path().join("cache")), ..LoadOptions::default() };
    let set = rendered(modstep_mods::load_pack(folder.path(), &options, &NoBuilder))?;
    let identity: Identity = serde_json::from_str(&serde_json::to_string(&set.identity()).unwrap()).unwrap();
    assert_eq!(identity.hash(), set.hash());
    Some(set)
}

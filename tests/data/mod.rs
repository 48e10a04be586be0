//! The data stage: patches, data systems, renames and what the tools say of them.

mod example;
mod patches;
mod renames;
mod systems;

use std::sync::{Arc, Mutex};

use modstep::sdk::Export;
use modstep::{Loader, NativeMod, Pack, Problems, Progress};

use crate::support::{Scratch, loader};

pub mod base {
    use modstep_sdk::prelude::*;

    #[prototype]
    pub struct Item {
        #[default(fx!(1))]
        pub weight: Fx,
    }

    #[derive(Clone, Copy, Debug, PartialEq, Value)]
    pub struct Stack {
        pub item: Ref<Item>,
        pub count: i64,
    }

    #[derive(Clone, Copy, Debug, PartialEq, Value)]
    pub enum Bonus {
        Nothing,
        Gold(i64),
        Fame(i64),
    }

    #[prototype]
    pub struct Recipe {
        pub inputs: Vec<Stack>,
        #[index]
        pub product: Ref<Item>,
        #[default(1)]
        pub count: i64,
        pub steps: i64,
        #[default(Point { x: fx!(1), y: fx!(2) })]
        pub size: Point,
        #[default(Bonus::Nothing)]
        pub bonus: Bonus,
    }

    #[table]
    struct Chest {
        item: Ref<Item>,
        history: Vec<Ref<Item>>,
    }

    #[system(Item, setup)]
    fn stock(id: Ref<Item>, cx: &mut Cx) {
        cx.spawn(Chest { item: id, history: vec![id] });
    }

    export!(Recipe, Chest, stock);
}

const BASE_DATA: &str = r#"
[base.item]
iron = {}
tin = { weight = 0.1 }
gear = {}

[base.recipe.gear]
inputs = [{ item = "iron", count = 2 }]
product = "gear"
steps = 30

[base.recipe.solder]
inputs = [{ item = "tin", count = 5 }, { item = "iron", count = 1 }]
count = 3
steps = 5
bonus = { gold = 10 }

[base.recipe.tin_mine]
product = "tin"
steps = 16
bonus = { fame = 10 }
"#;

const SETTINGS: &str = r#"
[settings.mode]
type = "choice"
choices = ["easy", "hard"]
default = "hard"
[settings.factor]
type = "int"
default = 2
[settings.pace]
type = "int"
scope = "runtime"
default = 1
"#;

/// A pack that is being put together: `base`, and then mods that depend on it, in the order of their names.
struct Mods {
    scratch: Scratch,
    loader: Loader,
    listed: String,
    warnings: Arc<Mutex<Vec<String>>>,
}

fn manifest(name: &str, version: &str, rest: &str) -> String {
    format!("[mod]\nname = '{name}'\nversion = '{version}'\n{rest}")
}

impl Mods {
    fn new() -> Self {
        Self::with_base("1.0.0", BASE_DATA)
    }

    fn with_base(version: &str, data: &str) -> Self {
        let warnings = Arc::new(Mutex::new(Vec::new()));
        let heard = warnings.clone();
        let base = NativeMod::from_manifest(manifest("base", version, SETTINGS), base::MOD);
        let loader =
            loader().threads(1).native(base.file("data/base.toml", data)).on_progress(move |progress| {
                // The warning about memory depends on the computer.
                if let Progress::Warning(text) = progress
                    && !text.contains("memory")
                {
                    heard.lock().unwrap().push(text.to_owned());
                }
            });
        Self { scratch: Scratch::new(), loader, listed: String::new(), warnings }
    }

    /// Adds a mod of one data file. These load after all native mods.
    fn data(mut self, name: &str, text: &str) -> Self {
        self.scratch
            .write(&format!("{name}/mod.toml"), manifest(name, "1.0.0", "[dependencies]\nbase = '*'"));
        self.scratch.write(&format!("{name}/data/{name}.toml"), text);
        self.listed += &format!("{name} = {{ path = '{name}' }}\n");
        self
    }

    fn native(mut self, name: &str, export: Export, data: &str) -> Self {
        let native = NativeMod::from_manifest(manifest(name, "1.0.0", "[dependencies]\nbase = '*'"), export);
        self.loader = self.loader.native(native.file(format!("data/{name}.toml"), data));
        self
    }

    fn write(&self, rest: &str) -> std::path::PathBuf {
        self.scratch.write("pack.toml", format!("[pack]\nname = 'test'\n[mods]\n{}{rest}", self.listed))
    }

    fn load(&self) -> Result<Pack, Problems> {
        self.loader.load(self.write(""))
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.lock().unwrap().clone()
    }

    /// A column of `base`, named `table.column`, as `name=value` for each prototype.
    #[track_caller]
    fn column(&self, column: &str) -> String {
        let (table, column) = column.split_once('.').unwrap();
        let game = self.load().unwrap().start(0).unwrap();
        let rows = game.world().table(&format!("base.{table}")).unwrap().rows();
        let values: Vec<_> = rows.map(|row| format!("{}={}", row.id(), row.get(column).unwrap())).collect();
        values.join(" ").replace('"', "")
    }

    /// The load has one problem, which has all the parts of `expected` between its `|`s.
    #[track_caller]
    fn refuses(&self, expected: &str) {
        let problems = self.load().err().unwrap_or_else(|| panic!("it should be refused with {expected:?}"));
        let text = problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
        assert!(
            problems.len() == 1 && expected.split('|').all(|part| text.contains(part)),
            "{expected:?}:\n{text}"
        );
    }
}

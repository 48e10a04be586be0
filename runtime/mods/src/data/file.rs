//! Reads one mod's data files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use modstep_core::Value;
use semver::Version;

use super::condition::{Condition, NamedTest, Test, flatten, one_or_many, read_number, read_tests};
use super::path::Path;
use super::prototype::{Action, Author};
use super::target::Target;
use crate::document::{self, Content, Entry, Node};
use crate::text::{closest, is_name, quote};
use crate::{Origin, Package, Problem, Problems};

/// The keys that are written with double brackets.
const LISTS: [&str; 4] = ["patch", "prototype", "default", "rename"];
const CONDITIONS: [&str; 2] = ["if", "unless"];

/// What one data file holds, each kind in the order of the file.
#[derive(Default)]
pub(crate) struct DataFile {
    pub(super) condition: Condition,
    pub(super) definitions: Vec<Definition>,
    pub(super) derived: Vec<(Condition, DerivedPrototype)>,
    pub(super) defaults: Vec<(Condition, Defaults)>,
    pub(super) patches: Vec<(Condition, Patch)>,
    pub(super) renames: Vec<(Condition, RenameText)>,
}

/// A prototype under a heading of three names.
pub(super) struct Definition {
    pub target: Target,
    pub fields: Vec<(String, Value, Origin)>,
}

/// A `[[prototype]]`.
pub(super) struct DerivedPrototype {
    pub target: Target,
    /// It is in the same table.
    pub original: Option<Target>,
    pub operations: Vec<Operation>,
}

/// A `[[default]]`.
pub(super) struct Defaults {
    /// Its name is `*`.
    pub target: Target,
    pub operations: Vec<Operation>,
}

pub(super) struct Patch {
    pub targets: Vec<Target>,
    pub exceptions: Vec<Target>,
    /// Its `where`.
    pub filter: Vec<(Path, Test)>,
    pub is_late: bool,
    pub operations: Vec<Operation>,
    pub deletion: Option<Author>,
    /// Its operations whose paths cannot be read. Those are errors only if the patch applies.
    pub bad_paths: Vec<Problem>,
}

/// One entry of a `set`, a `multiply` or the like.
pub(super) struct Operation {
    pub author: Author,
    pub action: Action,
    pub path: Path,
    pub value: Value,
}

/// A `[[rename]]`.
pub(super) struct RenameText {
    /// There are several in a merge.
    pub from: Vec<Target>,
    pub to: Target,
    pub version: Option<Version>,
}

/// A mod's files, by path. `stand_ins` gives the mod that provides each name.
pub(crate) fn read(
    package: &Package,
    stand_ins: &BTreeMap<String, String>,
    problems: &mut Problems,
) -> Vec<DataFile> {
    let manifest = package.manifest();
    let own_names = manifest.provides.keys().chain([&manifest.name]);
    let owners =
        manifest.dependencies().map(|other| &other.name).chain(own_names).map(String::as_str).collect();
    let reader = Reader { by: manifest.name.as_str().into(), version: &manifest.version, owners, stand_ins };
    let mut files = Vec::new();
    for (_, text) in package.texts_under("data/") {
        if let Some(root) = problems.keep(document::parse(text)) {
            files.push(reader.file(&root, problems));
        }
    }
    files
}

struct Reader<'a> {
    by: Arc<str>,
    version: &'a Version,
    /// The mods whose tables it may touch.
    owners: BTreeSet<&'a str>,
    stand_ins: &'a BTreeMap<String, String>,
}

impl Reader<'_> {
    fn file(&self, root: &Node, problems: &mut Problems) -> DataFile {
        // A mod may have the name of one of these keys, and a table under its name holds prototypes.
        let is_of_mod = |key: &str, node: &Node| node.is_table() && self.owners.contains(key);
        let conditions = CONDITIONS.map(|key| root.get(key).filter(|node| !is_of_mod(key, node)));
        let mut file = DataFile { condition: Condition::read(conditions, problems), ..DataFile::default() };
        for entry in root.entries(problems) {
            let key = &*entry.key;
            match &entry.value.content {
                _ if is_of_mod(key, &entry.value) => self.definitions(entry, &mut file.definitions, problems),
                _ if CONDITIONS.contains(&key) => {}
                Content::List(items) if LISTS.contains(&key) => {
                    for item in items {
                        self.item(key, item, &mut file, problems);
                    }
                }
                _ if LISTS.contains(&key) => problems.push(
                    entry
                        .problem(format!("`{key}` is a list"))
                        .with_fix(format!("write `[[{key}]]`, with double brackets")),
                ),
                Content::List(items) if items.first().is_some_and(Node::is_table) => {
                    problems.push_with(|| entry.unknown("list", LISTS));
                }
                _ => self.definitions(entry, &mut file.definitions, problems),
            }
        }
        file
    }

    /// Reads one table with double brackets. It is dropped if it has any problem.
    fn item(&self, key: &str, node: &Node, file: &mut DataFile, problems: &mut Problems) {
        fn keep<T>(list: &mut Vec<(Condition, T)>, condition: Condition, item: Option<T>, is_sound: bool) {
            list.extend(item.filter(|_| is_sound).map(|item| (condition, item)));
        }
        let found_before = problems.len();
        let condition = Condition::read(CONDITIONS.map(|key| node.get(key)), problems);
        match key {
            "patch" => {
                keep(&mut file.patches, condition, self.patch(node, problems), problems.len() == found_before)
            }
            "prototype" => keep(
                &mut file.derived,
                condition,
                self.derived(node, problems),
                problems.len() == found_before,
            ),
            "default" => keep(
                &mut file.defaults,
                condition,
                self.defaults(node, problems),
                problems.len() == found_before,
            ),
            _ => keep(
                &mut file.renames,
                condition,
                self.rename(node, problems),
                problems.len() == found_before,
            ),
        }
    }

    fn may_touch(&self, owner: &str, origin: &Origin, problems: &mut Problems) -> bool {
        let allowed = self.owners.contains(owner);
        if !allowed {
            problems.push_with(|| {
                let fix = match closest(owner, self.owners.iter().copied().chain(LISTS)) {
                    Some(name) => format!("did you mean {}?", quote(name)),
                    None => format!(
                        "add it to `[dependencies]` in mod.toml, or name a table of this mod, as in \
                         `[{}.TABLE.NAME]`",
                        self.by
                    ),
                };
                let message =
                    format!("{} is neither `{}` nor one of its dependencies", quote(owner), self.by);
                Problem::invalid(message).at(origin).with_fix(fix)
            });
        }
        allowed
    }

    fn author(&self, origin: &Origin) -> Author {
        Author { by: self.by.clone(), origin: origin.clone(), system: None }
    }

    fn full_name(&self, [owner, table, name]: [&str; 3], origin: &Origin) -> Target {
        let owner = self.stand_ins.get(owner).map_or(owner, String::as_str);
        Target { table: format!("{owner}.{table}"), name: name.to_owned(), origin: origin.clone() }
    }

    fn definitions(&self, owner: &Entry, definitions: &mut Vec<Definition>, problems: &mut Problems) {
        if !is_heading(owner, problems) || !self.may_touch(&owner.key, &owner.origin, problems) {
            return;
        }
        for table in owner.value.entries(problems) {
            if !is_heading(table, problems) || table.name("table", problems).is_none() {
                continue;
            }
            for prototype in table.value.entries(problems) {
                if !is_heading(prototype, problems) || prototype.name("prototype", problems).is_none() {
                    continue;
                }
                let field =
                    |entry: &Entry| (entry.key.clone(), entry.value.to_value(), entry.value.origin.clone());
                definitions.push(Definition {
                    target: self.full_name([&owner.key, &table.key, &prototype.key], &prototype.origin),
                    fields: prototype.value.entries(problems).iter().map(field).collect(),
                });
            }
        }
    }

    fn patch(&self, node: &Node, problems: &mut Problems) -> Option<Patch> {
        let found_before = problems.len();
        allow_with_operations(node, &["target", "except", "where", "late", "delete"], problems);
        let (operations, bad_paths) = self.operations(node, problems);
        let deletion = node.get("delete").filter(|flag| flag.boolean(problems) == Some(true));
        let changes_nothing = operations.is_empty() && bad_paths.is_empty();
        if deletion.is_some() != changes_nothing && problems.len() == found_before {
            problems.push(node.problem("a patch either changes fields or deletes its target").with_fix(
                "give it `set`, `multiply`, `add`, `remove`, `append` or `append_if_absent`, or else only `delete = true`",
            ));
        }
        let tests = node.get("where").map(|tests| read_tests(tests, problems)).unwrap_or_default();
        let with_path =
            |NamedTest { name, test, origin }| Some((problems.keep(Path::parse(&name, &origin))?, test));
        let filter = tests.into_iter().filter_map(with_path).collect();
        let is_late = node.get("late").and_then(|flag| flag.boolean(problems)).unwrap_or(false);
        let exceptions =
            node.get("except").map(|names| self.targets(names, true, problems)).unwrap_or_default();
        let targets =
            self.targets(node.require("target", "target = \"MOD.TABLE.NAME\"", problems)?, true, problems);
        let deletion = deletion.map(|flag| self.author(&flag.origin));
        Some(Patch { targets, exceptions, filter, is_late, operations, deletion, bad_paths })
    }

    fn derived(&self, node: &Node, problems: &mut Problems) -> Option<DerivedPrototype> {
        allow_with_operations(node, &["name", "copy"], problems);
        let (operations, bad_paths) = self.operations(node, problems);
        problems.extend(bad_paths);
        let target =
            self.target(node.require("name", "name = \"MOD.TABLE.NAME\"", problems)?, false, problems)?;
        let original = node.get("copy").and_then(|name| self.sibling(name, &target, problems));
        Some(DerivedPrototype { target, original, operations })
    }

    fn defaults(&self, node: &Node, problems: &mut Problems) -> Option<Defaults> {
        node.allow(&["table", "if", "unless", "set"], problems);
        let entries = node
            .require("set", "set = { FIELD = VALUE }", problems)
            .map_or(&[][..], |set| set.entries(problems));
        let operation = |entry: &Entry| problems.keep(self.operation(Action::Default, &entry.key, entry));
        let operations = entries.iter().filter_map(operation).collect();
        let name = node.require("table", "table = \"MOD.TABLE\"", problems)?;
        let text = name.text(problems)?;
        let Some((owner, table)) =
            text.split_once('.').filter(|(owner, table)| is_name(owner) && is_name(table))
        else {
            let problem = name.problem(format!("{} does not name a table", quote(text)));
            problems.push(problem.with_fix("write \"MOD.TABLE\", such as \"factory.recipe\""));
            return None;
        };
        let target = self.full_name([owner, table, "*"], &name.origin);
        self.may_touch(owner, &name.origin, problems).then_some(Defaults { target, operations })
    }

    fn rename(&self, node: &Node, problems: &mut Problems) -> Option<RenameText> {
        node.allow(&["from", "to", "version", "if", "unless"], problems);
        let from = node.require("from", "from = \"MOD.TABLE.OLD\"", problems);
        let to = self.target(node.require("to", "to = \"MOD.TABLE.NEW\"", problems)?, false, problems)?;
        let from = one_or_many(from?).iter().filter_map(|name| self.sibling(name, &to, problems)).collect();
        let version = node.get("version").and_then(|text| {
            let version = text.version(problems)?;
            if !super::rename::includes(self.version, &version) {
                let problem = text.problem(format!("`{}` is only at version {}", self.by, self.version));
                problems.push(
                    problem.with_fix("give the version that made the rename, or raise the one in mod.toml"),
                );
            }
            Some(version)
        });
        Some(RenameText { from, to, version })
    }

    /// Also gives the problems of paths that cannot be read.
    fn operations(&self, node: &Node, problems: &mut Problems) -> (Vec<Operation>, Vec<Problem>) {
        let mut operations = Vec::new();
        let mut bad_paths = Vec::new();
        for action in Action::OF_PATCHES {
            // In `set`, a table is the new value. Elsewhere it can only be a step of a path.
            for (path, entry) in flatten(node.section(action.word(), problems), &|_| action == Action::Set) {
                if action.is_for_lists() {
                    entry.value.items(problems);
                } else if action.is_arithmetic() {
                    read_number(&entry.value, problems);
                }
                match self.operation(action, &path, entry) {
                    Ok(operation) => operations.push(operation),
                    Err(problem) => bad_paths.push(problem),
                }
            }
        }
        (operations, bad_paths)
    }

    fn operation(&self, action: Action, path: &str, entry: &Entry) -> Result<Operation, Problem> {
        let path = Path::parse(path, &entry.origin)?;
        Ok(Operation {
            author: self.author(&entry.value.origin),
            action,
            path,
            value: entry.value.to_value(),
        })
    }

    fn targets(&self, node: &Node, may_be_patterns: bool, problems: &mut Problems) -> Vec<Target> {
        one_or_many(node).iter().filter_map(|name| self.target(name, may_be_patterns, problems)).collect()
    }

    fn target(&self, node: &Node, may_be_pattern: bool, problems: &mut Problems) -> Option<Target> {
        let text = node.text(problems)?;
        let is_pattern = |name: &str| may_be_pattern && is_name(&name.replace('*', "x"));
        match text.splitn(3, '.').collect::<Vec<_>>()[..] {
            [owner, table, name]
                if is_name(owner) && is_name(table) && (is_name(name) || is_pattern(name)) =>
            {
                let is_allowed = self.may_touch(owner, &node.origin, problems);
                is_allowed.then(|| self.full_name([owner, table, name], &node.origin))
            }
            _ => {
                let wildcards = if may_be_pattern { "; only NAME may have a `*`" } else { "" };
                let fix = format!("write \"MOD.TABLE.NAME\", such as \"factory.recipe.gear\"{wildcards}");
                problems
                    .push(node.problem(format!("{} does not name a prototype", quote(text))).with_fix(fix));
                None
            }
        }
    }

    /// A prototype in the same table as `other`, by its full name or its own.
    fn sibling(&self, node: &Node, other: &Target, problems: &mut Problems) -> Option<Target> {
        let text = node.text(problems)?;
        if is_name(text) {
            return Some(Target {
                table: other.table.clone(),
                name: text.to_owned(),
                origin: node.origin.clone(),
            });
        }
        let target = self.target(node, false, problems)?;
        if target.table != other.table {
            let problem = node.problem(format!("`{target}` and `{other}` are in different tables"));
            problems.push(problem.with_fix("name two prototypes of one table"));
        }
        Some(target)
    }
}

fn allow_with_operations(node: &Node, keys: &[&str], problems: &mut Problems) {
    node.allow(&[keys, &CONDITIONS, &Action::OF_PATCHES.map(Action::word)].concat(), problems);
}

/// Whether `entry` is one of the three parts of a prototype's heading, as it must be.
fn is_heading(entry: &Entry, problems: &mut Problems) -> bool {
    if !entry.value.is_table() {
        let problem = entry.problem(format!("{} is not inside a prototype", quote(&entry.key)));
        problems
            .push(problem.with_fix("put it under a heading of three parts, such as `[factory.recipe.gear]`"));
    }
    entry.value.is_table()
}

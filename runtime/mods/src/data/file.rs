//! Reads the definitions and patches in one mod's data files.

use std::collections::BTreeSet;
use std::fmt;

use modstep_core::Value;

use super::prototype::{Action, Change};
use crate::document::{self, Content, Entry, Node, check_name};
use crate::text::{closest, is_name, quote};
use crate::{Origin, Package, Problem, Problems};

/// A prototype's full name: `owner.table.name`.
pub(crate) struct Target {
    pub owner: String,
    pub table: String,
    pub name: String,
    pub origin: Origin,
}

impl Target {
    pub fn table_name(&self) -> String {
        format!("{}.{}", self.owner, self.table)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.owner, self.table, self.name)
    }
}

pub(crate) struct Definition {
    pub target: Target,
    pub fields: Vec<(String, Change)>,
}

pub(crate) struct Patch {
    pub target: Target,
    /// Mods that must all be present, each with where it is named.
    pub conditions: Vec<(String, Origin)>,
    pub changes: Vec<(String, Change)>,
    pub delete: Option<Change>,
}

/// A mod's definitions and patches, by file path and then place in the file.
pub(crate) fn read(package: &Package, problems: &mut Problems) -> (Vec<Definition>, Vec<Patch>) {
    let manifest = package.manifest();
    let own_names = manifest.provides.keys().chain([&manifest.name]);
    let owners =
        manifest.dependencies().map(|other| &other.name).chain(own_names).map(String::as_str).collect();
    let reader = Reader { by: &manifest.name, owners };
    let mut definitions = Vec::new();
    let mut patches = Vec::new();
    for (_, file) in package.texts_under("data/") {
        let Some(root) = problems.keep(document::parse(file)) else { continue };
        for entry in root.entries(problems) {
            match (&*entry.key, &entry.value.content) {
                ("patch", Content::List(items)) => {
                    patches.extend(items.iter().filter_map(|patch| reader.patch(patch, problems)));
                }
                ("patch", _) => problems.push(
                    entry.problem("`patch` is a list").with_fix("write `[[patch]]`, with double brackets"),
                ),
                _ => reader.definitions(entry, &mut definitions, problems),
            }
        }
    }
    (definitions, patches)
}

struct Reader<'a> {
    by: &'a str,
    /// The mods whose tables it may touch.
    owners: BTreeSet<&'a str>,
}

impl Reader<'_> {
    fn may_touch(&self, owner: &str, origin: &Origin, problems: &mut Problems) -> bool {
        let allowed = self.owners.contains(owner);
        if !allowed {
            problems.push_with(|| {
                let fix = match closest(owner, self.owners.iter().copied().chain(["patch"])) {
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

    fn change(&self, action: Action, entry: &Entry) -> (String, Change) {
        let value = entry.value.to_value();
        let origin = entry.value.origin.clone();
        (entry.key.clone(), Change { by: self.by.into(), action, value, origin })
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
                let [owner, table, name] = [owner, table, prototype].map(|entry| entry.key.clone());
                let fields = prototype.value.entries(problems).iter();
                definitions.push(Definition {
                    target: Target { owner, table, name, origin: prototype.origin.clone() },
                    fields: fields.map(|field| self.change(Action::Define, field)).collect(),
                });
            }
        }
    }

    fn patch(&self, patch: &Node, problems: &mut Problems) -> Option<Patch> {
        let found_before = problems.len();
        patch.allow(&["target", "if", "set", "append", "remove", "delete"], problems);
        let conditions = match patch.get("if") {
            Some(Node { content: Content::List(names), .. }) => names,
            Some(name) => std::slice::from_ref(name),
            None => &[],
        };
        let condition = |node: &Node| {
            let name = check_name(node.text(problems)?, "mod").map_err(|problem| problem.at(&node.origin));
            problems.keep(name).map(|name| (name.to_owned(), node.origin.clone()))
        };
        let conditions = conditions.iter().filter_map(condition).collect();

        let mut changes = Vec::new();
        for action in [Action::Set, Action::Remove, Action::Append] {
            for field in patch.section(action.word(), problems) {
                if action != Action::Set {
                    field.value.items(problems);
                }
                changes.push(self.change(action, field));
            }
        }
        let delete =
            patch.get("delete").filter(|node| node.boolean(problems) == Some(true)).map(|node| Change {
                by: self.by.into(),
                action: Action::Delete,
                value: Value::None,
                origin: node.origin.clone(),
            });
        if delete.is_some() != changes.is_empty() && problems.len() == found_before {
            let problem = patch.problem("a patch either changes fields or deletes its target");
            problems
                .push(problem.with_fix("give it `set`, `append` or `remove`, or else only `delete = true`"));
        }
        let target =
            self.target(patch.require("target", "target = \"MOD.TABLE.NAME\"", problems)?, problems)?;
        (problems.len() == found_before).then_some(Patch { target, conditions, changes, delete })
    }

    fn target(&self, node: &Node, problems: &mut Problems) -> Option<Target> {
        let text = node.text(problems)?;
        let parts: Vec<_> = text.splitn(3, '.').filter(|part| is_name(part)).map(str::to_owned).collect();
        let Ok([owner, table, name]) = <[String; 3]>::try_from(parts) else {
            let problem = node.problem(format!("{} does not name a prototype", quote(text)));
            problems.push(problem.with_fix("write \"MOD.TABLE.NAME\", such as \"factory.recipe.gear\""));
            return None;
        };
        let origin = node.origin.clone();
        self.may_touch(&owner, &origin, problems).then_some(Target { owner, table, name, origin })
    }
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

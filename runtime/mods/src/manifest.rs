//! `mod.toml`.

use std::collections::BTreeMap;

use modstep_core::Quota;
use semver::Version;

use crate::document::{self, Entry, Node, check_name};
use crate::text::quote;
use crate::{Origin, Presentation, Problem, ProblemKind, Problems, Requirement, Setting};

/// The version of the interface that this engine offers to mods.
pub const API_VERSION: Version = Version::new(1, 1, 0);

/// Whether this engine runs a mod that asks for this. Versions only add, so it offers the earlier ones too.
fn offers_api(wanted: &Requirement) -> bool {
    (0..=API_VERSION.minor).any(|minor| wanted.matches(&Version::new(API_VERSION.major, minor, 0)))
}

/// `modstep` names the built-in tables, and `patch` is a key of data files.
const RESERVED_NAMES: [&str; 2] = ["modstep", "patch"];
const PROVIDED_MAX: usize = 16;
const SETTINGS_MAX: usize = 1_024;

/// What a mod says about itself.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// Unique in a set, whatever the letter case.
    pub name: String,
    /// Its version.
    pub version: Version,
    /// Whether it only draws, and so stays outside the simulation and its hash.
    pub client: bool,
    /// A line about it.
    pub description: Option<String>,
    /// Its title, home page and tags.
    pub presentation: Presentation,
    /// The mods that it stands in for, each with the version that it counts as.
    pub provides: BTreeMap<String, Version>,
    /// Who made it.
    pub authors: Vec<String>,
    /// Its licence, as the author wrote it.
    pub license: Option<String>,
    /// The [`API_VERSION`]s that it works with.
    pub api: Requirement,
    /// Its dependencies and conflicts, in the order of the file.
    pub relations: Vec<Relation>,
    /// Its settings at their defaults, in the order of the file.
    pub settings: Vec<Setting>,
    /// The quotas that it asks for.
    pub quotas: Vec<(Quota, u64)>,
    /// The place of its name.
    pub origin: Origin,
}

/// What a mod demands of another.
#[derive(Clone, Debug)]
pub struct Relation {
    /// The other mod.
    pub name: String,
    /// The versions meant.
    pub version: Requirement,
    /// Whether it must, may or must not be there.
    pub kind: RelationKind,
    /// Whether the other loads first.
    pub ordered: bool,
    /// Where it is declared.
    pub origin: Origin,
}

/// Whether a [`Relation`] is a dependency or a conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RelationKind {
    /// The other mod is present, in a matching version.
    Required,
    /// If it is present, its version matches.
    Optional,
    /// It is absent, or its version does not match.
    Conflict,
}

impl Manifest {
    /// Reads the text of a `mod.toml`. It does not refuse one for another engine: see [`Self::check_api`].
    pub fn parse(file: &Origin) -> Result<Self, Problems> {
        let root = document::parse(file)?;
        let mut problems = Problems::new();
        let example = "[mod]`, then `name = \"my-mod\"` and `version = \"1.0.0\"";
        let header = root.require("mod", example, &mut problems);
        let get = |key| header?.get(key);
        let api = get("api").and_then(|api| api.requirement(&mut problems)).unwrap_or(Requirement::ANY);
        let name_node = header.and_then(|header| header.require("name", "name = \"my-mod\"", &mut problems));
        let name = name_node.and_then(|node| read_name(node, &mut problems));
        let version = header
            .and_then(|header| header.require("version", "version = \"1.0.0\"", &mut problems))
            .and_then(|version| version.version(&mut problems));

        // A mod for another engine may use keys that this one does not know.
        let mut ignored = Problems::new();
        let rest = if offers_api(&api) { &mut problems } else { &mut ignored };
        root.allow(&["mod", "dependencies", "conflicts", "settings", "quotas", "metadata"], rest);
        if let Some(header) = header {
            header.allow(
                &[
                    "name",
                    "version",
                    "client",
                    "description",
                    "authors",
                    "license",
                    "api",
                    "title",
                    "homepage",
                    "tags",
                    "provides",
                ],
                rest,
            );
        }
        let [description, license] =
            ["description", "license"].map(|key| Some(get(key)?.text(rest)?.to_owned()));
        let authors = header.map_or(Vec::new(), |header| header.texts("authors", rest));
        let authors = authors.into_iter().map(|(author, _)| author).collect();
        let client = get("client").and_then(|client| client.boolean(rest)).unwrap_or(false);
        let presentation = header.map(|header| Presentation::read(header, rest)).unwrap_or_default();
        let mut relations = read_relations(&root, name, rest);
        let provides = match (get("provides"), name, &version) {
            (Some(node), Some(name), Some(version)) => {
                read_provided(node, name, version, &mut relations, rest)
            }
            _ => BTreeMap::new(),
        };
        let settings = root.section("settings", rest);
        if let Some(excess) = settings.get(SETTINGS_MAX) {
            rest.push(excess.problem(format!("a mod has at most {SETTINGS_MAX} settings")));
        }
        let settings = settings.iter().filter_map(|entry| Setting::read(entry, rest)).collect();
        let quotas =
            root.section("quotas", rest).iter().filter_map(|entry| read_quota(entry, rest)).collect();

        let (Some(name), Some(node), Some(version)) = (name, name_node, version) else {
            return Err(problems);
        };
        let name = name.to_owned();
        let origin = node.origin.clone();
        problems.or_ok(Self {
            name,
            version,
            client,
            description,
            presentation,
            provides,
            authors,
            license,
            api,
            relations,
            settings,
            quotas,
            origin,
        })
    }

    /// Refuses a mod that this engine cannot run.
    pub fn check_api(&self) -> Result<(), Problem> {
        if offers_api(&self.api) {
            return Ok(());
        }
        let needs = format!("{} needs the mod API {}", self.label(), self.api);
        Err(Problem::of_kind(
            ProblemKind::NewerFormat,
            format!("{needs}, but this engine offers {API_VERSION}"),
        )
        .in_file(self.origin.file())
        .with_fix("use a newer engine, or a version of the mod that was made for this one"))
    }

    /// Its required and optional dependencies.
    pub fn dependencies(&self) -> impl Iterator<Item = &Relation> {
        self.relations.iter().filter(|relation| relation.kind != RelationKind::Conflict)
    }

    pub(crate) fn required(&self) -> impl Iterator<Item = &Relation> {
        self.relations.iter().filter(|relation| relation.kind == RelationKind::Required)
    }

    /// Name and version, for messages.
    pub(crate) fn label(&self) -> String {
        format!("`{}` {}", self.name, self.version)
    }
}

/// Fails unless a mod can have this name.
pub fn check_mod_name(name: &str) -> Result<&str, Problem> {
    if RESERVED_NAMES.iter().any(|reserved| reserved.eq_ignore_ascii_case(name)) {
        return Err(
            Problem::invalid(format!("the mod name {} is reserved", quote(name))).with_fix("choose another")
        );
    }
    check_name(name, "mod")
}

fn read_name<'a>(node: &'a Node, problems: &mut Problems) -> Option<&'a str> {
    let checked = check_mod_name(node.text(problems)?);
    problems.keep(checked.map_err(|problem| problem.at(&node.origin)))
}

/// Reads `provides`: a list of names, which count as this mod's own version, or a table of names and versions.
fn read_provided(
    node: &Node,
    own_name: &str,
    own_version: &Version,
    relations: &mut Vec<Relation>,
    problems: &mut Problems,
) -> BTreeMap<String, Version> {
    let mut provided = BTreeMap::new();
    if node.is_table() {
        for entry in node.entries(problems) {
            let name = problems.keep(check_mod_name(&entry.key).map_err(|problem| problem.at(&entry.origin)));
            provided.extend(name.map(str::to_owned).zip(entry.value.version(problems)));
        }
    } else {
        for item in node.items(problems) {
            provided.extend(read_name(item, problems).map(|name| (name.to_owned(), own_version.clone())));
        }
    }
    if provided.contains_key(own_name) {
        problems.push(
            node.problem(format!("`{own_name}` provides itself")).with_fix("name only its earlier names"),
        );
    }
    if provided.len() > PROVIDED_MAX {
        problems.push(
            node.problem(format!("a mod provides at most {PROVIDED_MAX} others")).with_fix("remove some"),
        );
    }
    // It can never be in a set with a mod that it provides, so a conflict with one says nothing more.
    for relation in relations.extract_if(.., |relation| provided.contains_key(&relation.name)) {
        if relation.kind != RelationKind::Conflict {
            let problem =
                Problem::invalid(format!("`{own_name}` both provides `{}` and depends on it", relation.name));
            problems.push(problem.at(&relation.origin).with_fix("remove one of the two"));
        }
    }
    provided
}

/// The mod among `mods` that stands in for each name.
pub(crate) fn stand_ins<'a>(mods: impl IntoIterator<Item = &'a Manifest>) -> BTreeMap<&'a str, &'a Manifest> {
    mods.into_iter().flat_map(|one| one.provides.keys().map(move |name| (&**name, one))).collect()
}

fn read_relations(root: &Node, own_name: Option<&str>, problems: &mut Problems) -> Vec<Relation> {
    let mut relations = Vec::new();
    for entry in root.section("dependencies", problems) {
        let node = &entry.value;
        let is_optional = node.get("optional").and_then(|flag| flag.boolean(problems)).unwrap_or(false);
        let ordered = node.get("ordered").and_then(|flag| flag.boolean(problems)).unwrap_or(true);
        let kind = if is_optional { RelationKind::Optional } else { RelationKind::Required };
        let mut version = Some(node);
        if node.is_table() {
            node.allow(&["version", "optional", "ordered"], problems);
            version = node.get("version");
        }
        let version = version.and_then(|node| node.requirement(problems)).unwrap_or(Requirement::ANY);
        if let Some(name) = read_other_name(entry, own_name, "dependencies", problems) {
            relations.push(Relation { name, version, kind, ordered, origin: entry.origin.clone() });
        }
    }
    for entry in root.section("conflicts", problems) {
        let version = entry.value.requirement(problems).unwrap_or(Requirement::ANY);
        if let Some(name) = read_other_name(entry, own_name, "conflicts", problems) {
            let origin = entry.origin.clone();
            relations.push(Relation { name, version, kind: RelationKind::Conflict, ordered: false, origin });
        }
    }
    relations
}

/// The name of the other mod in one line of `section`.
fn read_other_name(
    entry: &Entry,
    own_name: Option<&str>,
    section: &str,
    problems: &mut Problems,
) -> Option<String> {
    let name = entry.name("mod", problems)?;
    if Some(name) == own_name {
        let message = format!("`{name}` names itself among its {section}");
        problems.push(entry.problem(message).with_fix("remove this line"));
    }
    Some(name.to_owned())
}

/// Reads one `key = amount` of a `[quotas]` table.
pub(crate) fn read_quota(entry: &Entry, problems: &mut Problems) -> Option<(Quota, u64)> {
    let Some(quota) = Quota::ALL.into_iter().find(|quota| quota.bounds().key == entry.key) else {
        problems.push_with(|| entry.unknown("quota", Quota::ALL.map(|quota| quota.bounds().key)));
        return None;
    };
    Some((quota, entry.value.count(0..=quota.bounds().max, problems)?))
}

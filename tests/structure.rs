//! The shape of the source: no crate has a module cycle, and the command uses only the public API.
//!
//! A module and its descendants count as one node among its siblings, at each level. A path counts as a use
//! of the module that defines the item, whatever re-exports lie between.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::{Scratch, repository};

/// The segments of a path. A module is known by its path from the crate's root.
type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    /// The names that `use` brings in, each with its path as it is written.
    imports: BTreeMap<String, Segments>,
    /// The paths before each `::*`.
    globs: Vec<Segments>,
    /// The names of the items that it defines.
    items: BTreeSet<String>,
    /// Every path that it mentions.
    paths: BTreeSet<Segments>,
}

#[derive(Default)]
struct Crate(BTreeMap<Segments, Module>);

fn joined(path: &[String], last: &str) -> Segments {
    [path, &[last.to_owned()]].concat()
}

fn word(token: Option<&TokenTree>) -> Option<String> {
    match token? {
        TokenTree::Ident(word) => Some(word.to_string()),
        _ => None,
    }
}

fn is_mark(token: Option<&TokenTree>, mark: char) -> bool {
    matches!(token, Some(TokenTree::Punct(found)) if found.as_char() == mark)
}

/// Whether the item that begins after these tokens has `#[cfg(test)]`.
fn is_for_tests(before: &[TokenTree]) -> bool {
    let is_item_end = |token: &TokenTree| {
        is_mark(Some(token), ';')
            || matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
    };
    let mut attributes = before.iter().rev().take_while(|token| !is_item_end(token));
    attributes.any(|token| token.to_string().replace(' ', "") == "[cfg(test)]")
}

impl Module {
    /// Notes what one `use` brings in. `prefix` is the path before the braces that hold these tokens.
    fn read_use(&mut self, prefix: &[String], tokens: &[TokenTree]) {
        for branch in tokens.split(|token| is_mark(Some(token), ',')) {
            let words: Segments = branch.iter().filter_map(|token| word(Some(token))).collect();
            let mut path = prefix.to_vec();
            path.extend(words.iter().take_while(|word| *word != "as").cloned());
            match branch.last() {
                None => continue,
                Some(TokenTree::Group(group)) => {
                    self.read_use(&path, &Vec::from_iter(group.stream()));
                    continue;
                }
                Some(TokenTree::Punct(_)) => self.globs.push(path.clone()),
                Some(_) => {
                    path.pop_if(|last| last == "self");
                    let name = words.last().filter(|name| *name != "self").or(path.last());
                    self.imports.extend(name.map(|name| (name.clone(), path.clone())));
                }
            }
            self.paths.insert(path);
        }
    }
}

impl Crate {
    fn read(root_file: &Path) -> Self {
        let mut found = Self::default();
        found.read_file(&[], root_file, root_file.parent().unwrap());
        found
    }

    /// `folder` holds the files of the module's children.
    fn read_file(&mut self, module: &[String], file: &Path, folder: &Path) {
        let text = std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        self.read_tokens(module, text.parse().unwrap(), folder);
    }

    fn module(&mut self, path: &[String]) -> &mut Module {
        self.0.entry(path.to_vec()).or_default()
    }

    fn read_tokens(&mut self, module: &[String], tokens: TokenStream, folder: &Path) {
        self.module(module);
        let tokens = Vec::from_iter(tokens);
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let rest = &tokens[at + 1..];
            at += 1;
            match (word(Some(token)).as_deref(), word(rest.first())) {
                (Some("mod"), Some(name)) => {
                    if !is_for_tests(&tokens[..at]) {
                        self.read_child(&joined(module, &name), rest.get(1), &folder.join(name));
                    }
                    at += 2;
                }
                // `use<..>` is a bound, and no import.
                (Some("use"), _) if !is_mark(rest.first(), '<') => {
                    let length = rest.iter().take_while(|token| !is_mark(Some(token), ';')).count();
                    self.module(module).read_use(&[], &rest[..length]);
                    at += length;
                }
                (Some("struct" | "enum" | "trait" | "type" | "fn" | "const" | "static"), Some(name)) => {
                    self.module(module).items.insert(name);
                }
                (Some(first), _) => {
                    let mut path = vec![first.to_owned()];
                    while is_mark(tokens.get(at), ':')
                        && is_mark(tokens.get(at + 1), ':')
                        && let Some(next) = word(tokens.get(at + 2))
                    {
                        path.push(next);
                        at += 3;
                    }
                    if path.len() > 1 {
                        self.module(module).paths.insert(path);
                    }
                }
                (None, _) => {
                    if let TokenTree::Group(group) = token {
                        self.read_tokens(module, group.stream(), folder);
                    }
                }
            }
        }
    }

    fn read_child(&mut self, module: &[String], body: Option<&TokenTree>, folder: &Path) {
        if let Some(TokenTree::Group(body)) = body {
            return self.read_tokens(module, body.stream(), folder);
        }
        let file = folder.with_extension("rs");
        self.read_file(module, &if file.exists() { file } else { folder.join("mod.rs") }, folder);
    }

    /// The module that a path names, or that defines the item that it names. `None` if it leaves the crate.
    fn resolve(&self, from: &[String], path: &[String], depth: usize) -> Option<Segments> {
        // `use anyhow::anyhow` would otherwise be followed for ever.
        let depth = depth.checked_sub(1)?;
        let Some((first, rest)) = path.split_first() else { return Some(from.to_vec()) };
        let module = self.0.get(from)?;
        let child = joined(from, first);
        match first.as_str() {
            "crate" => self.resolve(&[], rest, depth),
            "self" => self.resolve(from, rest, depth),
            "super" => self.resolve(from.split_last()?.1, rest, depth),
            _ if self.0.contains_key(&child) => self.resolve(&child, rest, depth).or(Some(child)),
            _ => match module.imports.get(first) {
                Some(import) => self.resolve(from, &[import, rest].concat(), depth),
                None if module.items.contains(first) => Some(from.to_vec()),
                None => module
                    .globs
                    .iter()
                    .filter(|glob| glob.first() != Some(first))
                    .find_map(|glob| self.resolve(&self.resolve(from, glob, depth)?, path, depth)),
            },
        }
    }

    /// For each module, the siblings that it or its descendants use, each with an example for people.
    fn sibling_uses(&self) -> BTreeMap<Segments, BTreeMap<Segments, String>> {
        const STEPS_MAX: usize = 24;
        let mut uses = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (user, module) in &self.0 {
            for path in &module.paths {
                let Some(used) = self.resolve(user, path, STEPS_MAX) else { continue };
                let Some(level) = user.iter().zip(&used).position(|(a, b)| a != b) else { continue };
                let example = format!("{} uses {}", user.join("::"), path.join("::"));
                uses.entry(user[..=level].to_vec())
                    .or_default()
                    .entry(used[..=level].to_vec())
                    .or_insert(example);
            }
        }
        uses
    }

    /// The shortest cycle through each module that is in one, as the uses that form it.
    fn cycles(&self) -> BTreeSet<BTreeSet<String>> {
        let uses = self.sibling_uses();
        let shortest_cycle = |start: &Segments| {
            let mut seen = BTreeSet::new();
            let mut queue = VecDeque::from([(start, BTreeSet::new())]);
            while let Some((module, examples)) = queue.pop_front() {
                for (used, example) in uses.get(module).into_iter().flatten() {
                    let mut examples = examples.clone();
                    examples.insert(example.clone());
                    if used == start {
                        return Some(examples);
                    }
                    if seen.insert(used) {
                        queue.push_back((used, examples));
                    }
                }
            }
            None
        };
        uses.keys().filter_map(shortest_cycle).collect()
    }
}

/// The package's name and the root file of each library and program of the product.
fn workspace_crates() -> Vec<(String, PathBuf)> {
    let output = std::process::Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .current_dir(repository(""))
        .output()
        .unwrap();
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let mut crates = Vec::new();
    let is_product = |package: &&serde_json::Value| package["name"].as_str().unwrap().starts_with("modstep");
    for package in metadata["packages"].as_array().unwrap().iter().filter(is_product) {
        for target in package["targets"].as_array().unwrap() {
            if !["test", "bench", "example", "custom-build"].contains(&target["kind"][0].as_str().unwrap()) {
                let name = package["name"].as_str().unwrap();
                crates.push((name.to_owned(), target["src_path"].as_str().unwrap().into()));
            }
        }
    }
    crates
}

#[test]
fn no_crate_has_a_module_cycle() {
    let crates = workspace_crates();
    assert!(crates.iter().any(|(name, _)| name == "modstep-sim"));
    let mut cycles = BTreeMap::new();
    for (name, root_file) in crates {
        let found = Crate::read(&root_file).cycles();
        if !found.is_empty() {
            cycles.insert(name, found);
        }
    }
    assert!(cycles.is_empty(), "these modules use each other: {cycles:#?}");
}

#[test]
fn a_planted_cycle_is_found() {
    let cycles = |files: &[(&str, &str)]| {
        let scratch = Scratch::new();
        for (name, text) in files {
            scratch.write(name, text);
        }
        let cycles = Crate::read(&scratch.path("lib.rs")).cycles();
        cycles.into_iter().map(|cycle| Vec::from_iter(cycle).join(", ")).collect::<Vec<_>>()
    };
    let root = ("lib.rs", "mod a; mod b; pub use a::inner::Apple as Fruit; pub use b::*;");
    let a = ("a/mod.rs", "pub mod inner;");
    let inner = ("a/inner.rs", "use crate::{Berry}; pub struct Apple(Berry);");
    let with_b = |text| cycles(&[root, a, inner, ("b.rs", text)]);

    let harmless = "/// See [`crate::Fruit`].\npub struct Berry; const TEXT: &str = \"crate::Fruit\";";
    assert_eq!(with_b(harmless), [""; 0]);
    assert_eq!(with_b("pub struct Berry; #[cfg(test)] mod tests { use crate::Fruit; }"), [""; 0]);
    assert_eq!(
        with_b("pub struct Berry(Box<crate::Fruit>);"),
        ["a::inner uses crate::Berry, b uses crate::Fruit"]
    );
    assert_eq!(with_b("pub struct Berry; fn f() { vec![super::a::inner::Apple]; }").len(), 1);

    let three = "mod x { mod a { use super::b::{self}; } mod b { use super::c::C; } mod c { use crate::x::a::*; struct C; } }";
    assert_eq!(
        cycles(&[("lib.rs", three)]),
        ["x::a uses super::b, x::b uses super::c::C, x::c uses crate::x::a"]
    );
}

/// The internal crates that a file or a folder names.
fn internal_crates_in(path: &Path) -> BTreeSet<String> {
    fn words(tokens: TokenStream) -> Vec<String> {
        let of_token = |token| match token {
            TokenTree::Group(group) => words(group.stream()),
            other => Vec::from_iter(word(Some(&other))),
        };
        tokens.into_iter().flat_map(of_token).collect()
    }
    if path.is_dir() {
        return path
            .read_dir()
            .unwrap()
            .flat_map(|entry| internal_crates_in(&entry.unwrap().path()))
            .collect();
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return BTreeSet::new();
    }
    let named = words(std::fs::read_to_string(path).unwrap().parse().unwrap());
    let internal = named.into_iter().filter(|word| word.starts_with("modstep_"));
    internal.map(|word| format!("{} names {word}", path.display())).collect()
}

#[test]
fn the_command_names_no_internal_crate() {
    let scratch = Scratch::new();
    scratch.write("cli/deep/run.rs", "fn run() { let _: modstep_sim::Program = todo!(\"modstep_world\"); }");
    assert_eq!(internal_crates_in(&scratch.path("cli")).len(), 1, "a planted use is found");

    let found = internal_crates_in(&repository("runtime/modstep/src/cli"));
    assert!(found.is_empty(), "{found:#?}");
}

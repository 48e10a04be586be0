//! Finds the values that several mods set.

use std::collections::BTreeMap;

use super::prototype::{Action, Change, Prototype, Prototypes};

/// A value that one mod has replaced after others had changed it.
#[derive(Clone, Debug)]
pub struct Override<'a> {
    /// `mod.table`.
    pub table: &'a str,
    /// The prototype's name.
    pub prototype: &'a str,
    /// The field. The winner's path says which part of it.
    pub field: &'a str,
    /// The change that replaced it.
    pub winner: &'a Change,
    /// The other mods' changes that it replaced, oldest first.
    pub losers: Vec<&'a Change>,
}

impl<'a> Override<'a> {
    /// All of them, by table and then in the order of the prototypes. What a prototype's own mod gave it does not count,
    /// since replacing that is what a patch is for.
    pub fn find_all(tables: &'a Prototypes) -> Vec<Self> {
        let mut found = Vec::new();
        for (table, content) in tables {
            for prototype in &content.prototypes {
                for (field, content) in prototype.fields.iter().filter(|(_, field)| field.history.len() > 1) {
                    let contests = contests(prototype, &content.history).into_iter();
                    let name = &prototype.name;
                    found.extend(contests.map(|(winner, losers)| Self {
                        table,
                        prototype: name,
                        field,
                        winner,
                        losers,
                    }));
                }
            }
        }
        found
    }
}

/// Each `set` that nothing replaced, with the changes of other mods that it replaced, if there are any.
fn contests<'a>(prototype: &Prototype, history: &'a [Change]) -> Vec<(&'a Change, Vec<&'a Change>)> {
    let mut by_path: BTreeMap<String, (&Change, Vec<&Change>)> = BTreeMap::new();
    for change in history.iter().rev() {
        let path = change.path.as_deref().unwrap_or_default();
        let Some(later) = covering_paths(path).find(|covering| by_path.contains_key(covering)) else {
            if change.action == Action::Set {
                by_path.insert(path.to_owned(), (change, Vec::new()));
            }
            continue;
        };
        if let Some((winner, losers)) = by_path.get_mut(&later)
            && change.action != Action::Default
            && change.author.by != winner.author.by
            && change.author.by != prototype.author.by
        {
            losers.push(change);
        }
    }
    let contests = by_path.into_values().filter(|(_, losers)| !losers.is_empty());
    contests.map(|(winner, losers)| (winner, losers.into_iter().rev().collect())).collect()
}

/// The paths at which a `set` replaces what is at this one: each start of it, as it is and with `[*]` for every list.
fn covering_paths(path: &str) -> impl Iterator<Item = String> {
    let ends = path.match_indices(['.', '[']).map(|(at, _)| at).chain([path.len()]);
    ends.flat_map(|end| {
        let start = &path[..end];
        let general = start
            .split('[')
            .map(|part| part.split_once(']').map_or(part.to_owned(), |(_, rest)| format!("[*]{rest}")));
        [start.to_owned(), general.collect()]
    })
}

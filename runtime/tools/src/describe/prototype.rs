//! Describes a prototype, and how it got its values.

use std::fmt::Write;

use modstep_game::internal::PackInternals;
use modstep_game::{Pack, Value};
use modstep_mods::{Problem, ProblemKind, Problems, Prototype, Prototypes, printable};
use modstep_world::suggestion;
use serde::Serialize;

use crate::json::ExactValue;
use crate::overrides::ChangeData;

#[derive(Clone, Debug, Serialize)]
pub struct PrototypeData {
    kind: &'static str,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    copy_of: Option<String>,
    values: ExactValue,
    history: Vec<FieldChange>,
}

#[derive(Clone, Debug, Serialize)]
struct FieldChange {
    field: String,
    #[serde(flatten)]
    change: ChangeData,
}

pub fn describe(pack: &Pack, name: &str) -> Result<(String, PrototypeData), Problems> {
    let tables = pack.prototypes()?;
    let prototype = find(&tables, name)?;
    let copy =
        prototype.original.as_ref().map(|original| format!(", as a copy of {original}")).unwrap_or_default();
    let mut text = format!("{}, from {}{copy}\n", printable(name), prototype.author.by);
    let mut values = Vec::new();
    let mut history = Vec::new();
    for (field, content) in &prototype.fields {
        _ = writeln!(text, "  {} = {}", printable(field), content.value);
        values.push((field.clone(), content.value.clone()));
        for change in content.history.iter().map(ChangeData::new) {
            _ = writeln!(text, "      {}", change.line(Value::to_string));
            history.push(FieldChange { field: field.clone(), change });
        }
    }
    let values = ExactValue(Value::Record(values));
    let copy_of = prototype.original.clone();
    Ok((text, PrototypeData { kind: "prototype", name: name.to_owned(), copy_of, values, history }))
}

fn find<'a>(tables: &'a Prototypes, name: &str) -> Result<&'a Prototype, Problem> {
    let (table, short_name) = name.rsplit_once('.').unwrap_or_default();
    let content = tables.get(table);
    if let Some(prototype) =
        content.and_then(|content| content.prototypes.iter().find(|one| one.name == short_name))
    {
        return Ok(prototype);
    }
    let problem = |cause: &str| {
        Problem::new(format!("the pack has no prototype `{name}`{cause}")).with_kind(ProblemKind::NotFound)
    };
    if let Some(deleter) = content.and_then(|content| content.deleted.get(short_name)) {
        return Err(problem(&format!(", because `{}` deleted it ({})", deleter.by, deleter.place())));
    }
    let mut all = Vec::new();
    for (table, content) in tables {
        all.extend(content.prototypes.iter().map(|one| format!("{table}.{}", one.name)));
    }
    Err(problem("").with_fix(suggestion(name, all.iter().map(String::as_str))))
}

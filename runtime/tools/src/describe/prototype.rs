//! Describes a prototype, and how it got its values.

use std::fmt::Write;

use modstep_game::internal::PackInternals;
use modstep_game::{Pack, Value};
use modstep_mods::{Problem, ProblemKind, Problems, printable};
use modstep_world::suggestion;
use serde::Serialize;

use crate::json::ExactValue;

#[derive(Clone, Debug, Serialize)]
pub struct PrototypeData {
    kind: &'static str,
    name: String,
    values: ExactValue,
    history: Vec<ChangeData>,
}

#[derive(Clone, Debug, Serialize)]
struct ChangeData {
    field: String,
    #[serde(rename = "mod")]
    mod_name: String,
    action: &'static str,
    value: ExactValue,
    place: String,
}

pub fn describe(pack: &Pack, name: &str) -> Result<(String, PrototypeData), Problems> {
    let tables = pack.mod_set().prototypes()?;
    let mut all = Vec::new();
    for (table, content) in &tables {
        all.extend(content.prototypes.iter().map(|one| (format!("{table}.{}", one.name), one)));
    }
    let Some((_, prototype)) = all.iter().find(|(full_name, _)| full_name == name) else {
        let hint = suggestion(name, all.iter().map(|(full_name, _)| full_name.as_str()));
        let problem = Problem::new(format!("the pack has no prototype `{name}`"));
        return Err(problem.with_kind(ProblemKind::NotFound).with_fix(hint).into());
    };

    let mut text = format!("{}, from {}\n", printable(name), prototype.by);
    let mut values = Vec::new();
    let mut history = Vec::new();
    for (field, content) in &prototype.fields {
        _ = writeln!(text, "  {} = {}", printable(field), content.value);
        values.push((field.clone(), content.value.clone()));
        for change in &content.history {
            let action = change.action.word();
            let place = change.origin.to_string();
            _ = writeln!(text, "      {}: {action} {} ({place})", change.by, change.value);
            let value = ExactValue(change.value.clone());
            history.push(ChangeData {
                field: field.clone(),
                mod_name: change.by.clone(),
                action,
                value,
                place,
            });
        }
    }
    let values = ExactValue(Value::Record(values));
    Ok((text, PrototypeData { kind: "prototype", name: name.to_owned(), values, history }))
}

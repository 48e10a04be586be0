//! The parts of a scenario that use mods' panels as a player does.

use modstep_core::Value;

use crate::document::Node;
use crate::{Origin, Problems};

/// The keys of an `[[input]]` that are no part of the input itself.
const OWN_KEYS: [&str; 3] = ["step", "seat", "refused"];

/// Something that a player does during a scenario.
#[derive(Clone, Debug)]
pub struct ScenarioInput {
    /// The number of the step before which it is done, and in which its commands are given.
    pub step: u64,
    /// The player's seat.
    pub seat: u32,
    /// A record, which docs/formats/panels.md specifies.
    pub input: Value,
    /// If it, or a command that it sends, should be refused: some of the reason.
    pub refused: Option<String>,
    /// Where it is written.
    pub origin: Origin,
}

/// What a scenario expects a player to see.
#[derive(Clone, Debug)]
pub struct ExpectedPanel {
    /// After how many steps.
    pub step: u64,
    /// The player's seat.
    pub seat: u32,
    /// `mod.name`.
    pub name: String,
    /// The English texts of consecutive widgets.
    pub shows: Vec<String>,
    /// The ids of widgets that are enabled.
    pub enabled: Vec<String>,
    /// The ids of widgets that are disabled.
    pub disabled: Vec<String>,
    /// Where it is written.
    pub origin: Origin,
}

/// Reads each `[[input]]` and each `[[panel]]`, in order of step.
pub(crate) fn read_panels(
    root: &Node,
    steps: u64,
    problems: &mut Problems,
) -> (Vec<ScenarioInput>, Vec<ExpectedPanel>) {
    let [inputs, panels] =
        ["input", "panel"].map(|key| root.get(key).map_or(&[][..], |list| list.items(problems)));
    let mut inputs: Vec<_> = inputs.iter().filter_map(|node| read_input(node, steps, problems)).collect();
    let mut panels: Vec<_> = panels.iter().filter_map(|node| read_panel(node, steps, problems)).collect();
    inputs.sort_by_key(|input| input.step);
    panels.sort_by_key(|panel| panel.step);
    (inputs, panels)
}

fn read_seat(node: &Node, problems: &mut Problems) -> Option<u32> {
    node.get("seat").map_or(Some(0), |seat| seat.count(0..=u32::MAX.into(), problems)).map(|seat| seat as u32)
}

fn read_input(node: &Node, steps: u64, problems: &mut Problems) -> Option<ScenarioInput> {
    let kind = node.require("kind", "kind = \"press\"", problems)?;
    if steps == 0 {
        problems.push(kind.problem("no step runs, so no input is given").with_fix("raise `steps`"));
    }
    let entries = node.entries(problems).iter().filter(|entry| !OWN_KEYS.contains(&entry.key.as_str()));
    let fields = entries.map(|entry| match (entry.key.as_str(), entry.value.to_value()) {
        // A slot may be written as a number, as it may in `row`.
        ("id", Value::Number(slot)) => (entry.key.clone(), Value::Text(slot)),
        (_, value) => (entry.key.clone(), value),
    });
    Some(ScenarioInput {
        input: Value::Record(fields.collect()),
        step: node.get("step").map_or(Some(0), |step| step.count(0..=steps.saturating_sub(1), problems))?,
        seat: read_seat(node, problems)?,
        refused: node.get("refused").and_then(|reason| reason.text(problems)).map(String::from),
        origin: kind.origin.clone(),
    })
}

fn read_panel(node: &Node, steps: u64, problems: &mut Problems) -> Option<ExpectedPanel> {
    node.allow(&["step", "seat", "panel", "shows", "enabled", "disabled"], problems);
    let name = node.require("panel", "panel = \"realm.country\"", problems)?;
    let [shows, enabled, disabled] = ["shows", "enabled", "disabled"].map(|key| {
        let items = node.get(key).map_or(&[][..], |list| list.items(problems));
        items.iter().filter_map(|item| item.text(problems)).map(String::from).collect()
    });
    Some(ExpectedPanel {
        step: node.get("step").map_or(Some(steps), |step| step.count(0..=steps, problems))?,
        seat: read_seat(node, problems)?,
        name: name.text(problems)?.to_owned(),
        shows,
        enabled,
        disabled,
        origin: name.origin.clone(),
    })
}

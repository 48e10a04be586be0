//! Working out what an input would do, without doing it.

use modstep_sim::{PanelKind, Trouble};
use modstep_world::{append_text, suggestion};

use super::forecasts::Budget;
use super::input::Input;
use super::output::{Control, Effects, Output, Sends};
use super::pass::Pass;
use super::screen::{Widget, WidgetKind};
use super::slider::fx_bits;
use crate::{Problem, ProblemKind, Row, World, printable};

/// What an input does to the viewer, and which commands it sends.
pub(super) enum Answer {
    Nothing,
    /// The panel at this position ran.
    Ran(usize, Effects),
    SetActive(usize, bool),
}

pub(super) fn bad_input(message: impl Into<String>) -> Problem {
    Problem::new(message).with_kind(ProblemKind::InvalidInput)
}

pub(super) fn trouble(Trouble(cause): Trouble) -> Problem {
    Problem::new(format!("this computer cannot run a panel: {cause}"))
}

/// A name from an input, as a message shows it.
fn quoted(name: &str) -> String {
    format!("`{}`", printable(&name[..name.floor_char_boundary(160)]))
}

pub(super) fn not_found<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Problem {
    Problem::new(format!("there is no {what} {}", quoted(name)))
        .with_kind(ProblemKind::NotFound)
        .with_fix(suggestion(&name[..name.floor_char_boundary(160)], known))
}

pub(super) fn find_row<'a>(world: World<'a>, table: &str, id: &str) -> Result<Row<'a>, Problem> {
    let found = world
        .table(table)
        .ok_or_else(|| not_found("table", table, world.tables().map(|table| table.name())))?;
    found.row(id).ok_or_else(|| {
        Problem::new(format!("`{table}` has no living row {}", quoted(id))).with_kind(ProblemKind::NotFound)
    })
}

impl Pass<'_> {
    pub fn answer(&mut self, input: &Input) -> Result<Answer, Problem> {
        match input {
            Input::Press { panel, widget }
            | Input::Check { panel, widget, .. }
            | Input::Slide { panel, widget, .. }
            | Input::Type { panel, widget, .. }
            | Input::Choose { panel, widget, .. } => self.operate(panel, widget, input),
            Input::Activate { name } => self.activate(self.find_action(name)?),
            Input::Close { name } => Ok(Answer::SetActive(self.find_action(name)?, false)),
            Input::Key { keys } => {
                let Ok(keys) = modstep_sim::normalise_keys(keys) else { return Ok(Answer::Nothing) };
                let bound = self.panels.iter().position(|panel| panel.keys == keys);
                let bound =
                    bound.filter(|position| self.runner.is_active(self.outline(*position), self.world));
                bound.map_or(Ok(Answer::Nothing), |position| self.activate(position))
            }
            Input::PickPoint { x, y } => self.pick(PanelKind::PointTool, 0, &place([*x, *y])?),
            Input::PickArea { left, top, right, bottom } => {
                let [left, top, right, bottom] = place([*left, *top, *right, *bottom])?;
                let area = [left.min(right), top.min(bottom), left.max(right), top.max(bottom)];
                self.pick(PanelKind::AreaTool, 0, &area)
            }
            Input::PickEntity { table, id } => {
                let slot = find_row(World(self.world), table, id)?.slot();
                let wanted = self.tool.and_then(|tool| self.outline(tool).table);
                match wanted.map(|wanted| &self.world[wanted].schema().name) {
                    Some(wanted) if wanted != table => {
                        Err(bad_input(format!("the tool picks one of `{wanted}`")))
                    }
                    _ => self.pick(PanelKind::EntityTool, slot, &[]),
                }
            }
            Input::Bind { .. } | Input::Select { .. } | Input::Deselect => Ok(Answer::Nothing),
        }
    }

    pub fn find_action(&self, name: &str) -> Result<usize, Problem> {
        let actions = || {
            let panels = self.pack.0.program.panels().iter().enumerate();
            panels.filter(|(_, panel)| {
                panel.kind != PanelKind::Attached && self.runner.is_active(panel, self.world)
            })
        };
        let found = actions().find(|(_, panel)| panel.name == name).map(|(position, _)| position);
        found.ok_or_else(|| {
            not_found("window, tool or hotkey", name, actions().map(|(_, panel)| panel.name.as_str()))
        })
    }

    fn activate(&mut self, position: usize) -> Result<Answer, Problem> {
        if self.outline(position).kind == PanelKind::Hotkey {
            return Ok(Answer::Ran(position, self.output(position, 0, Some(&[]))?.effects));
        }
        let is_active = self.panels[position].is_open || self.tool == Some(position);
        Ok(Answer::SetActive(position, !is_active))
    }

    fn pick(&mut self, kind: PanelKind, slot: u32, input: &[i64]) -> Result<Answer, Problem> {
        let position = self.tool.filter(|tool| self.runner.is_active(self.outline(*tool), self.world));
        let position =
            position.ok_or_else(|| bad_input("no tool is in hand").with_fix("activate one first"))?;
        let tool = self.outline(position);
        if tool.kind != kind {
            return Err(bad_input(format!("the tool `{}` picks something else", tool.name)));
        }
        let mut effects = self.output(position, slot, Some(input))?.effects;
        effects.closes |= !tool.repeats;
        Ok(Answer::Ran(position, effects))
    }

    /// The panel runs twice from the same state. The first run finds the widget, so that the second gets only an input
    /// that this widget can take.
    fn operate(&mut self, panel: &str, id: &str, input: &Input) -> Result<Answer, Problem> {
        let shown =
            (0..self.panels.len()).filter_map(|position| Some((position, self.shown_slot(position)?)));
        let name = |(position, _): (usize, u32)| self.outline(position).name.as_str();
        let found = shown.clone().find(|shown| name(*shown) == panel);
        let (position, slot) = found.ok_or_else(|| not_found("open panel", panel, shown.map(name)))?;
        if let Some(reason) = &self.panels[position].fault {
            return Err(faulted(panel, reason));
        }
        let mut before = self.output(position, slot, None)?;
        let Some((widget, control)) = before.controls().find(|(widget, _)| widget.id == id) else {
            let known = before.controls().map(|(widget, _)| widget.id.as_str());
            return Err(not_found("widget", id, known));
        };
        if widget.is_disabled {
            return Err(bad_input(format!("{} is disabled", quoted(id))));
        }
        let cells = input_cells(widget, control, input)?;
        let mut budget = Budget::new(self.runner.fuel(self.outline(position)));
        if let Some(sends) = &control.sends
            && let Some(reason) = self.button_refusal(sends, &mut budget).map_err(trouble)?
        {
            return Err(bad_input(reason));
        }
        let mut effects = self.output(position, slot, Some(&cells))?.effects;
        if let Some(Sends::Command(command)) = &control.sends {
            effects.commands.insert(0, command.clone());
        }
        Ok(Answer::Ran(position, effects))
    }

    fn output(&mut self, position: usize, slot: u32, input: Option<&[i64]>) -> Result<Output, Problem> {
        self.run(position, slot, input).map_err(trouble)?.map_err(|fault| {
            let problem = faulted(&fault.system, &fault.reason);
            self.report.faults.push(fault);
            problem
        })
    }
}

fn faulted(system: &str, reason: &str) -> Problem {
    Problem::new(format!("`{system}` faulted: {reason}")).with_kind(ProblemKind::ModFault)
}

/// The answer to `ui.input`: the widget's position, and its new value.
fn input_cells(widget: &Widget, control: &Control, input: &Input) -> Result<Vec<i64>, Problem> {
    let mut cells = vec![control.position as i64];
    match (input, &widget.kind, control.scale) {
        (Input::Press { .. }, WidgetKind::Button { .. }, _) => {}
        (Input::Check { checked, .. }, WidgetKind::Checkbox { .. }, _) => cells.push(i64::from(*checked)),
        (Input::Slide { value, .. }, _, Some(_)) if !value.is_finite() => {
            return Err(bad_input(format!("a slider cannot move to {value}")));
        }
        (Input::Slide { value, .. }, _, Some(scale)) => cells.push(scale.nearest(*value)),
        (Input::Type { text, .. }, WidgetKind::Field { max_bytes, .. }, _) => {
            append_text(&text[..text.floor_char_boundary(*max_bytes as usize)], &mut cells);
        }
        (Input::Choose { option, .. }, WidgetKind::Choice { .. } | WidgetKind::Tabs { .. }, _) => {
            if widget.children.get(*option as usize).is_none_or(|child| child.is_disabled) {
                let count = widget.children.len();
                let id = quoted(&widget.id);
                return Err(bad_input(format!(
                    "{id} has no option {option}; it has {count}, counted from 0"
                )));
            }
            cells.push(i64::from(*option));
        }
        _ => return Err(bad_input(format!("{} does not take this kind of input", quoted(&widget.id)))),
    }
    Ok(cells)
}

fn place<const COUNT: usize>(numbers: [f64; COUNT]) -> Result<[i64; COUNT], Problem> {
    match numbers.iter().find(|number| !number.is_finite()) {
        Some(number) => Err(bad_input(format!("{number} is no place in the world"))),
        None => Ok(numbers.map(fx_bits)),
    }
}

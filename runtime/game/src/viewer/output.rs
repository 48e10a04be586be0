//! From the output of one run of a panel to its widgets and its effects.

use std::collections::HashMap;
use std::fmt::Write;

use modstep_core::Fx;
use modstep_core::ui::{END, action, modifier, widget};
use modstep_mods::ModSet;
use modstep_sim::{Command, ModId, Program};
use modstep_world::Tables;

use super::assets::Assets;
use super::cells::{BadOutput, Cells, TEXT_BYTES_MAX, invalid, too_many};
use super::phrases::Phrases;
use super::screen::{Style, Widget, WidgetKind};
use super::slider::{Scale, fx_to_float};
use crate::{Locale, World};

const WIDGETS_MAX: usize = 4096;
const DEPTH_MAX: usize = 16;
/// The most commands for one input, and the most windows that it opens.
const COMMANDS_MAX: usize = 64;

/// What one run gave.
#[derive(Default)]
pub(super) struct Output {
    pub title: Option<String>,
    pub widgets: Vec<Widget>,
    /// One for each widget that takes input, in order.
    pub controls: Vec<Control>,
    pub effects: Effects,
}

/// What the host keeps of a widget that takes input.
pub(super) struct Control {
    /// Its position among all the widgets of its run, by which the mod knows it.
    pub position: usize,
    pub scale: Option<Scale>,
    pub sends: Option<Sends>,
}

/// The command of a button.
pub(super) enum Sends {
    Command(Command),
    /// Its owner is not in the game.
    Absent,
}

/// What a run asked for. None of it has happened yet.
#[derive(Default)]
pub(super) struct Effects {
    /// Each local state's position in the program, and its new value.
    pub stores: Vec<(usize, Vec<i64>)>,
    pub commands: Vec<Command>,
    /// Positions among the program's panels.
    pub opens: Vec<usize>,
    pub closes: bool,
}

/// Where a mod's output finds what it names.
pub(super) struct Surroundings<'a> {
    pub program: &'a Program,
    pub mod_set: &'a ModSet,
    pub world: World<'a>,
    pub locale: &'a Locale,
    pub assets: &'a mut Assets,
}

struct Reader<'a> {
    around: Surroundings<'a>,
    mod_id: ModId,
    has_input: bool,
    phrases: Phrases<'a>,
    /// The widgets that have not ended yet, outermost first.
    open: Vec<Widget>,
    widget_count: usize,
    output: Output,
}

impl Output {
    /// `has_input` says whether the run answered something that the viewer did.
    pub fn read(
        cells: &[i64],
        mod_id: ModId,
        has_input: bool,
        around: Surroundings<'_>,
    ) -> Result<Self, BadOutput> {
        let mut reader = Reader {
            phrases: Phrases::new(around.program, mod_id, around.world, around.locale),
            around,
            mod_id,
            has_input,
            open: Vec::new(),
            widget_count: 0,
            output: Self::default(),
        };
        let mut cells = Cells(cells);
        while let Some((number, mut operands)) = cells.instruction()? {
            match number {
                END => reader.end()?,
                widget::TEXT..=widget::TABLE => reader.add(number, &mut operands)?,
                modifier::TOOLTIP..=modifier::ID => reader.modify(number, &mut operands)?,
                _ => reader.act(number, &mut operands)?,
            }
            operands.finish(number)?;
        }
        if !reader.open.is_empty() {
            return Err(invalid("its output stops inside a widget that holds others"));
        }
        let mut output = reader.output;
        finish(&mut output.widgets, false, &mut HashMap::with_capacity(output.controls.len()));
        Ok(output)
    }

    /// Each widget that takes input, with its control.
    pub fn controls(&mut self) -> impl Iterator<Item = (&mut Widget, &Control)> {
        let mut pending: Vec<&mut Widget> = self.widgets.iter_mut().rev().collect();
        let widgets = std::iter::from_fn(move || {
            loop {
                let widget = pending.pop()?;
                if widget.kind.takes_input() {
                    return Some(widget);
                }
                pending.extend(widget.children.iter_mut().rev());
            }
        });
        self.controls.iter().zip(widgets).map(|(control, widget)| (widget, control))
    }
}

/// Disables what is inside a disabled widget, and numbers the ids that are used more than once.
fn finish(widgets: &mut [Widget], is_disabled: bool, uses: &mut HashMap<String, usize>) {
    for widget in widgets {
        widget.is_disabled |= is_disabled;
        finish(&mut widget.children, widget.is_disabled, uses);
        if !widget.kind.takes_input() {
            continue;
        }
        // Only an id that the host has numbered has a `#`, so those cannot collide with a mod's.
        if widget.id.is_empty() || widget.id.contains('#') {
            widget.id = format!("_{}", widget.id.replace('#', "_"));
        }
        match uses.get_mut(&widget.id) {
            Some(count) => {
                *count += 1;
                _ = write!(widget.id, "#{count}");
            }
            None => _ = uses.insert(widget.id.clone(), 1),
        }
    }
}

impl<'a> Reader<'a> {
    fn siblings(&mut self) -> &mut Vec<Widget> {
        self.open.last_mut().map_or(&mut self.output.widgets, |parent| &mut parent.children)
    }

    fn add(&mut self, number: i64, cells: &mut Cells<'a>) -> Result<(), BadOutput> {
        if self.widget_count == WIDGETS_MAX {
            return Err(too_many("widgets", WIDGETS_MAX));
        }
        let (kind, scale) = self.read_kind(number, cells)?;
        match self.open.last().map(|parent| &parent.kind) {
            Some(WidgetKind::Table) if number != widget::ROW => {
                return Err(invalid("a table holds only rows"));
            }
            Some(WidgetKind::Choice { .. } | WidgetKind::Tabs { .. }) if number != widget::TEXT => {
                return Err(invalid("the options of a choice are texts"));
            }
            _ => {}
        }
        let mut id = String::new();
        let mut text = String::new();
        if number < widget::ROW {
            let label = self.phrases.read(cells)?;
            text = self.phrases.translate(&label)?;
            if kind.takes_input() {
                id = label.name().into_owned();
                self.phrases.count(id.len())?;
                self.output.controls.push(Control { position: self.widget_count, scale, sends: None });
            }
        }
        self.widget_count += 1;
        let widget = Widget {
            kind,
            id,
            text,
            tooltip: String::new(),
            icon: None,
            style: Style::Normal,
            is_disabled: false,
            children: Vec::new(),
        };
        match number {
            ..widget::CHOICE => self.siblings().push(widget),
            _ if self.open.len() == DEPTH_MAX => {
                return Err(too_many("widgets inside each other", DEPTH_MAX));
            }
            _ => self.open.push(widget),
        }
        Ok(())
    }

    fn read_kind(
        &mut self,
        number: i64,
        cells: &mut Cells<'a>,
    ) -> Result<(WidgetKind, Option<Scale>), BadOutput> {
        let kind = match number {
            widget::TEXT => WidgetKind::Text,
            widget::NUMBER => WidgetKind::Number,
            widget::ICON => WidgetKind::Icon,
            widget::PROGRESS => {
                WidgetKind::Progress { value: fx_to_float(cells.cell()?.clamp(0, Fx::ONE.to_bits())) }
            }
            widget::BUTTON => WidgetKind::Button { refusal: None },
            widget::CHECKBOX => WidgetKind::Checkbox { checked: cells.cell()? != 0 },
            widget::SLIDER => {
                let [is_fx, value, min, max, step] = cells.array()?;
                let scale = Scale::new(is_fx != 0, min, max, step)?;
                return Ok((scale.widget(value), Some(scale)));
            }
            widget::FIELD => {
                let max_bytes = cells.cell()?.clamp(0, TEXT_BYTES_MAX as i64) as u32;
                let value = cells.text()?;
                self.phrases.count(value.len())?;
                WidgetKind::Field { value: value.to_owned(), max_bytes }
            }
            widget::CHOICE => WidgetKind::Choice { selected: cells.cell()?.try_into().ok() },
            widget::TABS => WidgetKind::Tabs { selected: cells.cell()?.try_into().ok() },
            widget::ROW => WidgetKind::Row,
            widget::COLUMN => WidgetKind::Column,
            _ => WidgetKind::Table,
        };
        Ok((kind, None))
    }

    fn end(&mut self) -> Result<(), BadOutput> {
        let mut widget =
            self.open.pop().ok_or_else(|| invalid("its output ends a widget that it never began"))?;
        if let WidgetKind::Choice { selected } | WidgetKind::Tabs { selected } = &mut widget.kind {
            selected.take_if(|position| *position as usize >= widget.children.len());
        }
        self.siblings().push(widget);
        Ok(())
    }

    fn modify(&mut self, number: i64, cells: &mut Cells<'a>) -> Result<(), BadOutput> {
        let Self { around, mod_id, phrases, open, output, .. } = self;
        let siblings = open.last_mut().map_or(&mut output.widgets, |parent| &mut parent.children);
        let widget =
            siblings.last_mut().ok_or_else(|| invalid("its output changes a widget before it adds one"))?;
        match number {
            modifier::TOOLTIP => widget.tooltip = phrases.text(cells)?,
            modifier::ICON => {
                let path = phrases.read_path(cells)?;
                let mod_name = around.program.mod_name(*mod_id);
                widget.icon = around.assets.find(around.mod_set, *mod_id, mod_name, &path).cloned();
            }
            modifier::STYLE => {
                let styles = [Style::Normal, Style::Heading, Style::Weak, Style::Good, Style::Bad];
                let style = usize::try_from(cells.cell()?).ok().and_then(|position| styles.get(position));
                widget.style = *style.ok_or_else(|| invalid("there is no such style"))?;
            }
            modifier::DISABLE => widget.is_disabled = true,
            modifier::SENDS => {
                let is_button = matches!(widget.kind, WidgetKind::Button { .. });
                let control =
                    output.controls.last_mut().filter(|control| is_button && control.sends.is_none());
                let control =
                    control.ok_or_else(|| invalid("only a button sends a command, and only one"))?;
                control.sends =
                    Some(read_command(around, *mod_id, cells)?.map_or(Sends::Absent, Sends::Command));
            }
            _ if widget.kind.takes_input() => {
                let suffix = phrases.read(cells)?;
                let suffix = suffix.name();
                phrases.count(suffix.len())?;
                widget.id.extend([":", &suffix]);
            }
            _ => return Err(invalid("it gave an id to a widget that takes no input")),
        }
        Ok(())
    }

    fn act(&mut self, number: i64, cells: &mut Cells<'a>) -> Result<(), BadOutput> {
        let program = self.around.program;
        let effects = &mut self.output.effects;
        match number {
            action::TITLE => self.output.title = Some(self.phrases.text(cells)?),
            action::STORE => {
                let position = program.find_local(self.mod_id, cells.cell()? as u64).map_err(invalid)?;
                let local = &program.locals()[position];
                let value = cells.rest();
                let checked = self.around.world.0.check_value(&local.layout, value);
                checked.map_err(|cause| invalid(format!("it gave `{}` a bad value: {cause}", local.name)))?;
                effects.stores.push((position, value.to_vec()));
            }
            action::SEND | action::OPEN | action::CLOSE if !self.has_input => {
                return Err(invalid(
                    "it sent a command, or opened or closed a panel, though the player did nothing",
                ));
            }
            action::SEND if effects.commands.len() == COMMANDS_MAX => {
                return Err(too_many("commands for one input", COMMANDS_MAX));
            }
            action::SEND => effects.commands.extend(read_command(&self.around, self.mod_id, cells)?),
            action::OPEN if effects.opens.len() == COMMANDS_MAX => {
                return Err(too_many("panels opened for one input", COMMANDS_MAX));
            }
            action::OPEN => effects.opens.extend(find_panel(program, self.mod_id, cells.text()?)?),
            action::CLOSE => effects.closes = true,
            _ => return Err(invalid(format!("a panel has no instruction {number}"))),
        }
        Ok(())
    }
}

fn read_command(
    around: &Surroundings<'_>,
    mod_id: ModId,
    cells: &mut Cells<'_>,
) -> Result<Option<Command>, BadOutput> {
    let table = cells.cell()? as u64;
    around.program.listed_command(mod_id, table, cells.rest(), around.world.0).map_err(invalid)
}

/// The window or tool that a mod calls `name` or `mod.name`, or `None` if that other mod is absent.
fn find_panel(program: &Program, mod_id: ModId, name: &str) -> Result<Option<usize>, BadOutput> {
    let (owner, short_name) = name.split_once('.').unwrap_or((program.mod_name(mod_id), name));
    let found = program.panels().iter().position(|panel| {
        let can_open = panel.kind.is_tool() || panel.kind == modstep_sim::PanelKind::Window;
        can_open && panel.name.split_once('.') == Some((owner, short_name))
    });
    if found.is_none() && program.find_mod(owner).is_some() {
        let shown: String = name.chars().take(130).collect();
        return Err(invalid(format!(
            "it opened {shown:?}, which is no window or tool (is it in `export!`?)"
        )));
    }
    Ok(found)
}

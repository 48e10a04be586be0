//! The runs of panels for one call of a viewer.

use modstep_sim::{Command, PanelKind, PanelOutline, SEATS, Trouble, ViewerRunner, ViewerState};
use modstep_world::entity;

use super::assets::Assets;
use super::cells::invalid;
use super::forecasts::{Budget, Forecaster};
use super::output::{Output, Sends, Surroundings};
use super::screen::{Panel, Selection, WidgetKind};
use super::state::PanelState;
use crate::{Fault, Locale, Pack, Report, World};

/// It only reads the game, and changes only the viewer. Use it on one of the pack's threads.
pub(super) struct Pass<'a> {
    pub pack: &'a Pack,
    pub world: &'a modstep_world::World,
    pub runner: &'a ViewerRunner,
    pub seat: Option<u32>,
    pub selection: Option<&'a Selection>,
    /// The position of the tool in hand.
    pub tool: Option<usize>,
    pub locale: &'a Locale,
    pub panels: &'a mut [PanelState],
    pub locals: &'a mut [Vec<i64>],
    pub assets: &'a mut Assets,
    pub forecaster: Forecaster<'a>,
    pub report: &'a mut Report,
}

/// A seat as an entity, or zero if the world has no such seat.
pub(super) fn seat_entity(seat: Option<u32>, world: &modstep_world::World) -> i64 {
    let seats = &world[SEATS];
    seat.filter(|seat| seats.alive().contains(*seat)).map_or(entity::NONE, |seat| seats.id(seat))
}

impl<'a> Pass<'a> {
    pub fn outline(&self, position: usize) -> &'a PanelOutline {
        &self.pack.0.program.panels()[position]
    }

    /// If a panel is open or its entity is selected: the slot that it runs for.
    pub fn shown_slot(&self, position: usize) -> Option<u32> {
        let panel = self.outline(position);
        let slot = match (panel.kind, panel.table) {
            (PanelKind::Window, _) => self.panels[position].is_open.then_some(0),
            (PanelKind::Attached, Some(table)) => {
                let table = &self.world[table];
                let selection = self.selection.filter(|selection| selection.table == table.schema().name)?;
                table.living(entity::parse(&selection.id)?)
            }
            _ => None,
        };
        slot.filter(|_| self.runner.is_active(panel, self.world))
    }

    /// Runs a panel, and applies nothing of its output. With `input`, the run answers something that the viewer did.
    pub fn run(
        &mut self,
        position: usize,
        slot: u32,
        input: Option<&[i64]>,
    ) -> Result<Result<Output, Fault>, Trouble> {
        let panel = self.outline(position);
        let seat = seat_entity(self.seat, self.world);
        let state = ViewerState { seat, locals: self.locals, input: input.unwrap_or_default() };
        let cells = match self.runner.run_panel(panel, slot, &state, self.world, &mut self.report.log)? {
            Ok(cells) => cells,
            Err(fault) => return Ok(Err(fault)),
        };
        let around = Surroundings {
            program: &self.pack.0.program,
            mod_set: &self.pack.0.mod_set,
            world: World(self.world),
            locale: self.locale,
            assets: self.assets,
        };
        let output = Output::read(&cells, panel.mod_id, input.is_some(), around).and_then(|output| {
            let may_show = panel.kind.has_widgets() || output.widgets.is_empty();
            if may_show {
                Ok(output)
            } else {
                Err(invalid("it showed a widget, and a tool or a hotkey has none"))
            }
        });
        Ok(output.map_err(|(kind, reason)| self.runner.fault(panel, self.world, kind, reason)))
    }

    /// Why a command of the viewer's would be refused, in the viewer's language.
    pub fn refusal(&mut self, command: &Command, budget: &mut Budget) -> Result<Option<String>, Trouble> {
        let reason = self.forecaster.refusal(&self.signed(command.clone()), budget)?;
        Ok(reason.map(|reason| self.locale.text(&reason).to_owned()))
    }

    pub fn signed(&self, mut command: Command) -> Command {
        command.seat = self.seat;
        command
    }

    pub fn button_refusal(&mut self, sends: &Sends, budget: &mut Budget) -> Result<Option<String>, Trouble> {
        match sends {
            Sends::Command(command) => self.refusal(command, budget),
            Sends::Absent => Ok(Some("the mod that has this command is not in the game".into())),
        }
    }

    /// Runs a panel for the screen, unless it is not shown or has nothing to show.
    pub fn show(&mut self, position: usize) -> Result<Option<Panel>, Trouble> {
        let Some(slot) = self.shown_slot(position) else { return Ok(None) };
        let mut output = Output::default();
        if self.panels[position].fault.is_none() {
            match self.run(position, slot, None)? {
                Ok(shown) => output = shown,
                Err(fault) => {
                    self.panels[position].fault = Some(fault.reason.clone());
                    self.report.faults.push(fault);
                }
            }
        }
        for (local, value) in output.effects.stores.drain(..) {
            self.locals[local] = value;
        }
        let panel = self.outline(position);
        let mut budget = Budget::new(self.runner.fuel(panel));
        for (widget, control) in output.controls().filter(|(widget, _)| !widget.is_disabled) {
            if let (WidgetKind::Button { refusal }, Some(sends)) = (&mut widget.kind, &control.sends) {
                *refusal = self.button_refusal(sends, &mut budget)?;
                widget.is_disabled = refusal.is_some();
            }
        }
        let state = &self.panels[position];
        Ok((state.fault.is_some() || !output.widgets.is_empty()).then(|| Panel {
            name: panel.name.clone(),
            title: output.title.unwrap_or_else(|| state.title.clone()),
            entity: self.selection.filter(|_| panel.kind == PanelKind::Attached).cloned(),
            fault: state.fault.clone(),
            widgets: output.widgets,
        }))
    }
}

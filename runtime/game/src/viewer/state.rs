//! What a viewer knows of one pack, and has done with its panels.

use std::collections::BTreeSet;

use modstep_sim::{PanelKind, PanelOutline, Program, ViewerRunner};
use modstep_world::{Tables, World};

use super::assets::Assets;
use super::forecasts::Forecasts;
use super::preferences::{Preferences, carry_over};
use super::screen::{Action, ActionKind, Pick, Tool};
use crate::{Locale, Pack};

pub(super) struct PackState {
    pub pack: Pack,
    pub runner: ViewerRunner,
    /// One for each of the program's.
    pub panels: Vec<PanelState>,
    /// One for each of the program's.
    pub locals: Vec<Vec<i64>>,
    /// The position of the tool in hand.
    pub tool: Option<usize>,
    pub assets: Assets,
    pub forecasts: Forecasts,
}

#[derive(Default)]
pub(super) struct PanelState {
    pub title: String,
    /// The keys that start it, unless another action has taken them.
    pub keys: String,
    pub is_open: bool,
    /// Why it has stopped.
    pub fault: Option<String>,
}

impl PackState {
    pub fn new(pack: &Pack, preferences: &Preferences, locale: &Locale) -> Self {
        let program = &pack.0.program;
        let start = |panel: &PanelOutline| PanelState { is_open: panel.starts_open, ..PanelState::default() };
        let mut state = Self {
            pack: pack.clone(),
            runner: ViewerRunner::new(program.clone()),
            panels: program.panels().iter().map(start).collect(),
            locals: program.locals().iter().map(|local| local.default.clone()).collect(),
            tool: None,
            assets: Assets::default(),
            forecasts: Forecasts::default(),
        };
        state.translate_titles(locale);
        state.restore(preferences);
        state
    }

    pub fn program(&self) -> &Program {
        &self.pack.0.program
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.program().panels().iter().position(|panel| panel.name == name)
    }

    pub fn translate_titles(&mut self, locale: &Locale) {
        for (panel, state) in self.pack.0.program.panels().iter().zip(&mut self.panels) {
            let key = panel.name.replacen('.', ".panel.", 1);
            let title = locale.text(&key);
            state.title = if title == key { panel.name.clone() } else { title.to_owned() };
        }
    }

    /// Keys that the player chose come before defaults, and then the first action in load order has them.
    pub fn bind_keys(&mut self, preferences: &Preferences) {
        let panels = self.pack.0.program.panels();
        let mut order: Vec<usize> = (0..panels.len()).collect();
        order.sort_by_key(|position| !preferences.keys.contains_key(&panels[*position].name));
        let mut taken = BTreeSet::new();
        for position in order {
            let panel = &panels[position];
            let keys = preferences.keys.get(&panel.name).unwrap_or(&panel.keys);
            let can_have = panel.kind != PanelKind::Attached && taken.insert(keys);
            self.panels[position].keys = if can_have { keys.clone() } else { String::new() };
        }
    }

    /// A blank world has the prototypes and no entities, so references to those of another game are dropped.
    pub fn restore(&mut self, preferences: &Preferences) {
        self.bind_keys(preferences);
        let loaded = &self.pack.0;
        for (local, cells) in loaded.program.locals().iter().zip(&mut self.locals) {
            if let Some(value) = preferences.locals.get(&local.name).filter(|_| local.is_kept) {
                *cells = carry_over(local, value, &loaded.blank_world);
            }
        }
    }

    pub fn store(&self, preferences: &mut Preferences) {
        for (local, cells) in
            self.program().locals().iter().zip(&self.locals).filter(|(local, _)| local.is_kept)
        {
            preferences.locals.insert(local.name.clone(), self.pack.0.blank_world.decode(&local.ty, cells));
        }
    }

    /// Goes on from the state for another pack, as after a mod was edited.
    pub fn take_over(&mut self, old: &Self, world: &World) {
        for (local, cells) in old.program().locals().iter().zip(&old.locals) {
            let locals = self.pack.0.program.locals();
            if let Some(position) = locals.iter().position(|new| new.name == local.name) {
                let value = old.pack.0.blank_world.decode(&local.ty, cells);
                self.locals[position] = carry_over(&locals[position], &value, world);
            }
        }
        for (panel, state) in old.program().panels().iter().zip(&old.panels) {
            if let Some(position) = self.find(&panel.name).filter(|_| panel.kind == PanelKind::Window) {
                self.panels[position].is_open = state.is_open;
            }
        }
    }

    /// Drops the references to entities that this world has never had, as after an earlier save was loaded.
    pub fn fit_locals(&mut self, world: &World) {
        for (local, cells) in self.pack.0.program.locals().iter().zip(&mut self.locals) {
            if world.check_value(&local.layout, cells).is_err() {
                *cells = carry_over(local, &world.decode(&local.ty, cells), world);
            }
        }
    }

    /// Opens or closes a window, or takes up or puts down a tool. A panel that has faulted gets another run.
    pub fn set_active(&mut self, position: usize, is_active: bool) {
        self.panels[position].fault = None;
        match self.program().panels()[position].kind {
            PanelKind::Window => self.panels[position].is_open = is_active,
            kind if kind.is_tool() && is_active => self.tool = Some(position),
            _ => _ = self.tool.take_if(|tool| *tool == position),
        }
    }

    pub fn is_active(&self, position: usize) -> bool {
        self.panels[position].is_open || self.tool == Some(position)
    }

    pub fn actions(&self, world: &World) -> Vec<Action> {
        let panels = self.program().panels().iter().zip(&self.panels).enumerate();
        let actions = panels.filter_map(|(position, (panel, state))| {
            let kind = match panel.kind {
                _ if !self.runner.is_active(panel, world) => return None,
                PanelKind::Attached => return None,
                PanelKind::Window => ActionKind::Window,
                PanelKind::Hotkey => ActionKind::Hotkey,
                _ => ActionKind::Tool,
            };
            Some(Action {
                name: panel.name.clone(),
                kind,
                title: state.title.clone(),
                keys: state.keys.clone(),
                is_active: self.is_active(position),
            })
        });
        actions.collect()
    }

    pub fn tool_in_hand(&self, world: &World) -> Option<Tool> {
        let position = self.tool?;
        let panel = &self.program().panels()[position];
        let picks = match panel.kind {
            PanelKind::PointTool => Pick::Point,
            PanelKind::AreaTool => Pick::Area,
            _ => Pick::Entity,
        };
        self.runner.is_active(panel, world).then(|| Tool {
            name: panel.name.clone(),
            title: self.panels[position].title.clone(),
            picks,
            table: panel.table.map(|table| world[table].schema().name.clone()),
        })
    }
}

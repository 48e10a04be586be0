//! Unit tests of panels, tools and the labels of views.

use modstep_core::ui::{END, action, drawing, modifier, phrase, widget};

use super::drawing::Area;
use super::instructions::append_text;
use super::widgets::Ui;
use crate::any::{Command, SeatTable};
use crate::host::test_world::WORLD;
use crate::values::{Reader, append, only_cell};
use crate::{Detached, Fx, Number, Ref};

/// Runs a panel's function in a unit test, as a host would for a player.
///
/// Each input runs the function with that input, and then again to show the result. No command is handled or tried.
/// A method panics if the widget is not there, is disabled, or is of another kind.
///
/// ```
/// # use modstep_sdk::prelude::*;
/// # use modstep_sdk::ui::*;
/// # #[command] struct Feed { amount: i64 }
/// # #[local] struct Draft { amount: i64 }
/// #[panel]
/// fn trough(#[local] draft: &mut Draft, ui: &mut Ui) {
///     ui.slider("herds.amount", &mut draft.amount, 1..=10, 1);
///     ui.button(phrase!("herds.feed", amount = draft.amount)).sends(Feed { amount: draft.amount });
/// }
///
/// let mut draft = Draft::default();
/// let mut panel = TestPanel::new(|ui| trough(&mut draft, ui));
/// panel.slide("herds.amount", 7).press("herds.feed");
/// assert_eq!(panel.texts(), ["herds.amount", "herds.feed(amount=7)"]);
/// assert_eq!(panel.sent::<Feed>(), [Feed { amount: 7 }]);
/// ```
pub struct TestPanel<F> {
    function: F,
    widgets: Vec<ShownWidget>,
    /// Each command's table, and then its cells.
    commands: Vec<Vec<i64>>,
    opened: Vec<String>,
    is_closed: bool,
}

#[derive(Default)]
struct ShownWidget {
    kind: i64,
    id: String,
    text: Option<String>,
    /// The position of the widget that holds it.
    parent: Option<usize>,
    is_disabled: bool,
    command: Option<Vec<i64>>,
}

impl<F: FnMut(&mut Ui)> TestPanel<F> {
    /// Runs the function once. For a tool or a hotkey, that is all there is to do.
    pub fn new(function: F) -> Self {
        let mut panel = Self {
            function,
            widgets: Vec::new(),
            commands: Vec::new(),
            opened: Vec::new(),
            is_closed: false,
        };
        panel.run(Vec::new());
        panel
    }

    /// Presses the button with this id.
    #[track_caller]
    pub fn press(&mut self, id: &str) -> &mut Self {
        self.input(id, &[widget::BUTTON], &[])
    }

    /// Ticks or clears a checkbox.
    #[track_caller]
    pub fn check(&mut self, id: &str, is_checked: bool) -> &mut Self {
        self.input(id, &[widget::CHECKBOX], &[i64::from(is_checked)])
    }

    /// Moves a slider.
    #[track_caller]
    pub fn slide<N: Number>(&mut self, id: &str, value: N) -> &mut Self {
        self.input(id, &[widget::SLIDER], &[only_cell(value)])
    }

    /// Replaces the text of a field.
    #[track_caller]
    pub fn type_text(&mut self, id: &str, text: &str) -> &mut Self {
        let mut cells = Vec::new();
        append_text(text, &mut cells);
        self.input(id, &[widget::FIELD], &cells)
    }

    /// Chooses an option or a tab, counted from zero.
    #[track_caller]
    pub fn choose(&mut self, id: &str, option: u32) -> &mut Self {
        self.input(id, &[widget::CHOICE, widget::TABS], &[option.into()])
    }

    /// The text of each widget that has one, untranslated: `key`, `key(name=value, name=value)` or a value.
    pub fn texts(&self) -> Vec<String> {
        self.widgets.iter().filter_map(|widget| widget.text.clone()).collect()
    }

    /// Whether there is a widget with this id, and the panel has not disabled it.
    pub fn is_enabled(&self, id: &str) -> bool {
        self.widgets.iter().any(|widget| widget.id == id && !widget.is_disabled)
    }

    /// The commands that have been sent, in order.
    pub fn sent<C: Command>(&self) -> Vec<C> {
        let commands = self.commands.iter().filter(|cells| cells[0] == C::ID as i64);
        commands.map(|cells| C::from_cells(&cells[1..])).collect()
    }

    /// The names that have been given to [`Ui::open`], in order.
    pub fn opened(&self) -> &[String] {
        &self.opened
    }

    /// Whether [`Ui::close`] has been called.
    pub fn closed(&self) -> bool {
        self.is_closed
    }

    #[track_caller]
    fn input(&mut self, id: &str, kinds: &[i64], value: &[i64]) -> &mut Self {
        let Some(position) = self.widgets.iter().position(|widget| widget.id == id && !id.is_empty()) else {
            let ids: Vec<_> =
                self.widgets.iter().map(|widget| &widget.id).filter(|id| !id.is_empty()).collect();
            panic!("the panel has no widget {id:?}; it has {ids:?}");
        };
        let widget = &self.widgets[position];
        assert!(kinds.contains(&widget.kind), "{id:?} does not take this kind of input");
        assert!(!widget.is_disabled, "{id:?} is disabled");
        self.commands.extend(widget.command.clone());
        self.run([&[position as i64], value].concat());
        let effects = (self.commands.len(), self.opened.len());
        self.run(Vec::new());
        assert_eq!(
            effects,
            (self.commands.len(), self.opened.len()),
            "the panel acts though nothing was used"
        );
        self
    }

    fn run(&mut self, input: Vec<i64>) {
        let mut ui = Ui::new(input);
        (self.function)(&mut ui);
        self.widgets.clear();
        let mut parent = None;
        let mut last = 0;
        for (number, mut operands) in instructions(&ui.cells) {
            match number {
                END => {
                    last = parent.unwrap_or_default();
                    parent = self.widgets[last].parent;
                }
                widget::TEXT..=widget::TABLE => {
                    last = self.widgets.len();
                    self.widgets.push(ShownWidget { parent, ..ShownWidget::read(number, operands) });
                    parent = if number >= widget::CHOICE { Some(last) } else { parent };
                }
                modifier::DISABLE => {
                    self.widgets[last..].iter_mut().for_each(|widget| widget.is_disabled = true)
                }
                modifier::SENDS => self.widgets[last].command = Some(operands.0.to_vec()),
                modifier::ID => self.widgets[last].id += &format!(":{}", read_phrase(&mut operands).name),
                action::SEND => self.commands.push(operands.0.to_vec()),
                action::OPEN => self.opened.push(operands.value()),
                action::CLOSE => self.is_closed = true,
                _ => {}
            }
        }
        self.number_twins();
    }

    fn number_twins(&mut self) {
        let mut uses = std::collections::BTreeMap::new();
        for widget in self.widgets.iter_mut().filter(|widget| !widget.id.is_empty()) {
            let count = uses.entry(widget.id.clone()).or_insert(0);
            *count += 1;
            if *count > 1 {
                widget.id += &format!("#{count}");
            }
        }
    }
}

impl ShownWidget {
    fn read(kind: i64, mut operands: Reader<'_>) -> Self {
        match kind {
            widget::ROW.. => return Self { kind, ..Self::default() },
            widget::PROGRESS | widget::CHECKBOX | widget::CHOICE | widget::TABS => _ = operands.take(1),
            widget::SLIDER => _ = operands.take(5),
            widget::FIELD => _ = (operands.take(1), operands.value::<String>()),
            _ => {}
        }
        let label = read_phrase(&mut operands);
        let id = if kind >= widget::BUTTON { label.name } else { String::new() };
        Self { kind, id, text: Some(label.text), ..Self::default() }
    }
}

/// Views and panels.
impl Detached {
    /// Makes [`Cx::seat`](crate::Cx::seat) give this seat whatever the current row is, as in a view or a panel.
    pub fn set_viewer<S: SeatTable>(&mut self, seat: Ref<S>) {
        self.run.has_viewer = true;
        WORLD.with_borrow_mut(|world| world.viewer = seat.to_bits());
    }

    /// Sets what [`Cx::visible_area`](crate::Cx::visible_area) gives.
    pub fn set_visible_area(&mut self, area: Area) {
        let mut cells = Vec::new();
        append(&area, &mut cells);
        WORLD.with_borrow_mut(|world| world.ui_input = cells);
    }

    /// The text of each label that was drawn, as in [`TestPanel::texts`].
    pub fn drawn_labels(&self) -> Vec<String> {
        drawn(drawing::LABEL, 5).map(|phrase| phrase.text).collect()
    }

    /// The path of each image that was drawn.
    pub fn drawn_images(&self) -> Vec<String> {
        drawn(drawing::IMAGE, 11).map(|phrase| phrase.name).collect()
    }
}

/// The phrase of each instruction of a view's that has this number, which comes after so many other cells.
fn drawn(wanted: i64, skipped: usize) -> impl Iterator<Item = ShownPhrase> {
    let output = WORLD.with_borrow(|world| world.ui_output.clone());
    let found = instructions(&output).filter(|(number, _)| *number == wanted);
    let phrases: Vec<_> =
        found.map(|(_, operands)| read_phrase(&mut Reader(&operands.0[skipped..]))).collect();
    phrases.into_iter()
}

fn instructions(cells: &[i64]) -> impl Iterator<Item = (i64, Reader<'_>)> {
    let mut reader = Reader(cells);
    std::iter::from_fn(move || {
        let &[number, length] = reader.0.first_chunk()?;
        Some((number, Reader(&reader.take(2 + length as usize)[2..])))
    })
}

struct ShownPhrase {
    /// Its key or its value.
    name: String,
    /// That, and its arguments.
    text: String,
}

fn read_phrase(cells: &mut Reader<'_>) -> ShownPhrase {
    let name = match cells.value::<i64>() {
        phrase::KEY => return read_key(cells),
        phrase::PLAIN => cells.value(),
        phrase::INT => cells.value::<i64>().to_string(),
        phrase::FX => cells.value::<Fx>().to_string(),
        phrase::BOOL => cells.value::<bool>().to_string(),
        phrase::ROW => row_name(cells.value::<i64>() as u64, cells.value()),
        _ => {
            let items: Vec<_> = (0..cells.value::<i64>()).map(|_| read_phrase(cells).text).collect();
            format!("[{}]", items.join(", "))
        }
    };
    ShownPhrase { text: name.clone(), name }
}

fn read_key(cells: &mut Reader<'_>) -> ShownPhrase {
    let mut key: String = cells.value();
    let mut arguments = Vec::new();
    for _ in 0..cells.value::<i64>() {
        let name: String = cells.value();
        let value = read_phrase(cells);
        match format!("{{{name}}}") {
            placeholder if key.contains(&placeholder) => key = key.replace(&placeholder, &value.name),
            _ => arguments.push(format!("{name}={}", value.text)),
        }
    }
    let text = if arguments.is_empty() { key.clone() } else { format!("{key}({})", arguments.join(", ")) };
    ShownPhrase { name: key, text }
}

/// A prototype's name, or else `slot:generation`.
fn row_name(table: u64, entity: i64) -> String {
    let name = WORLD.with_borrow(|world| {
        let mut names = world.names.iter();
        names.find(|((of, _), id)| *of == table && **id == entity).map(|((_, name), _)| name.clone())
    });
    name.unwrap_or_else(|| format!("{:?}", Ref::<()>::from_bits(entity)))
}

//! The widgets of a panel.

use std::ops::RangeInclusive;

use modstep_core::ui::{END, action, modifier, widget};

use super::instructions::{append_instruction, append_text, output};
use super::phrases::ToPhrase;
use crate::any::{Command, Value};
use crate::values::only_cell;
use crate::{Fx, Number, host};

/// What a panel, a tool or a hotkey shows and does.
///
/// A panel's function runs for each frame and lists its widgets anew, from top to bottom. When the player uses one,
/// the function runs once more: the call that adds that widget then changes its value, or says that it was pressed.
pub struct Ui {
    pub(super) cells: Vec<i64>,
    widget_count: i64,
    /// The position of the widget that was used, and its new value.
    input: Vec<i64>,
}

/// The widget that was just added.
pub struct Widget<'a> {
    cells: &'a mut Vec<i64>,
    was_used: bool,
}

/// How a widget should stand out. The game chooses the fonts and colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// Not at all.
    Normal,
    /// The heading of a section.
    Heading,
    /// A side note.
    Weak,
    /// Something welcome.
    Good,
    /// A loss or a warning.
    Bad,
}

/// Widgets that only show something.
impl Ui {
    /// Words, which may wrap.
    pub fn text(&mut self, text: impl ToPhrase) -> Widget<'_> {
        self.add(widget::TEXT, &[], &text)
    }

    /// The heading of a section.
    pub fn heading(&mut self, text: impl ToPhrase) -> Widget<'_> {
        self.text(text).style(Style::Heading)
    }

    /// A text that lines up on the right, for a table's figures.
    pub fn number(&mut self, text: impl ToPhrase) -> Widget<'_> {
        self.add(widget::NUMBER, &[], &text)
    }

    /// An [icon](Widget::icon) alone. Its description is for those who cannot see it.
    pub fn icon(&mut self, path: impl ToPhrase, description: impl ToPhrase) -> Widget<'_> {
        self.add(widget::ICON, &[], &description).icon(path)
    }

    /// A bar that is filled from zero to one, with a text on it.
    pub fn progress(&mut self, text: impl ToPhrase, value: Fx) -> Widget<'_> {
        self.add(widget::PROGRESS, &[value.to_bits()], &text)
    }
}

/// Widgets that take input. The key of each one's label is also its id, by which tests and games know it.
impl Ui {
    /// A button. Say what it [sends](Widget::sends), or ask whether it was [pressed](Widget::pressed).
    pub fn button(&mut self, label: impl ToPhrase) -> Widget<'_> {
        self.add(widget::BUTTON, &[], &label)
    }

    /// A box to tick.
    pub fn checkbox(&mut self, label: impl ToPhrase, value: &mut bool) -> Widget<'_> {
        if let Some(&[checked]) = self.next_input() {
            *value = checked != 0;
        }
        self.add(widget::CHECKBOX, &[i64::from(*value)], &label)
    }

    /// A number in a range, in whole steps from its start. A value outside the range is moved into it.
    pub fn slider<N: Number>(
        &mut self,
        label: impl ToPhrase,
        value: &mut N,
        range: RangeInclusive<N>,
        step: N,
    ) -> Widget<'_> {
        let min = only_cell(*range.start());
        let max = only_cell(*range.end());
        let given = self.next_input().and_then(|input| input.first().copied());
        let cell = given.unwrap_or(only_cell(*value)).min(max).max(min);
        *value = N::from_cells(&[cell]);
        let is_fx = std::any::TypeId::of::<N>() == std::any::TypeId::of::<Fx>();
        self.add(widget::SLIDER, &[i64::from(is_fx), cell, min, max, only_cell(step)], &label)
    }

    /// One line of text, of at most so many bytes. The most is 4,096.
    pub fn field(&mut self, label: impl ToPhrase, value: &mut String, max_bytes: u32) -> Widget<'_> {
        if let Some(input) = self.next_input() {
            *value = String::from_cells(input);
        }
        let mut operands = vec![max_bytes.into()];
        append_text(value, &mut operands);
        self.add(widget::FIELD, &operands, &label)
    }

    /// One of several values, each with its text, as in a drop-down list.
    pub fn choice<V: PartialEq, P: ToPhrase>(
        &mut self,
        label: impl ToPhrase,
        value: &mut V,
        options: impl IntoIterator<Item = (V, P)>,
    ) -> Widget<'_> {
        self.options(widget::CHOICE, &label, value, options)
    }

    /// The same as a row of tabs. Add the chosen tab's widgets after it.
    pub fn tabs<V: PartialEq, P: ToPhrase>(
        &mut self,
        label: impl ToPhrase,
        value: &mut V,
        options: impl IntoIterator<Item = (V, P)>,
    ) -> Widget<'_> {
        self.options(widget::TABS, &label, value, options)
    }
}

/// Widgets that hold others.
impl Ui {
    /// Widgets side by side, or a row of a table.
    pub fn row(&mut self, content: impl FnOnce(&mut Self)) -> Widget<'_> {
        self.container(widget::ROW, content)
    }

    /// Widgets from top to bottom.
    pub fn column(&mut self, content: impl FnOnce(&mut Self)) -> Widget<'_> {
        self.container(widget::COLUMN, content)
    }

    /// [Rows](Self::row) whose widgets line up in columns. The headings, if there are any, are the first row.
    pub fn table(&mut self, headings: &[&str], rows: impl FnOnce(&mut Self)) -> Widget<'_> {
        self.container(widget::TABLE, |ui| {
            if !headings.is_empty() {
                ui.row(|ui| headings.iter().for_each(|heading| _ = ui.text(heading))).style(Style::Heading);
            }
            rows(ui);
        })
    }
}

/// The panel as a whole. A panel may send, open or close only when a widget was used, and faults otherwise.
impl Ui {
    /// Replaces the title, which is otherwise the text of `MOD.panel.NAME`.
    pub fn title(&mut self, title: impl ToPhrase) {
        append_instruction(action::TITLE, &mut self.cells, |cells| title.append_phrase(cells));
    }

    /// Sends a command for the viewer's seat. For a button, [`Widget::sends`] also finds out whether it would be refused.
    pub fn send<C: Command>(&mut self, command: C) {
        append_instruction(action::SEND, &mut self.cells, |cells| append_command(&command, cells));
    }

    /// Opens a window, or takes up a tool: one of this mod's by its name, or another's as `mod.name`.
    pub fn open(&mut self, name: &str) {
        append_instruction(action::OPEN, &mut self.cells, |cells| append_text(name, cells));
    }

    /// Closes this window, or puts down this tool.
    pub fn close(&mut self) {
        self.cells.extend([action::CLOSE, 0]);
    }
}

impl Ui {
    pub(super) fn new(input: Vec<i64>) -> Self {
        Self { cells: Vec::with_capacity(2048), widget_count: 0, input }
    }

    /// The input's value, if it is for the widget that is about to be added.
    #[inline]
    fn next_input(&self) -> Option<&[i64]> {
        self.input
            .split_first()
            .filter(|(position, _)| **position == self.widget_count)
            .map(|(_, value)| value)
    }

    #[inline(never)]
    fn add(&mut self, number: i64, operands: &[i64], label: &dyn ToPhrase) -> Widget<'_> {
        let was_used = self.next_input().is_some();
        self.widget_count += 1;
        append_instruction(number, &mut self.cells, |cells| {
            if !operands.is_empty() {
                cells.extend_from_slice(operands);
            }
            label.append_phrase(cells);
        });
        Widget { cells: &mut self.cells, was_used }
    }

    fn options<V: PartialEq, P: ToPhrase>(
        &mut self,
        number: i64,
        label: &dyn ToPhrase,
        value: &mut V,
        options: impl IntoIterator<Item = (V, P)>,
    ) -> Widget<'_> {
        let chosen = self.next_input().and_then(|input| input.first().copied());
        let selected_cell = self.cells.len() + 2;
        self.add(number, &[-1], label);
        for (position, (option, text)) in (0..).zip(options) {
            if chosen.map_or(option == *value, |chosen| chosen == position) {
                self.cells[selected_cell] = position;
                *value = option;
            }
            self.text(text);
        }
        self.cells.extend([END, 0]);
        Widget { cells: &mut self.cells, was_used: chosen.is_some() }
    }

    fn container(&mut self, number: i64, content: impl FnOnce(&mut Self)) -> Widget<'_> {
        self.widget_count += 1;
        self.cells.extend([number, 0]);
        content(self);
        self.cells.extend([END, 0]);
        Widget { cells: &mut self.cells, was_used: false }
    }
}

impl Widget<'_> {
    /// What to show while the pointer is over it.
    pub fn tooltip(self, text: impl ToPhrase) -> Self {
        self.with(modifier::TOOLTIP, &text)
    }

    /// An image before its text: a path in this mod's `assets` folder, or `mod:path` in another's. A file that is not
    /// there is left out.
    pub fn icon(self, path: impl ToPhrase) -> Self {
        self.with(modifier::ICON, &path)
    }

    /// How it should stand out.
    pub fn style(self, style: Style) -> Self {
        self.cells.extend([modifier::STYLE, 1, style as i64]);
        self
    }

    /// If this is false, neither it nor a widget in it takes input.
    pub fn enabled(self, is_enabled: bool) -> Self {
        if !is_enabled {
            self.cells.extend([modifier::DISABLE, 0]);
        }
        self
    }

    /// For a button: the command that a press sends. The host tries it beforehand, and if it would be refused, the
    /// button is disabled and shows why.
    pub fn sends<C: Command>(self, command: C) -> Self {
        append_instruction(modifier::SENDS, self.cells, |cells| append_command(&command, cells));
        self
    }

    /// Adds `:suffix` to its id. Give each row of a list its entity or prototype, so that a click still means that one
    /// if the list has changed meanwhile. Widgets with one label are otherwise told apart by their order.
    pub fn id(self, suffix: impl ToPhrase) -> Self {
        self.with(modifier::ID, &suffix)
    }

    /// Whether the player has just pressed this button.
    pub fn pressed(self) -> bool {
        self.was_used
    }

    /// Whether the player has just given this widget a value.
    pub fn changed(self) -> bool {
        self.was_used
    }

    #[inline(never)]
    fn with(self, number: i64, phrase: &dyn ToPhrase) -> Self {
        append_instruction(number, self.cells, |cells| phrase.append_phrase(cells));
        self
    }
}

fn append_command<C: Command>(command: &C, cells: &mut Vec<i64>) {
    cells.push(C::ID as i64);
    let start = cells.len();
    cells.resize(start + command.cell_count(), 0);
    command.to_cells(&mut cells[start..]);
}

/// The [`Ui`] of a run, which goes to the host when the run ends.
#[doc(hidden)]
pub struct ShownUi(pub Ui);

impl ShownUi {
    pub fn begin() -> Self {
        Self(Ui::new(host::input()))
    }
}

impl Drop for ShownUi {
    fn drop(&mut self) {
        output(&self.0.cells);
    }
}

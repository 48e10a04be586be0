//! What a viewer does.

use serde::{Deserialize, Serialize};

/// One thing that a player did, for [`Viewer::input`](crate::Viewer::input).
///
/// `panel` and `name` are those of a [`Panel`](crate::Panel) or an [`Action`](crate::Action), and `widget` is a
/// widget's id. An entity is its table and `slot:generation`, or its slot alone. Places are in the world's units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Input {
    /// Presses a button.
    Press { panel: String, widget: String },
    /// Ticks or clears a checkbox.
    Check { panel: String, widget: String, checked: bool },
    /// Moves a slider to the nearest value that it can have.
    Slide { panel: String, widget: String, value: f64 },
    /// Replaces the text of a field. What does not fit is cut off.
    Type { panel: String, widget: String, text: String },
    /// Chooses an option or a tab, counted from zero.
    Choose { panel: String, widget: String, option: u32 },
    /// Opens or closes a window, takes up or puts down a tool, or runs a hotkey.
    Activate { name: String },
    /// Closes a window, or puts down a tool.
    Close { name: String },
    /// Activates whatever these keys, such as `ctrl+d`, are bound to. Other keys do nothing.
    Key { keys: String },
    /// Binds an action to other keys: to none if they are empty, and to its default without any.
    Bind { name: String, keys: Option<String> },
    /// Selects an entity, whose attached panels are then shown.
    Select { table: String, id: String },
    /// Selects nothing.
    Deselect,
    /// Gives a point to the tool in hand.
    PickPoint { x: f64, y: f64 },
    /// Gives an area to the tool in hand.
    PickArea { left: f64, top: f64, right: f64, bottom: f64 },
    /// Gives an entity to the tool in hand.
    PickEntity { table: String, id: String },
}

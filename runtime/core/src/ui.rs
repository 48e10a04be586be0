//! The instructions that panels and views give `ui.output`. docs/formats/panels.md specifies them.
//!
//! An instruction is its number, the number of cells that follow, and those cells.

/// Instructions that add a widget.
pub mod widget {
    pub const TEXT: i64 = 1;
    pub const NUMBER: i64 = 2;
    pub const ICON: i64 = 3;
    pub const PROGRESS: i64 = 4;
    pub const BUTTON: i64 = 5;
    pub const CHECKBOX: i64 = 6;
    pub const SLIDER: i64 = 7;
    pub const FIELD: i64 = 8;
    /// This and those after it hold the widgets up to their [`END`](super::END).
    pub const CHOICE: i64 = 9;
    pub const TABS: i64 = 10;
    pub const ROW: i64 = 11;
    pub const COLUMN: i64 = 12;
    pub const TABLE: i64 = 13;
}

/// Ends a widget that holds others.
pub const END: i64 = 0;

/// Instructions that change the widget before them.
pub mod modifier {
    pub const TOOLTIP: i64 = 32;
    pub const ICON: i64 = 33;
    pub const STYLE: i64 = 34;
    pub const DISABLE: i64 = 35;
    pub const SENDS: i64 = 36;
    pub const ID: i64 = 37;
}

/// Instructions for the panel as a whole.
pub mod action {
    pub const TITLE: i64 = 64;
    pub const STORE: i64 = 65;
    pub const SEND: i64 = 66;
    pub const OPEN: i64 = 67;
    pub const CLOSE: i64 = 68;
}

/// The instructions of views.
pub mod drawing {
    pub const LABEL: i64 = 96;
    pub const IMAGE: i64 = 97;
}

/// The first cell of a phrase, which says what follows.
pub mod phrase {
    pub const PLAIN: i64 = 0;
    pub const KEY: i64 = 1;
    pub const INT: i64 = 2;
    pub const FX: i64 = 3;
    pub const BOOL: i64 = 4;
    pub const ROW: i64 = 5;
    pub const LIST: i64 = 6;
}

//! Panels, tools, hotkeys and local state: what a mod shows one player.
//!
//! They run only on that player's computer, and can change the world only by sending commands. So they cannot cause
//! a desync, and a client mod can have them. docs/panels.md is a guide.
//!
//! ```
//! use modstep_sdk::prelude::*;
//! use modstep_sdk::ui::*;
//!
//! #[command(from = "realm")]
//! struct SetTax { rate: Fx }
//!
//! #[local]
//! struct Draft { rate: Fx }
//!
//! #[panel(keys = "ctrl+t")]
//! fn taxes(#[local] draft: &mut Draft, ui: &mut Ui) {
//!     ui.slider("taxes.rate", &mut draft.rate, fx!(0)..=fx!(0.5), fx!(0.01));
//!     ui.button("taxes.apply").sends(SetTax { rate: draft.rate });
//! }
//!
//! export!(taxes, SetTax);
//! ```

mod drawing;
mod instructions;
mod local;
mod phrases;
#[cfg(not(target_arch = "wasm32"))]
mod testing;
mod widgets;

#[doc(hidden)]
pub use drawing::picked;
pub use drawing::{Area, Label};
#[doc(hidden)]
pub use local::{LocalState, StoredLocal, load_local};
pub use modstep_sdk_macros::{hotkey, local, panel, tool};
pub use phrases::{Phrase, ToPhrase};
#[cfg(not(target_arch = "wasm32"))]
pub use testing::TestPanel;
#[doc(hidden)]
pub use widgets::ShownUi;
pub use widgets::{Style, Ui, Widget};

#[doc(inline)]
pub use crate::__phrase as phrase;

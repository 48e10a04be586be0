//! A web page that shows a running game: its picture, its tables, and what each mod costs.
//!
//! An [`Inspector`] watches a [`Game`](crate::Game) or a [`Session`](crate::session::Session) that your own
//! loop runs. A [`LocalRun`] owns a game, and lets the page pause, step and command it too.
//!
//! ```no_run
//! use modstep::inspector::{Inspector, Options};
//!
//! # fn play(mut game: modstep::Game) -> Result<(), modstep::Problems> {
//! let mut inspector = Inspector::attach(&game, &Options::new())?;
//! println!("{}", inspector.url());
//! loop {
//!     let report = game.step(&[])?;
//!     inspector.after_step(&game, &[], &report);
//! }
//! # }
//! ```

pub use modstep_inspector::{Inspector, LocalRun, Options, Step};

//! All that an in-game mod manager needs: repositories, packs, lockfiles and installations.
//!
//! ```no_run
//! use modstep::manager::{Manager, ModRequest};
//! use modstep::{CancelToken, Loader, ProblemKind, Progress};
//!
//! # fn main() -> Result<(), modstep::Problems> {
//! let cancel = CancelToken::new();
//! let loader = Loader::new().cancel_token(cancel.clone()).on_progress(|progress| {
//!     if let Progress::Download { file, bytes, total_bytes, .. } = progress {
//!         println!("{file}: {bytes} of {total_bytes}");
//!     }
//! });
//! let manager = Manager::new(loader);
//! manager.init("my-pack", None, &["https://mods.example.org"])?;
//! for release in manager.list_available("my-pack")? {
//!     println!("{} {}", release.name, release.version);
//! }
//! // Meanwhile, a button on another thread may call `cancel.cancel()`.
//! match manager.add("my-pack", &[ModRequest::named("plague")]) {
//!     Ok(edit) => println!("{} mods changed", edit.updates.len()),
//!     Err(problems) if problems.kind() == ProblemKind::Cancelled => cancel.reset(),
//!     Err(problems) => println!("{problems}"),
//! }
//! # Ok(())
//! # }
//! ```

pub use modstep_manager::{
    Bisection, ChangeKind, Comparison, Edit, Finding, FindingKind, Installed, Manager, Mismatch,
    MismatchKind, ModChange, ModDetails, ModRequest, ModSet, Outdated, OutdatedMod, PackSummary, Relation,
    RelationKind, Release, RepositoryIndex, SearchResults, SigningKey, Verification,
};

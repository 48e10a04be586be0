//! The kinds of problem that a program can tell apart.

use std::io;

use serde::{Deserialize, Serialize};

/// What kind of thing went wrong, for a program that reacts to some problems in its own way.
///
/// Match on this, and not on a problem's message, which may be reworded in any release. Later releases
/// may add kinds, and may give a more exact kind to a problem that is [`Other`](Self::Other) today.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProblemKind {
    /// A file, a mod or something else that was named is not there.
    NotFound,
    /// Something that was to be created is there already.
    AlreadyExists,
    /// The operating system could not read or write a file, for example because the disk is full.
    Io,
    /// An argument, or a file that people write by hand, has a mistake in it.
    InvalidInput,
    /// A file that a program wrote is cut short or has been changed.
    Damaged,
    /// Something is larger than a limit allows.
    TooLarge,
    /// A file, a mod or a peer needs a newer release than this one.
    NewerFormat,
    /// This build cannot do what was asked, for example because a feature is switched off.
    Unsupported,
    /// Two mod sets that must be the same are not: a pack's, and that of a save, a lockfile or a host.
    ModSetMismatch,
    /// The mods' dependencies, conflicts and load order cannot all be satisfied.
    Unresolvable,
    /// A mod's code breaks the sandbox's rules, or does not fit the other mods' tables.
    RefusedCode,
    /// A source mod could not be compiled.
    BuildFailed,
    /// A mod's code failed while it ran, where the operation cannot go on without it.
    ModFault,
    /// The operation would lose or overwrite data, so it was not done.
    WouldLoseData,
    /// A server or a peer could not be reached, or the connection broke.
    Network,
    /// The host was reached, and it refused or removed this peer.
    RefusedByHost,
    /// Two runs that must give the same world gave different ones.
    Desync,
    /// A scenario expects something that did not happen.
    TestFailed,
    /// The caller lacks the permission or the role for this.
    NotAllowed,
    /// Something else is using what is needed. The same call may work later.
    Busy,
    /// A [`CancelToken`](crate::CancelToken) stopped the operation.
    Cancelled,
    /// None of the other kinds fits.
    Other,
    /// A mod is signed by another key than the lockfile pins, or by none.
    UntrustedKey,
}

impl From<io::ErrorKind> for ProblemKind {
    fn from(kind: io::ErrorKind) -> Self {
        use io::ErrorKind as Io;
        match kind {
            Io::NotFound => Self::NotFound,
            Io::AlreadyExists => Self::AlreadyExists,
            Io::PermissionDenied => Self::NotAllowed,
            Io::AddrInUse | Io::ResourceBusy => Self::Busy,
            Io::AddrNotAvailable
            | Io::ConnectionAborted
            | Io::ConnectionRefused
            | Io::ConnectionReset
            | Io::HostUnreachable
            | Io::NetworkDown
            | Io::NetworkUnreachable
            | Io::NotConnected => Self::Network,
            _ => Self::Io,
        }
    }
}

//! Where a save holds the members, seats and bans. docs/formats/save.md specifies it.

use modstep_net::Ledger;

use modstep_game::{Problem, ProblemKind, Snapshot};

use crate::PublicKey;
use crate::problems::from_newer_release;

const NAME: &str = "modstep.session";
const VERSION: u8 = 2;

/// Stores the ledger in a save, in place of any earlier one.
pub fn attach_ledger(save: &mut Snapshot, ledger: &Ledger) {
    save.attach(NAME, [&[VERSION], &*ledger.to_bytes()].concat());
}

/// The ledger in a save, or `None` if no session wrote the save.
///
/// # Errors
///
/// The ledger is damaged, or a newer release wrote it.
pub fn attached_ledger(save: &Snapshot) -> Result<Option<Ledger>, Problem> {
    let ledger = match save.attachment(NAME) {
        None => return Ok(None),
        Some([1, bytes @ ..]) => Ledger::from_version_1_bytes(bytes),
        Some([VERSION, bytes @ ..]) => Ledger::from_bytes(bytes),
        Some([version, ..]) if *version > VERSION => {
            return Err(from_newer_release("the save's list of players is from a newer release"));
        }
        Some(_) => Err("it has no version".into()),
    };
    ledger.map(Some).map_err(|cause| {
        Problem::new(format!("the save's list of players is damaged: {cause}"))
            .with_kind(ProblemKind::Damaged)
            .with_fix("move this save away, and go on from an earlier one")
    })
}

/// The keys that a save bans.
///
/// # Errors
///
/// Those of [`attached_ledger`].
pub fn attached_bans(save: &Snapshot) -> Result<Vec<PublicKey>, Problem> {
    Ok(attached_ledger(save)?.into_iter().flat_map(|ledger| ledger.banned).map(PublicKey).collect())
}

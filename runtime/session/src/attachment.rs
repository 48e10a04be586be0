//! Where a save holds the members, seats and bans. docs/formats/save.md specifies it.

use modstep_net::Ledger;

use modstep_game::{Problem, Snapshot};

const NAME: &str = "modstep.session";
const VERSION: u8 = 1;

/// It replaces any that the save has.
pub fn attach_ledger(save: &mut Snapshot, ledger: &Ledger) {
    save.attach(NAME, [&[VERSION], &*ledger.to_bytes()].concat());
}

/// `None` if no session wrote the save.
pub fn attached_ledger(save: &Snapshot) -> Result<Option<Ledger>, Problem> {
    let ledger = match save.attachment(NAME) {
        None => return Ok(None),
        Some([VERSION, bytes @ ..]) => Ledger::from_bytes(bytes),
        Some([version, ..]) if *version > VERSION => {
            let problem = Problem::new("the save's list of players is from a newer release");
            return Err(problem.with_fix("update modstep"));
        }
        Some(_) => Err("it has no version".into()),
    };
    ledger.map(Some).map_err(|cause| {
        Problem::new(format!("the save's list of players is damaged: {cause}"))
            .with_fix("move this save away, and go on from an earlier one")
    })
}

//! Runs that go on although their mod has too little room, because others may have used it up.

use modstep_core::{Failure, FaultKind};
use modstep_world::Tables;

use super::StepContext;
use super::blame::Lack;
use super::shortages::ShortageNote;
use crate::execution::call::Run;
use crate::execution::call::room::Room;
use crate::metering::check_room;
use crate::program::{LinkedMod, Parameter};

impl StepContext {
    /// The same run, in which a spawn that does not fit in `room` gives no entity.
    ///
    /// If the mod is past its `state_bytes` already, rows of others have made its added columns grow. Those take
    /// memory only once they are written, so they are blocked, and its other work goes on. A system that has one as a
    /// parameter to write cannot run at all.
    #[cold]
    pub(super) fn ration<'r>(
        &'r self,
        run: &Run<'r>,
        room: &'r Room,
        world: &impl Tables,
    ) -> Result<Run<'r>, Failure> {
        let mut rationed = Run { room: Some(room), ..*run };
        if check_room(run.program, run.system.mod_id, world).is_err() {
            rationed.linked =
                self.blocked_mods[run.system.mod_id].get_or_init(|| block_added_columns(run.linked));
        }
        for parameter in &run.system.parameters {
            if let Parameter::Write(column) | Parameter::Add { column, .. } = *parameter
                && rationed.linked.columns[column].is_blocked
            {
                return Err(rationed.linked.columns[column].blocked_fault());
            }
        }
        Ok(rationed)
    }

    /// Notes the spawns that a rationed run was refused, if there were any.
    pub(super) fn note_refused_spawns(&self, run: &Run<'_>, room: &Room, world: &impl Tables) {
        if let Some(refused) = room.refused() {
            let note =
                ShortageNote::new(run.system.mod_id, &run.system.name, Lack::of_spawns(refused, run, world));
            self.shortages.add(ShortageNote { refused_spawns: refused.count, ..note });
        }
    }
}

impl crate::program::ListedColumn {
    #[cold]
    pub(crate) fn blocked_fault(&self) -> Failure {
        let reason = format!(
            "`{}` cannot be changed, because the mod that added it is past its `state_bytes`",
            self.label
        );
        Failure::Fault(FaultKind::QuotaExceeded, reason)
    }
}

fn block_added_columns(linked: &LinkedMod) -> LinkedMod {
    let mut blocked = linked.clone();
    for column in blocked.columns.iter_mut().filter(|column| column.is_added) {
        column.is_blocked =
            column.writable || column.stat.is_some() || linked.listings[column.listing].may_spawn;
        column.writable = false;
    }
    blocked
}

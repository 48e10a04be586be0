//! Reading how a stat comes to its value.

use modstep_core::Value;
use modstep_sdk::Stat;

use crate::Row;

impl Row<'_> {
    /// Its base, its value and its modifiers in a column that is a stat, for a tooltip. It is `None` for any other column.
    ///
    /// A modifier's text for players is the locale key `MOD.modifier.NAME`.
    pub fn stat(self, column: &str) -> Option<Stat<Value>> {
        let table = self.table();
        let (position, ty) = table.find(column)?;
        let cells =
            modstep_sim::stat_breakdown(table.world, table.world.find(table.name())?, position, self.slot())?;
        let stat = modstep_sdk::__private::read_stat::<i64>(&cells)?;
        Some(stat.map(|cell| table.world.decode(ty, &[cell])))
    }
}

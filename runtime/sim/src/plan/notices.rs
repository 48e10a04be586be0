//! What a description says about the texts that its mod needs.

use modstep_world::TableKind;

use super::description::Description;

impl Description {
    /// The notices that it declares, each with the names of its arguments.
    pub fn notices(&self) -> impl Iterator<Item = (&str, Vec<String>)> {
        let notices = self.tables.iter().filter(|table| table.kind == Some(TableKind::Notice));
        notices
            .filter(|table| table.from.is_none())
            .map(|table| (&*table.name, table.columns.iter().map(|column| column.name.clone()).collect()))
    }
}

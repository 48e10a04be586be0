//! The rules for grids, and for the systems that run over them.

use modstep_core::{Quota, Quotas};
use modstep_world::{PAGE_ROWS, TableId, TableKind, TableSchema};

use super::{Mistake, mistake};
use crate::ids::{PerMod, PerSystem};
use crate::plan::description::{ColumnText, SystemText, TableText};
use crate::program::{LinkedGrid, LinkedMod, LinkedTable, Listing, Parameter, System};

/// The most squares in a work unit. It is more than for other rows, because each is usually very little work.
const UNIT_SQUARES: usize = 32 * PAGE_ROWS;
/// What a square costs the grid's owner beside its columns: its share of the block's life, sleep and hashes.
pub(super) const SQUARE_BYTES: u64 = 2;

/// Checks what a listing says of its table's shape. `actual` is that table, unless it is being declared or is absent.
pub(super) fn check_shape(text: &TableText, actual: Option<&TableSchema>) -> Result<(), Mistake> {
    let Some(listed) = text.grid() else {
        return match (text.size, text.scale) {
            (None, None) => Ok(()),
            _ => mistake("only a grid has a size or a scale", "remove them, or make its kind `grid`"),
        };
    };
    listed.verify().or_else(|cause| mistake(cause, "correct `size` or `scale`"))?;
    match actual.and_then(|actual| actual.grid) {
        Some(actual) if text.scale.is_some_and(|scale| scale != actual.scale) => mistake(
            format!("its scale is {}", actual.scale),
            format!("list it with `scale = {}`", actual.scale),
        ),
        Some(actual) if listed.size.is_some() && listed.size != actual.size => {
            mistake("its owner gives it another size", "remove `size`")
        }
        _ => Ok(()),
    }
}

pub(super) fn check_column(table: &TableSchema, text: &ColumnText) -> Result<(), Mistake> {
    match table.kind {
        TableKind::Grid if text.index || text.position.is_some() => {
            mistake("a grid is searched by its coordinates alone", "remove `index` or `position`")
        }
        TableKind::Grid if text.ty.is_heap() => mistake(
            "a grid holds values of a fixed size",
            "use a `List` for a `Vec`, and a `Text` for a `String`",
        ),
        TableKind::Grid if text.watch => mistake("every change wakes a grid's block", "remove `watch`"),
        _ => Ok(()),
    }
}

/// The most squares in a work unit of a system over a grid, which is a number of whole blocks.
pub(super) fn unit_squares(text: &SystemText) -> usize {
    text.unit
        .map_or(UNIT_SQUARES, |squares| (squares as usize).clamp(1, UNIT_SQUARES).next_multiple_of(PAGE_ROWS))
}

/// `tile_rows` is how many rows of the system's parameters fit in a tile.
pub(super) fn check_system(
    linked: &LinkedMod,
    text: &SystemText,
    subject: Option<&Listing>,
    parameters: &[Parameter],
    tile_rows: usize,
) -> Result<(), Mistake> {
    if subject.is_none_or(|listing| listing.kind != TableKind::Grid) {
        let needs_grid =
            |parameter: &Parameter| matches!(parameter, Parameter::Neighbours(_) | Parameter::Area);
        if parameters.iter().any(needs_grid) {
            return mistake("only a grid's squares have neighbours and coordinates", "run it over a grid");
        }
    } else if text.serial {
        return mistake("a system over a grid is parallel", "remove `serial`");
    } else if parameters.iter().any(|one| matches!(one, Parameter::Via { .. }) && one.is_heap(linked)) {
        return mistake("a parameter for each square has no fixed size", "read that value with `cx.get`");
    } else if tile_rows < PAGE_ROWS {
        return mistake(
            "its parameters take more than 32 cells for each square",
            "split it into several systems",
        );
    }
    Ok(())
}

/// What the scheduler must know about each grid. Client mods differ between peers, and do not affect it.
pub(super) fn link_grids(
    mods: &PerMod<LinkedMod>,
    tables: &mut [LinkedTable],
    systems: &PerSystem<System>,
) -> Vec<TableId> {
    let mut grids = Vec::new();
    for (id, table) in (0..).map(TableId).zip(&mut *tables) {
        let (Some(owner), TableKind::Grid) = (table.owner, table.schema.kind) else { continue };
        let spreads = vec![false; table.schema.columns.len()];
        let bytes_max = mods[owner].quotas[Quota::StateBytes];
        table.grid = Some(LinkedGrid { owner, bytes_max, spreads, quiet_steps: 1 });
        grids.push(id);
    }
    // A sandboxed mod must not be able to fill the memory through the grid of a native one.
    for linked in mods.iter().filter(|linked| linked.quotas[Quota::StateBytes] != Quotas::UNLIMITED) {
        for place in linked.columns.iter().filter(|column| column.writable).filter_map(|column| column.place)
        {
            if let Some(grid) = &mut tables[place.table.0].grid {
                grid.bytes_max = mods[grid.owner].spec.quotas[Quota::StateBytes];
            }
        }
    }
    for system in systems.iter().filter(|system| system.role.is_scheduled()) {
        let Some(grid) = system.subject.table().and_then(|table| tables[table.0].grid.as_mut()) else {
            continue;
        };
        if !system.sleepers {
            grid.quiet_steps = grid.quiet_steps.max(system.cadence.longest_gap());
        }
        for parameter in &system.parameters {
            if let Parameter::Neighbours(column) = *parameter
                && let Some(place) = mods[system.mod_id].columns[column].place
            {
                grid.spreads[place.column] = true;
                // Spreading adds blocks, so a sandboxed mod that only reads can make the grid grow too.
                if mods[system.mod_id].quotas[Quota::StateBytes] != Quotas::UNLIMITED {
                    grid.bytes_max = mods[grid.owner].spec.quotas[Quota::StateBytes];
                }
            }
        }
    }
    grids
}

//! Reading a world's tables, rows and notices as JSON.

use std::ffi::c_char;

use modstep::{Game, Problem, ProblemKind, Problems, Row, Table, Value, printable};
use serde::Serialize;
use serde_json::json;

use crate::boundary::{output, text};
use crate::handle::{Handle, shared};
use crate::json::{self, ValueJson};
use crate::pack::modstep_locale;
use crate::status::{guard, modstep_status};

/// The world of a game or a session, for reading. It is always borrowed, and is never freed.
pub struct modstep_world;

impl Handle for modstep_world {
    type Value = Game;
}

#[derive(Serialize)]
struct RowJson {
    id: String,
    slot: u32,
    asleep: bool,
    values: ValueJson<Value>,
}

impl From<Row<'_>> for RowJson {
    fn from(row: Row<'_>) -> Self {
        Self { id: row.id(), slot: row.slot(), asleep: row.is_asleep(), values: json::values(row) }
    }
}

#[derive(Serialize)]
struct NoticeJson<'a> {
    key: &'a str,
    seat: Option<u32>,
    text: String,
    values: ValueJson<Value>,
}

pub(crate) fn not_found(message: &str, fix: &str) -> Problems {
    Problem::new(printable(message)).with_kind(ProblemKind::NotFound).with_fix(fix).into()
}

pub(crate) unsafe fn find_table<'a>(game: &'a Game, table: *const c_char) -> Result<Table<'a>, Problems> {
    let name = text(table, "table")?;
    game.world().table(name).ok_or_else(|| {
        not_found(
            &format!("there is no table `{name}`"),
            "name it as `mod.table`; modstep_world_tables lists them",
        )
    })
}

unsafe fn find_row<'a>(
    world: *const modstep_world,
    table: *const c_char,
    row: *const c_char,
) -> Result<Row<'a>, Problems> {
    let table = find_table(shared(world, "world")?, table)?;
    let name = text(row, "row")?;
    table.row(name).ok_or_else(|| {
        let message = format!("`{}` has no living row `{name}`", table.name());
        not_found(&message, "give a prototype's name, a slot, or `slot:generation`")
    })
}

/// Gives how many steps have run, which is also the number of the next.
///
/// Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_world_step(world: *const modstep_world, step: *mut u64) -> modstep_status {
    guard(|| output(step, "step")?.set(shared(world, "world")?.world().step()))
}

/// Gives every table, as a JSON list of {"name", "kind", "rows", "columns": [{"name", "type", "cells"}]}.
///
/// Free it with modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_world_tables(
    world: *const modstep_world,
    json: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let game = shared(world, "world")?;
        let describe = |table: Table<'_>| {
            let columns = table.columns().into_iter().filter_map(|name| {
                let cells = game.column_cells(table.name(), &name)?;
                let ty: serde_json::Value = serde_json::from_str(&cells.type_json()).ok()?;
                Some(json!({ "name": name, "type": ty, "cells": cells.width() }))
            });
            let columns: Vec<_> = columns.collect();
            json!({ "name": table.name(), "kind": table.kind(), "rows": table.len(), "columns": columns })
        };
        output(json, "json")?.set_json(&game.world().tables().map(describe).collect::<Vec<_>>())
    })
}

/// Gives how many living rows the table `mod.table` has.
///
/// Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_world_row_count(
    world: *const modstep_world,
    table: *const c_char,
    count: *mut usize,
) -> modstep_status {
    guard(|| output(count, "count")?.set(find_table(shared(world, "world")?, table)?.len()))
}

/// Gives one row as the JSON {"id", "slot", "asleep", "values"}. `row` is a prototype's name, a slot, or
/// "slot:generation". A singleton's row is "0", and a grid's square is "x,y".
///
/// Free it with modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_world_row(
    world: *const modstep_world,
    table: *const c_char,
    row: *const c_char,
    json: *mut *mut c_char,
) -> modstep_status {
    guard(|| output(json, "json")?.set_json(&RowJson::from(find_row(world, table, row)?)))
}

/// Gives a JSON list of at most `limit` such rows, from `first_slot` on. For many rows, modstep_column_open is faster.
///
/// Free it with modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_world_rows(
    world: *const modstep_world,
    table: *const c_char,
    first_slot: u32,
    limit: u32,
    json: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let rows = find_table(shared(world, "world")?, table)?.rows_from(first_slot).take(limit as usize);
        output(json, "json")?.set_json(&rows.map(RowJson::from).collect::<Vec<_>>())
    })
}

/// Gives what players call a row: a prototype's text, an entity's `name` column, or else its id.
///
/// Free it with modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_world_row_name(
    world: *const modstep_world,
    locale: *const modstep_locale,
    table: *const c_char,
    row: *const c_char,
    name: *mut *mut c_char,
) -> modstep_status {
    guard(|| output(name, "name")?.set_text(&shared(locale, "locale")?.name(find_row(world, table, row)?)))
}

/// Gives what mods told players in the last step, as a JSON list of {"key", "seat", "text", "values"}. A null seat
/// means everyone. The text is from mods and players, so escape it for wherever it is shown.
///
/// Free it with modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_world_notices(
    world: *const modstep_world,
    locale: *const modstep_locale,
    json: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let locale = shared(locale, "locale")?;
        let notices = shared(world, "world")?.world().notices().map(|notice| NoticeJson {
            key: notice.key(),
            seat: notice.seat(),
            text: locale.format(notice),
            values: json::values(notice.arguments()),
        });
        output(json, "json")?.set_json(&notices.collect::<Vec<_>>())
    })
}

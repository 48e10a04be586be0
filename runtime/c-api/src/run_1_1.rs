//! The imports that version 1.1 of `wit/modstep.wit` added.

use crate::answers::modstep_cells;
use crate::boundary::{array, output};
use crate::run::{fault, import, modstep_run};
use crate::status::modstep_status;

/// Gives the seat for which a panel or a view is running, or zero for a spectator.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_run_viewer(run: *mut modstep_run, seat: *mut i64) -> modstep_status {
    import(run, |imports, _| output(seat, "seat")?.set(imports.viewer().map_err(fault)?))
}

/// Gives the viewer's value of a `[[local]]` of the description.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_run_local(
    run: *mut modstep_run,
    local: u64,
    answer: *mut modstep_cells,
) -> modstep_status {
    import(run, |imports, answers| {
        output(answer, "answer")?.set(answers.keep(imports.local(local).map_err(fault)?))
    })
}

/// Gives what a panel or a view is running for: a widget that was used, a tool's pick, or the area that is drawn.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_run_input(
    run: *mut modstep_run,
    answer: *mut modstep_cells,
) -> modstep_status {
    import(run, |imports, answers| {
        output(answer, "answer")?.set(answers.keep(imports.input().map_err(fault)?))
    })
}

/// Appends instructions to the output of a panel or a view, as docs/formats/panels.md specifies.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_run_output(
    run: *mut modstep_run,
    cells: *const i64,
    length: usize,
) -> modstep_status {
    import(run, |imports, _| imports.output(array(cells, length, "cells")?).map_err(fault))
}

use modstep_sdk::prelude::*;
use modstep_sdk::ui::*;

#[table]
struct Herd { size: Fx }

#[local]
struct Draft { amount: i64 }

#[system(Herd)]
fn reads_local_state(size: &mut Fx, #[local] draft: &Draft) {} //~ only panels, tools, hotkeys and views

#[system(Herd, view)]
fn stores_local_state(#[local] draft: &mut Draft) {} //~ write `&`

#[panel(Herd)]
fn writes(size: &mut Fx, ui: &mut Ui) {} //~ send a command

#[panel]
fn unmarked(draft: &mut Draft, ui: &mut Ui) {} //~ mark it `#[local]`

#[panel(every = month)] //~ there is no option `every`
fn scheduled(ui: &mut Ui) {}

#[tool]
fn picks_nothing(ui: &mut Ui) {} //~ give it a table

#[panel]
fn shows_a_row(ui: &mut Ui) {
    ui.text(Herd::default()); //~ a panel cannot show `Herd`
}

fn main() {}

//! The panel that `cargo bench --bench panels` measures: 25 locations, each a row of seven widgets.

use modstep_sdk::prelude::*;
use modstep_sdk::ui::*;

#[table(from = "realm")]
struct Country {
    people: Fx,
}

#[table(from = "realm")]
struct Location {
    people: Fx,
    output: Fx,
    wage: Fx,
}

#[command(from = "realm")]
struct DeclareWar {
    enemy: Ref<Country>,
}

#[local]
struct Watched {
    rows: [bool; 25],
}

#[panel(open)]
fn locations(#[local] watched: &mut Watched, #[setting] commands: i64, ui: &mut Ui, cx: &Cx) {
    let mut enemies = cx.scan::<Country>().take(commands as usize);
    for ((id, location), is_watched) in cx.scan::<Location>().zip(&mut watched.rows) {
        ui.row(|ui| {
            ui.text(id).icon("realm:people.svg");
            ui.text(phrase!("dashboard.people", count = location.people.to_int()));
            ui.number(location.output);
            ui.number(location.people.to_int());
            ui.progress("dashboard.wage", location.wage).tooltip("dashboard.wage_help");
            ui.checkbox("dashboard.watch", is_watched).id(id);
            let button = ui.button("dashboard.attack").id(id);
            if let Some((enemy, _)) = enemies.next() {
                button.sends(DeclareWar { enemy });
            }
        });
    }
}

export!(locations, DeclareWar, Location);

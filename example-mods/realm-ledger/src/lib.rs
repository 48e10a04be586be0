//! A ledger for `realm`. It is a client mod, so one player can use it while the others don't. Its buttons send a
//! command of `realm`'s, just as that player could by hand.

use modstep_sdk::prelude::*;
use modstep_sdk::ui::*;

const ROWS: usize = 20;

#[table(from = "realm")]
struct Country {
    people: Fx,
    treasury: Fx,
    seat: Ref<Seat>,
}

#[command(from = "realm")]
struct DeclareWar {
    enemy: Ref<Country>,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Order {
    People,
    Treasury,
}

#[local(keep)]
struct Options {
    order: Order,
}

#[panel(keys = "l")]
fn ledger(#[local] options: &mut Options, ui: &mut Ui, cx: &Cx) {
    let orders = [(Order::People, "realm-ledger.people"), (Order::Treasury, "realm-ledger.treasury")];
    ui.choice("realm-ledger.order", &mut options.order, orders);
    let mut countries: Vec<_> = cx.scan::<Country>().collect();
    countries.sort_by_key(|(_, country)| match options.order {
        Order::People => -country.people,
        Order::Treasury => -country.treasury,
    });
    ui.table(&["realm-ledger.country", "realm-ledger.people", "realm-ledger.treasury", ""], |ui| {
        for &(id, country) in countries.iter().take(ROWS) {
            let is_own = country.seat == cx.seat();
            ui.row(|ui| {
                ui.text(id).style(if is_own { Style::Good } else { Style::Normal });
                ui.number(country.people.to_int());
                ui.number(country.treasury.to_int());
                if !is_own {
                    ui.button("realm-ledger.attack").id(id).sends(DeclareWar { enemy: id });
                }
            });
        }
    });
}

export!(ledger, DeclareWar);

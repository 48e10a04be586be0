//! What a ruler sees. Panels run only on that player's computer, and change the world only by sending commands.

use modstep_sdk::prelude::*;
use modstep_sdk::ui::*;
use modstep_sdk::{Modifier, ModifierKind, Stat};

use crate::army::{Army, March};
use crate::government::{SetTax, TAX_RATE_MAX, own_country};
use crate::incidents::{Choose, Incident};
use crate::tables::{Country, Good, Location, Player};
use crate::war::DeclareWar;

/// A large map has a thousand countries, which would be too many rows to read.
const COUNTRIES_SHOWN: usize = 30;
/// Locations are named once the drawn area, which has a margin beyond the screen, is no wider than this.
const NAMED_WIDTH_MAX: Fx = fx!(96);

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Tab {
    Taxes,
    Army,
    Diplomacy,
}

/// What the player has chosen on the country screen, and not sent yet.
#[local]
pub struct Draft {
    tab: Tab,
    /// The slider follows the real rate until the player moves it.
    rate: Option<Fx>,
}

#[panel(open, keys = "c")]
pub fn country(#[local] draft: &mut Draft, ui: &mut Ui, cx: &Cx) {
    let Ok((id, country)) = own_country(cx) else { return };
    ui.title(country.name);
    ui.row(|ui| {
        ui.text(phrase!("realm.screen.people", count = country.people.to_int())).icon("people.svg");
        ui.text(phrase!("realm.screen.treasury", amount = country.treasury)).icon("coins.svg");
    });
    ui.progress(phrase!("realm.screen.unrest", unrest = country.unrest), country.unrest)
        .tooltip("realm.screen.unrest_help");
    incident(&country, ui, cx);
    let tabs = [
        (Tab::Taxes, "realm.screen.taxes"),
        (Tab::Army, "realm.screen.army"),
        (Tab::Diplomacy, "realm.screen.diplomacy"),
    ];
    ui.tabs("realm.screen.tab", &mut draft.tab, tabs);
    match draft.tab {
        Tab::Taxes => taxes(id, &mut draft.rate, ui, cx),
        Tab::Army => army(&country, ui, cx),
        Tab::Diplomacy => diplomacy(id, &country, ui, cx),
    }
}

/// The event that awaits a decision, if one does.
fn incident(country: &Country, ui: &mut Ui, cx: &Cx) {
    let incident = country.incident;
    let Some(choices) = cx.get(incident, Incident::choices) else { return };
    ui.heading(incident).style(Style::Bad);
    let days = (country.incident_deadline - cx.step()).max(0);
    ui.text(phrase!("realm.screen.deadline", days)).style(Style::Weak);
    ui.row(|ui| {
        for (position, choice) in (0..).zip(choices.iter()) {
            let effects = phrase!(
                "realm.screen.effects",
                treasury = choice.treasury,
                unrest = choice.unrest,
                army = choice.army
            );
            ui.button(phrase!("realm.choice.{incident}.{choice}", incident, choice = choice.name))
                .tooltip(effects)
                .sends(Choose { choice: position });
        }
    });
}

/// The ruler sets the base rate, and any mod may modify it.
fn taxes(country: Ref<Country>, draft: &mut Option<Fx>, ui: &mut Ui, cx: &Cx) {
    let Some(Stat { base, value, modifiers, .. }) = cx.stat(country, Country::tax_rate) else { return };
    ui.table(&[], |ui| {
        ui.row(|ui| {
            ui.text("realm.screen.base_rate");
            ui.number(phrase!("realm.screen.percent", value = base));
        });
        for modifier in &modifiers {
            ui.row(|ui| describe_modifier(modifier, ui, cx));
        }
        ui.row(|ui| {
            ui.heading("realm.screen.rate_paid");
            ui.number(phrase!("realm.screen.percent", value)).style(Style::Heading);
        });
    });
    draft.take_if(|rate| *rate == base);
    let mut rate = draft.unwrap_or(base);
    if ui.slider("realm.screen.new_rate", &mut rate, Fx::ZERO..=TAX_RATE_MAX, fx!(0.01)).changed() {
        *draft = Some(rate);
    }
    ui.button(phrase!("realm.screen.set_tax", rate)).enabled(rate != base).sends(SetTax { rate });
}

fn describe_modifier(modifier: &Modifier, ui: &mut Ui, cx: &Cx) {
    ui.text(phrase!("{owner}.modifier.{name}", owner = modifier.mod_name(), name = modifier.name()));
    let key = match modifier.kind() {
        ModifierKind::Add => "realm.screen.added",
        ModifierKind::Bonus => "realm.screen.bonus",
        _ => "realm.screen.factor",
    };
    ui.number(phrase!(key, amount = modifier.amount()));
    if let Some(step) = modifier.ends_at() {
        ui.text(phrase!("realm.screen.lasts", days = step - cx.step())).style(Style::Weak);
    }
}

fn army(country: &Country, ui: &mut Ui, cx: &Cx) {
    match cx.row(country.army) {
        Some(army) => describe_army(&army, ui),
        None => _ = ui.text("realm.refusal.no_army"),
    }
    ui.text(phrase!("realm.screen.levy", count = country.levy.to_int())).style(Style::Weak);
    ui.row(|ui| {
        if ui.button("realm.screen.march_to").enabled(cx.is_alive(country.army)).pressed() {
            ui.open("march_to");
        }
        ui.button("realm.screen.march_home").sends(March { to: country.capital });
    });
}

fn describe_army(army: &Army, ui: &mut Ui) {
    ui.text(phrase!("realm.screen.soldiers", count = army.soldiers.to_int(), at = army.at)).icon("sword.svg");
    // The next location of a path is its last.
    if let Some(goal) = army.path.first() {
        ui.text(phrase!("realm.screen.marching", goal, count = army.path.len() as i64));
    }
}

fn diplomacy(us: Ref<Country>, country: &Country, ui: &mut Ui, cx: &Cx) {
    if country.enemy.is_some() {
        let days = (country.peace_step - cx.step()).max(0);
        ui.text(phrase!("realm.screen.at_war", enemy = country.enemy, days)).style(Style::Bad);
    }
    let place = |capital| cx.get(capital, Location::position).unwrap_or_default();
    let home = place(country.capital);
    let mut others: Vec<_> = cx.scan_column(Country::capital).filter(|(other, _)| *other != us).collect();
    others.sort_by_cached_key(|(_, capital)| home.distance(place(*capital)));
    ui.table(&["realm.screen.country", "realm.screen.soldiers_heading", ""], |ui| {
        for &(enemy, _) in others.iter().take(COUNTRIES_SHOWN) {
            let army = cx.get(enemy, Country::army).unwrap_or_default();
            ui.row(|ui| {
                ui.text(enemy);
                ui.number(cx.get(army, Army::soldiers).unwrap_or_default().to_int());
                ui.button("realm.screen.attack").id(enemy).sends(DeclareWar { enemy });
            });
        }
    });
}

#[panel(Location)]
pub fn location(
    id: Ref<Location>,
    name: &Text<16>,
    owner: Ref<Country>,
    good: Ref<Good>,
    people: Fx,
    wage: Fx,
    ui: &mut Ui,
    cx: &Cx,
) {
    ui.title(name);
    ui.text(phrase!("realm.screen.location", owner, good));
    ui.text(phrase!("realm.screen.people", count = people.to_int())).icon("people.svg");
    let style = if wage < Fx::ONE { Style::Bad } else { Style::Good };
    ui.text(phrase!("realm.screen.wage", wage)).style(style);
    ui.row(|ui| {
        ui.button("realm.screen.march_here").icon("sword.svg").sends(March { to: id });
        if cx.get(cx.seat(), Player::country) != Some(owner) {
            ui.button("realm.screen.attack").sends(DeclareWar { enemy: owner });
        }
    });
}

#[panel(Army)]
pub fn selected_army(id: Ref<Army>, owner: Ref<Country>, ui: &mut Ui, cx: &Cx) {
    let Some(army) = cx.row(id) else { return };
    ui.title(phrase!("realm.screen.army_of", owner));
    describe_army(&army, ui);
    if cx.get(cx.seat(), Player::country) == Some(owner) && ui.button("realm.screen.march_to").pressed() {
        ui.open("march_to");
    }
}

#[tool(Location, keys = "m")]
pub fn march_to(id: Ref<Location>, ui: &mut Ui) {
    ui.send(March { to: id });
}

/// Names each country at its capital, the viewer's own in yellow, and every location once the map is close enough.
#[system(Location, view)]
pub fn label_location(
    id: Ref<Location>,
    position: Point,
    owner: Ref<Country>,
    #[via(owner)] capital: Ref<Location>,
    #[via(owner)] seat: Ref<Player>,
    cx: &mut Cx,
) {
    let visible = cx.visible_area();
    if id == capital {
        let colour = if seat.is_some() && seat == cx.seat() { 0xffe14dff } else { 0xffffffff };
        let above = position - Point::new(Fx::ZERO, fx!(0.7));
        cx.draw_label(Label::new(above, owner).height(fx!(0.7)).colour(colour).layer(20));
    }
    if visible.max.x - visible.min.x <= NAMED_WIDTH_MAX {
        let below = position + Point::new(Fx::ZERO, fx!(0.38));
        cx.draw_label(Label::new(below, id).height(fx!(0.18)).layer(20));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_rate_is_sent_only_when_the_button_is_pressed() {
        let mut cx = Cx::detached();
        let own = cx.insert(Country::default());
        let seat = cx.insert(Player { country: own });
        cx.set_viewer(seat);
        let mut draft = Draft::default();
        let mut panel = TestPanel::new(|ui| country(&mut draft, ui, &cx));
        assert!(!panel.is_enabled("realm.screen.set_tax"));
        panel.slide("realm.screen.new_rate", fx!(0.25));
        assert_eq!(panel.sent::<SetTax>(), []);
        panel.press("realm.screen.set_tax");
        assert_eq!(panel.sent::<SetTax>(), [SetTax { rate: fx!(0.25) }]);
    }
}

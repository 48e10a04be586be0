//! A ruler can add five points to the tax rate for a season.

use modstep_sdk::Modifier;
use modstep_sdk::prelude::*;

const DAYS: i64 = 90;

#[table(from = "realm")]
struct Country {
    tax_rate: Fx,
}

#[table(from = "modstep", name = "seat")]
struct Player {
    #[from("realm")]
    country: Ref<Country>,
}

#[command]
struct Levy {}

#[system(Levy)]
fn levy(cx: &mut Cx) -> Result<(), &'static str> {
    let country = cx.get(cx.seat(), Player::country).unwrap_or_default();
    let tax = cx.stat(country, Country::tax_rate).ok_or("realm.refusal.no_country")?;
    if tax.modifiers.iter().any(|modifier| modifier.mod_name() == "war-tax") {
        return Err("war-tax.refusal.already");
    }
    cx.modify(country, Country::tax_rate, Modifier::add("levy", fx!(0.05)).until(cx.step() + DAYS));
    Ok(())
}

export!(Player, levy);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_levy_lasts_a_season() {
        let mut cx = Cx::detached();
        let country = cx.insert(Country { tax_rate: fx!(0.1) });
        let seat = cx.insert(Player { country });
        cx.set_current(seat);
        assert_eq!(levy(&mut cx), Ok(()));
        let modifiers = cx.stat(country, Country::tax_rate).unwrap().modifiers;
        assert_eq!(modifiers, [Modifier::add("levy", fx!(0.05)).until(90)]);
    }
}

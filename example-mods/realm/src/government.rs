//! Taxes, spending and unrest.

use modstep_sdk::prelude::*;

use crate::tables::{Country, Player};

pub const TAX_RATE_MAX: Fx = fx!(0.5);

/// A soldier with his arms and his officers costs as much as this many people's living.
const SOLDIER_COST: i64 = 8;

/// A command's outcome. The error is a key of the locale files.
pub type Verdict<T = ()> = Result<T, &'static str>;

/// The country of the seat that sent the command, or that the AI is playing.
pub fn own_country(cx: &Cx) -> Verdict<(Ref<Country>, Country)> {
    let id = cx.get(cx.seat(), Player::country).unwrap_or_default();
    Ok((id, cx.row(id).ok_or("realm.refusal.no_country")?))
}

#[command]
pub struct SetTax {
    pub rate: Fx,
}

#[system(SetTax)]
pub fn set_tax(rate: Fx, cx: &mut Cx) -> Verdict {
    let (country, _) = own_country(cx)?;
    if !(Fx::ZERO..=TAX_RATE_MAX).contains(&rate) {
        return Err("realm.refusal.tax_range");
    }
    cx.set(country, Country::tax_rate, rate);
    Ok(())
}

/// A fifth of the treasury goes to the army each month.
#[system(Country, every = month, phase = 5)]
pub fn spend(treasury: &mut Fx, levy: &mut Fx, cost_of_living: Fx) {
    let budget = *treasury / 5;
    *treasury -= budget;
    *levy = budget / cost_of_living / SOLDIER_COST;
}

/// Unrest drifts towards what taxes, prices and war give cause for.
#[system(Country, every = month, phase = 5)]
pub fn grumble(unrest: &mut Fx, tax_rate: Fx, cost_of_living: Fx, enemy: Ref<Country>) {
    let war = if enemy.is_some() { fx!(0.15) } else { Fx::ZERO };
    let cause = tax_rate * fx!(1.5) + (cost_of_living - Fx::ONE).max(Fx::ZERO) + war;
    *unrest = unrest.lerp(cause, fx!(0.05)).clamp(Fx::ZERO, Fx::ONE);
}

/// A second view of the seats, since one that is spawned cannot list a setting.
#[table(from = "modstep", name = "seat")]
pub struct Reader {
    pub attended: bool,
    #[added]
    pub country: Ref<Country>,
    #[setting]
    pub yearly_report: bool,
}

#[notice]
pub struct Report {
    pub people: i64,
    pub treasury: i64,
}

#[system(Reader, every = year, stage = late)]
pub fn report(
    id: Ref<Reader>,
    attended: bool,
    yearly_report: bool,
    #[via(country)] people: Fx,
    #[via(country)] treasury: Fx,
    cx: &mut Cx,
) {
    if attended && yearly_report {
        cx.notify(id, Report { people: people.to_int(), treasury: treasury.to_int() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seat_sets_its_own_tax_within_bounds() {
        let mut cx = Cx::detached();
        let (other, country) = (cx.insert(Country::default()), cx.insert(Country::default()));
        let seat = cx.insert(Player { country });
        cx.set_current(seat);
        assert_eq!(set_tax(fx!(0.2), &mut cx), Ok(()));
        assert_eq!(set_tax(fx!(0.6), &mut cx), Err("realm.refusal.tax_range"));
        assert_eq!(cx.get_many(&[country, other], Country::tax_rate), [Some(fx!(0.2)), Some(fx!(0.1))]);
    }
}

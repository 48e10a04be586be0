use modstep_sdk::prelude::*;

#[table(from = "realm")]
struct Location { food: Fx }

#[table]
struct Herd { home: Ref<Location>, size: Fx, tame: bool }

#[system(Herd)]
fn misspelt(
    sise: &mut Fx, //~ a field with a similar name exists
    #[via(home)] fod: Fx, //~ a field with a similar name exists
) {}

#[system(Herd)]
fn wrong_type(
    size: i64, //~ Fx`, not `i64`
) {}

#[system(Herd)]
fn float(
    size: &mut f64, //~ use `Fx` for a fraction
) {}

#[system(Herd)]
fn through_a_number(
    #[via(size)] food: Fx, //~ so it leads nowhere
) {}

#[system(Herd)]
fn anothers_column(
    #[add(home)] food: &mut Fx, //~ mark its field `#[write]`
) {}

#[system(Herd)]
fn anothers_id(
    id: Ref<Location>, //~ `id` is a `Ref<Herd>`
) {}

#[system(Herd)]
fn not_a_singleton(
    #[of(Location)] food: Fx, //~ is not marked `#[singleton]`
) {}

#[system(Herd)]
fn refuses()
    -> Result<(), &'static str> //~ only a system over a command can refuse
{
    Ok(())
}

#[system(Herd, ai)] //~ is not the table of seats
fn plays() {}

fn main() {}

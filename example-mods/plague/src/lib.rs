//! A plague for the realm: it flares up somewhere, burns through those who are not immune, and dies down.

mod sickness;
mod tables;
mod travel;

modstep_sdk::export!(
    sickness::sicken,
    sickness::simmer,
    sickness::draw_contagion,
    travel::carry,
    travel::refuse_march,
    // Tables that only `cx` reaches.
    tables::Country,
    tables::Outbreak,
    tables::Toll,
);

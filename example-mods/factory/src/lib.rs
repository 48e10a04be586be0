//! A factory whose machines sleep, in which a step is 1/60 s and a unit of length is a tile.
//!
//! Sleep must change nothing but speed, and two rules see to that:
//!
//! 1. Running a row that has nothing to do changes nothing. So a machine stores the step at which it
//!    will be done, and never counts down. A needless wake is then harmless.
//! 2. Whatever gives a sleeper something to do wakes it before its system next runs. A wake takes effect
//!    only after the system that caused it, so no row of a serial system may make work for a later one.
//!
//! | Sleeper | Woken by |
//! |---|---|
//! | assembler | its timer; its watched inputs and output |
//! | inserter | its timer; its assembler and its chest, explicitly |
//! | chest, wall | their watched columns |
//! | roboport | its watched job lists; its chests, explicitly; the event of a new site |
//! | robot | its timer; its roboport, explicitly |
//! | turret, nest | their timers; for a turret, the event of an alarm |

mod assembler;
mod bugs;
mod chest;
mod commands;
mod construction;
mod data;
mod flight;
mod inserter;
mod logistics;
mod map;
mod picture;
mod roboport;
mod screen;
mod setup;
mod statistics;
mod survey;
mod turret;

modstep_sdk::export!(
    setup::survey,
    setup::build_block,
    commands::build,
    commands::remove,
    commands::set_recipe,
    commands::set_mode,
    commands::carry,
    survey::buildings,
    // A step, in order.
    bugs::hatch,
    turret::heed,
    turret::shoot,
    turret::travel,
    bugs::crawl,
    bugs::crumble,
    logistics::haul,
    construction::construct,
    // Since these two last ran, anything may have changed a chest. They come just before the inserters,
    // which are the only sleepers that look into one.
    chest::relay,
    roboport::dispatch,
    assembler::assemble,
    inserter::swing,
    statistics::announce,
    picture::draw_block,
    picture::draw_assembler,
    picture::draw_chest,
    picture::draw_inserter,
    picture::draw_roboport,
    picture::draw_site,
    picture::draw_logistic_robot,
    picture::draw_construction_robot,
    picture::draw_wall,
    picture::draw_turret,
    picture::draw_projectile,
    picture::draw_nest,
    picture::draw_bug,
    screen::build_menu,
    screen::place,
    screen::demolish,
    screen::rotate,
    screen::assembler,
    screen::chest,
    screen::carry_to,
    screen::draw_badge,
    // Tables that only `cx` reaches, or the host.
    bugs::WallLost,
    construction::Built,
    data::Line,
    map::Claims,
    roboport::SiteOpened,
    roboport::Stock,
    statistics::ItemRecord,
    statistics::Report,
);

//! Saves, replays and migrations.

pub mod damage;
mod farm;
mod grids_and_keys;
mod migrations;
mod reloads;
mod replays;
mod tools;
mod upgrade;

use modstep::{Command, Game, Pack, Problems, Value};

use crate::support::{Ran, Scratch, example_pack};

/// A few steps into a small game that has sleepers, timers and a pending event.
fn small_game(pack: &Pack) -> Game {
    let mut game = pack.start(3).unwrap();
    (0..3).for_each(|_| assert_eq!(game.step(&[]).unwrap().faults, []));
    game
}

fn rename(field: i64, name: &str) -> Command {
    Command::new(0, "farm.rename").with("field", field).with("name", name)
}

/// A column's values, as people write them.
fn column(game: &Game, table: &str, column: &str) -> Vec<String> {
    let rows = game.world().table(table).unwrap().rows();
    let show = |value| if let Value::Text(text) = value { text } else { value.to_string() };
    rows.map(|row| show(row.get(column).unwrap())).collect()
}

#[track_caller]
fn assert_mentions<T>(result: Result<T, Problems>, mentions: &[&str]) {
    let text = result.err().expect("it should be refused").render(false);
    mentions.iter().for_each(|mention| assert!(text.contains(mention), "no {mention:?} in:\n{text}"));
}

/// Runs the command, with `@NAME` for an example pack.
fn modstep(scratch: &Scratch, line: &str) -> Ran {
    scratch.modstep(line.split(' ').map(|word| word.strip_prefix('@').map_or(word.into(), example_pack)))
}

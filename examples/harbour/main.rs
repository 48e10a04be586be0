//! A small game that embeds modstep. Players launch boats across a bay, and a mod raises waves.
//!
//! ```sh
//! cargo run --release --example harbour                        # plays alone, then saves and loads
//! cargo run --release --example harbour -- host 127.0.0.1:7777  # waits for a second player
//! cargo run --release --example harbour -- join 127.0.0.1:7777
//! ```

mod game;

use std::error::Error;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use modstep::session::{Event, Key, Participant, Rules, Session};
use modstep::{DrawList, Game, Pack, Snapshot};
use modstep_sdk::{Fx, Point, fx};

use self::game::base::{Boat, Captain, Launch};

const PACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/example-mods/packs/harbour");
const STEPS: u64 = 240;

fn main() -> Result<(), Box<dyn Error>> {
    // A game that ships would load `.mod` files, and would not build source mods.
    let pack = game::loader().build_sources(true).load(PACK)?;
    let me = |name| Ok::<_, modstep::Problems>(Participant::new(Key::generate()?, name));
    let mut rules = Rules::new(&pack);
    rules.last_step = Some(STEPS);
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let session = match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => me("Solo")?.host(pack.start(1)?, &rules)?,
        ["host", address] => {
            rules.start_players = Some(2);
            me("Host")?.listen(address.parse()?).host(pack.start(1)?, &rules)?
        }
        ["join", address] => me("Guest")?.join(&pack, address)?,
        _ => return Err("give no arguments, `host ADDRESS` or `join ADDRESS`".into()),
    };
    if session.is_host()
        && let Some(address) = session.address()
    {
        println!("hosting at {address}");
    }
    let snapshot = play(session, &pack)?;

    let folder = tempfile::tempdir()?;
    snapshot.write(folder.path().join("harbour.save"))?;
    let mut loaded: Game = pack.resume(&Snapshot::read(folder.path().join("harbour.save"))?)?;
    assert_eq!(loaded.fingerprint(), snapshot.fingerprint());
    println!("saved and loaded at step {}: {}", snapshot.step(), snapshot.fingerprint());
    Ok(())
}

/// The frame loop. The session does its networking and runs its steps within `poll`.
fn play(mut session: Session, pack: &Pack) -> Result<Snapshot, Box<dyn Error>> {
    let locale = pack.locale("en")?;
    let (frames, to_render) = sync_channel(1);
    let sprites = pack.asset("breakers", "sprites.txt").ok_or("the sprites are missing")?.to_vec();
    let renderer = std::thread::spawn(move || render(&to_render, &sprites));
    loop {
        let report = match session.poll(Duration::from_millis(16)) {
            Some(Event::Stepped { report, .. }) => report,
            Some(Event::Ended(outcome)) => break outcome?,
            _ => continue,
        };
        for fault in &report.faults {
            eprintln!("{}: {}", fault.system, modstep::printable(&fault.reason));
        }
        let (Some(game), Some(seat)) = (session.game(), session.me().and_then(|me| me.seat)) else {
            continue;
        };
        let step = game.world().step();
        for notice in game.world().notices().filter(|notice| notice.seat().is_none_or(|to| to == seat)) {
            println!("{}", modstep::printable(&locale.format(notice)));
        }
        if step % 60 == 0 {
            println!("{}", status_line(game, seat)?);
            // A renderer that is behind misses a frame, and holds nothing up.
            _ = frames.try_send(game.draw(Point::new(Fx::ZERO, Fx::ZERO), Point::new(fx!(40), fx!(3)))?);
        }
        if step % 20 == 0 {
            let launch = game.command(seat, Launch { lane: (step / 20 % 4) as i64 })?;
            match session.try_command(&launch)? {
                None => session.send(&launch)?,
                Some(reason) => {
                    println!("the launch button is grey: {}", modstep::printable(locale.text(&reason)))
                }
            }
        }
    }
    drop(frames);
    renderer.join().map_err(|_| "the renderer panicked")?;
    Ok(session.snapshot().ok_or("the game never began")?)
}

/// The game reads its tables through the same structs that its systems use.
fn status_line(game: &Game, seat: u32) -> Result<String, Box<dyn Error>> {
    let captains = game.table::<Captain>()?;
    let me = captains.at_slot(seat).ok_or("this player has no seat")?;
    let gold = captains.get(me).map_or(0, |captain| captain.gold);
    let boats = game.table::<Boat>()?;
    let own_boats = boats.iter().filter(|(_, boat)| boat.owner == me).count();
    // One column is faster to read than whole rows.
    let furthest = boats.column(Boat::at).iter().map(|at| at.x).max().unwrap_or_default();
    Ok(format!(
        "{gold} gold; {own_boats} of {} boats are ours, and the first has come {furthest:.0} of 40",
        boats.len()
    ))
}

/// A real game would upload `list.to_bytes()`, and draw one instance for each shape.
fn render(frames: &Receiver<DrawList>, sprites: &[u8]) {
    for list in frames {
        let mut screen = [['.'; 41]; 4];
        for shape in &list.shapes {
            let [x, y] = shape.position.map(|distance| distance as usize);
            let sprite = sprites.get(shape.sprite as usize).filter(|byte| byte.is_ascii_graphic());
            screen[y.min(3)][x.min(40)] = sprite.map_or('?', |byte| char::from(*byte));
        }
        println!("{}\n", screen.map(String::from_iter).join("\n"));
    }
}

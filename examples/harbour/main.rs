//! A small game that embeds modstep. Players launch boats across a bay, and a mod raises waves.
//!
//! ```sh
//! cargo run --release --example harbour                        # plays alone, then saves and loads
//! cargo run --release --example harbour -- host 127.0.0.1:7777  # waits for a second player
//! cargo run --release --example harbour -- join 127.0.0.1:7777
//! ```

use std::error::Error;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use modstep::session::{Event, Key, Participant, Rules, Session};
use modstep::{Command, DrawList, Game, Loader, NativeMod, Pack, Service, Snapshot};
use modstep_sdk::{Fx, Point, fx};

const STEPS: u64 = 240;

/// The base game: written like any mod, but compiled in.
mod harbour {
    use modstep_sdk::prelude::*;

    /// Mods may read these and change `speed`, but neither move boats nor make them.
    #[table(locked)]
    pub struct Boat {
        #[locked]
        owner: Ref<Captain>,
        #[locked]
        #[position(8)]
        at: Point,
        speed: Fx,
    }

    #[table(from = "modstep", name = "seat", spawn)]
    struct Captain {
        #[added]
        #[locked]
        #[default(3)]
        gold: i64,
    }

    #[command]
    struct Launch {
        lane: i64,
    }

    #[notice]
    struct Landed {
        gold: i64,
    }

    #[system(setup)]
    fn hire(cx: &mut Cx) {
        (0..2).for_each(|_| _ = cx.spawn(Captain::default()));
    }

    #[system(Launch)]
    fn launch(lane: i64, cx: &mut Cx) -> Result<(), &'static str> {
        let owner = cx.seat();
        if cx.get(owner, Captain::gold) == Some(0) || !(0..4).contains(&lane) {
            return Err("no gold, or no such lane");
        }
        cx.add(owner, Captain::gold, -1);
        cx.spawn(Boat { owner, at: Point::new(Fx::ZERO, Fx::from_int(lane)), speed: fx!(0.5) });
        Ok(())
    }

    #[system(Boat, stage = "sail")]
    fn sail(owner: Ref<Captain>, at: &mut Point, speed: Fx, #[add(owner)] gold: &mut i64, cx: &mut Cx) {
        at.x += speed;
        if at.x >= fx!(40) {
            *gold = 2;
            cx.notify(owner, Landed { gold: 2 });
            cx.despawn();
        }
    }

    #[system(Boat, view)]
    fn show(at: Point, cx: &mut Cx) {
        cx.draw(Shape::circle(at, Fx::HALF));
    }

    export!(Landed, hire, launch, sail, show);
}

fn load_pack() -> Result<Pack, modstep::Problems> {
    // The map is the game's own data, and no part of the world. Mods pay fuel to ask about it.
    let depth = Service::new("depth", |(at,): (Point,), fuel| {
        fuel.pay(200)?;
        Ok(fx!(3) + (at.x / 4 + at.y).sin() * 2)
    });
    Loader::new()
        .native(NativeMod::new("harbour", "1.0.0", harbour::MOD))
        .service(depth)
        .stages(["weather", "update", "sail"])
        // A game that ships would load `.mod` files, and leave this off.
        .build_sources(true)
        .load(concat!(env!("CARGO_MANIFEST_DIR"), "/example-mods/packs/harbour"))
}

fn main() -> Result<(), Box<dyn Error>> {
    let pack = load_pack()?;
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
    session.address().filter(|_| session.is_host()).inspect(|address| println!("hosting at {address}"));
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
    let (locale, (frames, to_render)) = (pack.locale("en")?, sync_channel(1));
    let sprites = pack.asset("breakers", "sprites.txt").ok_or("the sprites are missing")?.to_vec();
    let renderer = std::thread::spawn(move || render(&to_render, &sprites));
    loop {
        let report = match session.poll(Duration::from_millis(16)) {
            Some(Event::Stepped { report, .. }) => report,
            Some(Event::Ended(outcome)) => break outcome?,
            _ => continue,
        };
        report
            .faults
            .iter()
            .for_each(|fault| eprintln!("{}: {}", fault.system, modstep::printable(&fault.reason)));
        let (Some(game), Some(seat)) = (session.game(), session.me().and_then(|me| me.seat)) else {
            continue;
        };
        let step = game.world().step();
        for told in game.world().notices().filter(|told| told.seat().is_none_or(|to| to == seat)) {
            println!("{}", modstep::printable(&locale.format(told)));
        }
        if step % 60 == 0 {
            // A renderer that is behind misses a frame, and holds nothing up.
            _ = frames.try_send(game.draw(Point::new(Fx::ZERO, Fx::ZERO), Point::new(fx!(40), fx!(3)))?);
        }
        if step % 20 == 0 {
            let launch = Command::new(seat, "harbour.launch").with("lane", (step / 20 % 4) as i64);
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

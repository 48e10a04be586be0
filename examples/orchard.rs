//! The game that docs/embedding.md builds. A test keeps this file equal to the Rust blocks of that page.

use std::process::ExitCode;
use std::time::Duration;

use modstep::inspector::{Inspector, Options};
use modstep::manager::{Manager, ModRequest};
use modstep::server::{Config, Server};
use modstep::session::{Event, Key, Participant, Rules, Session};
use modstep::tools::Watcher;
use modstep::{Command, Fx, Game, Loader, NativeMod, ProblemKind, Problems, Snapshot, printable};

mod base {
    use modstep_sdk::prelude::*;

    /// Defined in a data file, so that mods can change species and add their own.
    #[prototype]
    pub struct Species {
        pub growth: Fx,
    }

    #[table]
    pub struct Tree {
        #[locked]
        pub owner: Ref<Farmer>,
        pub species: Ref<Species>,
        pub height: Fx,
    }

    #[table(from = "modstep", name = "seat", spawn)]
    pub struct Farmer {
        #[added]
        pub seeds: i64,
    }

    #[command]
    pub struct Plant {
        pub species: Ref<Species>,
    }

    #[system(setup)]
    fn settle(#[setting] starting_seeds: i64, cx: &mut Cx) {
        for _ in 0..2 {
            cx.spawn(Farmer { seeds: starting_seeds });
        }
    }

    #[system(Plant)]
    fn plant(species: Ref<Species>, cx: &mut Cx) -> Result<(), &'static str> {
        let owner = cx.seat();
        if cx.get(owner, Farmer::seeds) == Some(0) {
            return Err("orchard.no_seeds");
        }
        cx.add(owner, Farmer::seeds, -1);
        cx.spawn(Tree { owner, species, height: Fx::ZERO });
        Ok(())
    }

    #[system(Tree)]
    fn grow(height: &mut Fx, #[via(species)] growth: Fx) {
        *height += growth;
    }

    export!(settle, plant, grow);
}

const MANIFEST: &str = r#"
[mod]
name = "orchard"
version = "1.0.0"

[settings.starting_seeds]
type = "int"
default = 3
"#;

fn loader() -> Loader {
    let base = NativeMod::from_manifest(MANIFEST, base::MOD)
        .file("data/species.toml", "[orchard.species.apple]\ngrowth = 0.25\n")
        .file("locale/en.toml", "orchard.no_seeds = \"You have no seeds left.\"\n");
    Loader::new().native(base)
}

fn show(game: &Game) -> Result<(), Problems> {
    let trees = game.table::<base::Tree>()?;
    let planted = trees.iter().filter(|(_, tree)| tree.height > Fx::ZERO).count();
    // The slices are the world's own memory, so this is the fastest way through many rows.
    let mut total = Fx::ZERO;
    for (_, heights) in trees.column(base::Tree::height).slices() {
        total += heights.iter().copied().sum::<Fx>();
    }
    println!("step {}: {planted} trees, {total} m in all", game.world().step());
    Ok(())
}

fn plant_apple(game: &Game, seat: u32) -> Result<Command, Problems> {
    let apple = game.table::<base::Species>()?.named("apple").unwrap_or_default();
    game.command(seat, base::Plant { species: apple })
}

fn play(pack: &str) -> Result<(), Problems> {
    let pack = loader().load(pack)?;
    let locale = pack.locale("en")?;
    let mut game = pack.start(7)?;
    for _ in 0..4 {
        let command = plant_apple(&game, 0)?;
        // This changes nothing, so a button can use it to grey itself out.
        if let Some(reason) = game.try_command(&command)? {
            println!("{}", printable(locale.text(&reason)));
        }
        for fault in game.step(&[command])?.faults {
            eprintln!("{}: {}", fault.system, printable(&fault.reason));
        }
    }
    // A snapshot shares the game's storage, so another thread could write it while the game goes on.
    game.snapshot().write("orchard.save")?;
    show(&pack.resume(&Snapshot::read("orchard.save")?)?)
}

fn host(pack: &str) -> Result<(), Problems> {
    let pack = loader().load(pack)?;
    let mut rules = Rules::new(&pack);
    rules.start_players = Some(2);
    rules.last_step = Some(12);
    let session = Participant::new(Key::generate()?, "Ada").host(pack.start(7)?, &rules)?;
    if let Some(address) = session.address() {
        eprintln!("hosting at {address}");
    }
    frame_loop(session)
}

fn visit(pack: &str, address: &str) -> Result<(), Problems> {
    frame_loop(Participant::new(Key::generate()?, "Bo").join(&loader().load(pack)?, address)?)
}

fn frame_loop(mut session: Session) -> Result<(), Problems> {
    loop {
        let event = session.poll(Duration::from_millis(16));
        match (event, session.game()) {
            // A session sends each command from this peer's own seat, whichever seat it names.
            (Some(Event::Admitted(_)), Some(game)) => session.send(&plant_apple(game, 0)?)?,
            (Some(Event::Ended(outcome)), game) => return outcome.and(game.map_or(Ok(()), show)),
            _ => {}
        }
    }
}

fn dedicated(pack: &str, port: u16) -> Result<(), Problems> {
    let mut config = Config::new(pack, "state");
    config.listen.set_port(port);
    let mut server = Server::open(&loader(), &config)?;
    loop {
        match server.poll(Duration::from_millis(100)) {
            Some(Event::Presence(member)) => eprintln!("{member}: {:?}", member.presence),
            Some(Event::Ended(outcome)) => return outcome,
            _ => {}
        }
    }
}

fn workshop(pack: &str) -> Result<(), Problems> {
    let pack = loader().build_sources(true).load(pack)?;
    let mut watcher = Watcher::new(&pack)?;
    let mut game = pack.start(7)?;
    let mut inspector = Inspector::attach(&game, &Options::new())?;
    eprintln!("{}", inspector.url());
    // This runs for ten minutes. A real game would do the same in each frame.
    for _ in 0..6000 {
        if let Some(rebuild) = watcher.poll() {
            match rebuild.pack.and_then(|pack| game.reload(&pack)) {
                Ok(migration) => eprintln!("Reloaded.\n{migration}"),
                Err(problems) => eprintln!("{problems}\nThe old version runs on."),
            }
        }
        let report = game.step(&[])?;
        inspector.after_step(&game, &[], &report);
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

fn add_mod(pack: &str, name: &str) -> Result<(), Problems> {
    match Manager::new(loader()).add(pack, &[ModRequest::named(name)]) {
        Ok(edit) => println!("{} mods changed", edit.updates.len()),
        Err(problems) if problems.kind() == ProblemKind::Network => println!("You are offline."),
        Err(problems) => return Err(problems),
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["play", pack] => play(pack),
        ["host", pack] => host(pack),
        ["visit", pack, address] => visit(pack, address),
        ["dedicated", pack, port] => dedicated(pack, port.parse().unwrap_or(7777)),
        ["workshop", pack] => workshop(pack),
        ["add-mod", pack, name] => add_mod(pack, name),
        _ => return modstep::cli::main("orchard", loader()),
    };
    outcome.map_or_else(
        |problems| {
            eprintln!("{problems}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

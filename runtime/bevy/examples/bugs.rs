use std::time::Duration;

use bevy_app::{App, AppExit, ScheduleRunnerPlugin, Update};
use bevy_ecs::prelude::*;
use modstep::session::{Event, Key, Participant, Session};
use modstep::{Loader, Problems, printable};
use modstep_bevy::{
    GameSession, MirrorApp, Mirrored, ModstepPlugin, Notice, Reply, SessionEvent, StepProgress,
};
use modstep_sdk::{Point, table};

/// The columns that this app shows of a mod's table. `modstep inspect factory --rust` prints them all.
#[table(from = "factory")]
struct Bug {
    position: Point,
}

/// Stands in for Bevy's `Transform`.
#[derive(Component)]
struct Sprite([f32; 2]);

fn main() -> Result<AppExit, Problems> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, pack, address] = &arguments[..] else { return Ok(AppExit::from_code(2)) };
    let pack = Loader::new().load(pack)?;
    let session = Participant::new(Key::generate()?, "Bevy").join(&pack, address.as_str())?;
    Ok(App::new()
        .add_plugins((ScheduleRunnerPlugin::run_loop(Duration::from_millis(16)), ModstepPlugin))
        .mirror_table::<Bug>()
        .insert_resource(GameSession::new(session, "en")?)
        .add_systems(Update, ((add_sprites, move_sprites).chain(), show_notices, quit_at_the_end))
        .run())
}

fn add_sprites(bugs: Query<Entity, Added<Mirrored<Bug>>>, mut commands: Commands) {
    for bug in &bugs {
        commands.entity(bug).insert(Sprite([0.0; 2]));
    }
}

fn move_sprites(mut bugs: Query<(&Mirrored<Bug>, &mut Sprite)>, progress: Res<StepProgress>) {
    for (bug, mut sprite) in &mut bugs {
        sprite.0[0] = bug.interpolate(&progress, |bug| bug.position.x);
        sprite.0[1] = bug.interpolate(&progress, |bug| bug.position.y);
    }
}

fn show_notices(mut notices: MessageReader<Notice>) {
    for notice in notices.read() {
        println!("{}", printable(&notice.text));
    }
}

fn quit_at_the_end(
    mut events: MessageReader<SessionEvent>,
    session: Res<GameSession>,
    mut fingerprint: Local<Option<Reply<Option<modstep::Fingerprint>>>>,
    mut exit: MessageWriter<AppExit>,
) {
    for SessionEvent(event) in events.read() {
        match event {
            Event::Ended(Ok(())) => *fingerprint = Some(session.run(Session::fingerprint)),
            Event::Ended(Err(problems)) => {
                eprintln!("{problems}");
                exit.write(AppExit::error());
            }
            _ => {}
        }
    }
    if let Some(fingerprint) = fingerprint.as_mut().and_then(Reply::take) {
        if let Some(fingerprint) = fingerprint {
            println!("fingerprint {fingerprint}");
        }
        exit.write(AppExit::Success);
    }
}

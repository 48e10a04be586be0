//! Trying a new pack on a copy of the world, beside the running game.

use std::fmt;
use std::path::PathBuf;
use std::thread::JoinHandle;

use crate::session::Session;
use crate::{Fault, Loader, MigrateOptions, Migration, Pack, Problem, Problems, Snapshot, printable};
use modstep_game::internal::{LoaderInternals, PackInternals};
use modstep_mods::{Installation, NoBuilder};
use serde_json::json;

use super::launcher::Launcher;
use crate::cli::admin_link::Upgrade;
use crate::cli::answer::Answer;
use crate::cli::state::Era;
use modstep_game::internal::{section, thousands};

/// A trial ends after so many faults.
const FAULTS_MAX: usize = 16;

pub struct Trial {
    era: Era,
    is_dry: bool,
    /// It gives `None` if that very pack is installed already.
    thread: JoinHandle<Result<Option<Candidate>, Problems>>,
}

pub enum Verdict {
    Switch(Box<Candidate>),
    /// With the answer for the admin.
    Stay(Result<Answer, Problems>),
}

/// A pack that has been tried, and waits in the folder of its era.
pub struct Candidate {
    era: Era,
    pack: Pack,
    order: Upgrade,
    findings: Findings,
}

pub struct Findings {
    migration: Migration,
    steps: u64,
    faults: Vec<Fault>,
}

/// What the trial's thread works with.
struct Bench {
    order: Upgrade,
    era: Era,
    installation: PathBuf,
    loader: Loader,
    world: Snapshot,
}

impl Trial {
    /// `era` is the one that the upgrade would begin.
    pub fn begin(
        order: Upgrade,
        launcher: &Launcher<'_>,
        era: Era,
        session: &Session,
    ) -> Result<Self, Problems> {
        let installation = launcher.pack_path.to_owned();
        if !Installation::is_at(&installation) {
            return Err(Problem::new("the server's pack is not an installation, so it cannot be upgraded")
                .in_file(&installation)
                .with_fix("stop the server, run `modstep pack install PACK --into DIR` with this pack, and serve DIR")
                .into());
        }
        let world = session.snapshot().ok_or_else(|| Problem::new("there is no world to migrate"))?;
        // A build runs outside any sandbox, and the other threads are the game's.
        let loader = launcher.loader.clone().build_sources(false).threads(1);
        let is_dry = order.dry_run;
        let bench = Bench { order, era: era.clone(), installation, loader, world };
        let thread = std::thread::Builder::new().name("trial".into()).spawn(move || bench.run());
        let thread = thread.map_err(|error| Problem::new(format!("cannot start a thread: {error}")))?;
        Ok(Self { era, is_dry, thread })
    }

    pub fn is_over(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn conclude(self, is_stopping: bool) -> Verdict {
        let outcome =
            self.thread.join().unwrap_or_else(|_| Err(Problem::new("the trial has crashed").into()));
        let answer = match outcome {
            Ok(Some(candidate)) => {
                let mut objections = candidate.objections();
                if is_stopping {
                    objections.push(Problem::new("the server is stopping"));
                }
                if objections.is_empty() && !self.is_dry {
                    return Verdict::Switch(Box::new(candidate));
                }
                let findings = candidate.findings;
                Ok(Answer::new(format!("{findings}Nothing was switched."), findings.to_json(false))
                    .failing(objections))
            }
            Ok(None) => Ok(Answer::new("The server has this pack already.", json!({ "switched": false }))),
            Err(problems) => Err(problems),
        };
        self.era.delete();
        Verdict::Stay(answer)
    }
}

impl Bench {
    fn run(self) -> Result<Option<Candidate>, Problems> {
        let Self { order, era, installation, loader, world } = self;
        let options = loader.load_options();
        if modstep_mods::load_pack(&installation, &options, &NoBuilder)?.hash().to_string()
            != world.mod_set_hash()
        {
            let problem = Problem::new("another pack has been installed since the server started");
            return Err(problem
                .in_file(&installation)
                .with_fix("undo that with `modstep pack rollback`")
                .into());
        }
        // Installing it over itself changes nothing, and shows that the server may write there.
        Installation::new(&installation).install(&installation, &options, &NoBuilder)?;
        let export = |pack| -> Result<_, Problems> {
            modstep_mods::export_pack(pack, &era.pack(), &options, &NoBuilder)?;
            Ok(modstep_mods::Digest::of(&modstep_mods::read_file(&era.pack(), u32::MAX.into())?))
        };
        // The copy in the era is what is tried and installed, whatever becomes of the admin's file.
        if export(&installation)? == export(&order.pack)? {
            return Ok(None);
        }
        let pack = loader.load(era.pack())?;
        // A start reads files that no step does, such as the locale.
        pack.mod_set().check_files()?;
        let migration = pack.migrate(&world, &MigrateOptions::new().accept_losses(true))?;
        drop(world);
        let mut game = pack.resume(&Snapshot::from_bytes(&migration.snapshot.to_bytes()?)?)?;
        let mut findings = Findings { migration, steps: 0, faults: Vec::new() };
        while findings.steps < order.trial_steps && findings.faults.len() < FAULTS_MAX {
            match game.step(&[]) {
                Ok(report) => findings.faults.extend(report.faults),
                Err(_) if !findings.faults.is_empty() => break,
                Err(error) => return Err(error.into()),
            }
            findings.steps += 1;
        }
        findings.faults.truncate(FAULTS_MAX);
        Ok(Some(Candidate { era, pack, order, findings }))
    }
}

impl Candidate {
    fn objections(&self) -> Problems {
        let Findings { migration, faults, .. } = &self.findings;
        let losses = (!migration.losses.is_empty() && !self.order.accept_losses).then(|| {
            let losses: Vec<_> = migration.losses.iter().map(ToString::to_string).collect();
            Problem::new(format!("the upgrade would lose {}", losses.join("; ")))
                .with_fix("add --accept-losses to go ahead; a rollback brings it back")
        });
        let faults = faults.first().filter(|_| !self.order.accept_faults).map(|fault| {
            Problem::new(format!("the mod `{}` faults in the trial", fault.mod_name))
                .with_fix("tell its author, or add --accept-faults to go ahead")
        });
        losses.into_iter().chain(faults).collect()
    }

    /// Migrates the world as it is now, since the game went on during the trial, and makes that the era's start.
    pub fn take_in(mut self, world: &Snapshot) -> Result<(Era, Findings), Problems> {
        self.findings.migration = self.pack.migrate(world, &MigrateOptions::new().accept_losses(true))?;
        self.objections().or_ok(())?;
        self.era.write_start(&self.findings.migration.snapshot)?;
        Ok((self.era, self.findings))
    }
}

impl Findings {
    pub fn to_json(&self, has_switched: bool) -> serde_json::Value {
        let Migration { changes, systems, losses, .. } = &self.migration;
        json!({
            "switched": has_switched,
            "changes": changes,
            "systems": systems,
            "losses": losses,
            "trial_steps": self.steps,
            "faults": self.faults,
        })
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |one: &Fault| printable(&format!("step {}, {}: {}", one.step, one.system, one.reason));
        let faults: Vec<_> = self.faults.iter().map(line).collect();
        let title = format!("Faults in a trial of {} steps", thousands(self.steps));
        write!(f, "{}{}", crate::cli::migrate::describe(&self.migration), section(&title, &faults))
    }
}

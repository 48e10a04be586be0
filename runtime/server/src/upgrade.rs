//! Trying a new pack on a copy of the world, beside the running game.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use modstep_game::CancelToken;
use modstep_game::internal::{LoaderInternals, PackInternals};
use modstep_game::{
    Fault, Loader, MigrateOptions, Migration, Pack, Problem, ProblemKind, Problems, Snapshot, StepMonitor,
    printable,
};
use modstep_mods::{Installation, LoadOptions, NoBuilder};
use modstep_session::Session;
use serde_json::json;

use crate::admin::Reply;
use crate::admin::Upgrade;
use crate::launcher::Launcher;
use crate::state::Era;
use modstep_game::internal::{section, thousands};

/// A trial ends after so many faults.
const FAULTS_MAX: usize = 16;

/// Dropping it cancels the trial and waits for its thread, which writes to the state folder.
pub struct Trial {
    era: Era,
    is_dry: bool,
    cancel: CancelToken,
    /// It is set when the copy of the world begins to run.
    monitor: Arc<OnceLock<StepMonitor>>,
    cut_after: Option<Duration>,
    /// It gives no candidate if that very pack is installed already.
    thread: Option<JoinHandle<Result<Option<Candidate>, Problems>>>,
}

pub enum Verdict {
    Switch(Box<Candidate>),
    /// Nothing is switched, and the admin gets this reply.
    Stay(Result<Reply, Problems>),
}

/// A pack that has been tried, and waits in the folder of its era.
pub struct Candidate {
    era: Era,
    pack: Pack,
    request: Upgrade,
    findings: Findings,
}

pub struct Findings {
    migration: Migration,
    steps: u64,
    faults: Vec<Fault>,
}

/// What the trial's thread works with.
struct TrialInput {
    request: Upgrade,
    era: Era,
    installation: PathBuf,
    loader: Loader,
    world: Snapshot,
    cancel: CancelToken,
    monitor: Arc<OnceLock<StepMonitor>>,
}

impl Trial {
    /// `era` is the one that the upgrade would begin.
    pub fn begin(
        request: Upgrade,
        launcher: &Launcher,
        era: Era,
        session: &Session,
    ) -> Result<Self, Problems> {
        let installation = launcher.pack_path.clone();
        if !Installation::is_at(&installation) {
            return Err(Problem::new("the server's pack is not an installation, so it cannot be upgraded")
                .in_file(&installation)
                .with_kind(ProblemKind::Unsupported)
                .with_fix("stop the server, install this pack into a folder, and serve that folder")
                .with_command_fix(|command| {
                    format!("stop the server, run `{command} pack install PACK --into DIR` with this pack, and serve DIR")
                })
                .into());
        }
        let world = session.snapshot().ok_or_else(|| Problem::new("there is no world to migrate"))?;
        let cancel = CancelToken::new();
        // It builds nothing, since a build runs outside any sandbox, and leaves the other cores to the game.
        let loader = launcher.loader.clone().build_sources(false).threads(1).cancel_token(cancel.clone());
        let is_dry = request.dry_run;
        let monitor = Arc::<OnceLock<_>>::default();
        let cut_after = session.rules().and_then(|rules| rules.cut_after);
        let input = TrialInput {
            request,
            era: era.clone(),
            installation,
            loader,
            world,
            cancel: cancel.clone(),
            monitor: monitor.clone(),
        };
        let thread = std::thread::Builder::new().name("trial".into()).spawn(move || input.run());
        let thread = thread.map_err(|error| Problem::new(format!("cannot start a thread: {error}")))?;
        Ok(Self { era, is_dry, cancel, monitor, cut_after, thread: Some(thread) })
    }

    /// Applies the game's rule for cuts to the copy, so that a mod which is too slow shows as a fault.
    pub fn cut_slow_run(&self) {
        if let Some((monitor, limit)) = self.monitor.get().zip(self.cut_after) {
            monitor.cut_after(limit);
        }
    }

    pub fn is_over(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub fn conclude(mut self, is_stopping: bool) -> Verdict {
        let outcome = self
            .thread
            .take()
            .and_then(|thread| thread.join().ok())
            .unwrap_or_else(|| Err(Problem::new("the trial has crashed").into()));
        let answer = match outcome {
            Ok(Some(candidate)) => {
                let mut objections = candidate.objections();
                if is_stopping {
                    objections.push(Problem::new("the server is stopping").with_kind(ProblemKind::Busy));
                }
                if objections.is_empty() && !self.is_dry {
                    return Verdict::Switch(Box::new(candidate));
                }
                let findings = candidate.findings;
                Ok(Reply::new(format!("{findings}Nothing was switched."), findings.to_json(false))
                    .failing(objections))
            }
            Ok(None) => Ok(Reply::new("The server has this pack already.", json!({ "switched": false }))),
            Err(problems) => Err(problems),
        };
        self.era.clone().delete();
        Verdict::Stay(answer)
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            self.cancel.cancel();
            // A step may begin just after the check for cancellation, so one call would not be enough.
            while !thread.is_finished() {
                if let Some(monitor) = self.monitor.get() {
                    monitor.abandon();
                }
                std::thread::sleep(Duration::from_millis(5));
            }
            _ = thread.join();
            self.era.clone().delete();
        }
    }
}

impl TrialInput {
    fn run(self) -> Result<Option<Candidate>, Problems> {
        let Self { request, era, installation, loader, world, cancel, monitor } = self;
        let options = loader.load_options();
        if modstep_mods::load_pack(&installation, &options, &NoBuilder)?.hash().to_string()
            != world.mod_set_hash()
        {
            let problem = Problem::new("another pack has been installed since the server started");
            return Err(problem
                .in_file(&installation)
                .with_kind(ProblemKind::ModSetMismatch)
                .with_fix("roll the installation back")
                .with_command_fix(|command| format!("undo that with `{command} pack rollback`"))
                .into());
        }
        // Installing it over itself changes nothing, and shows that the server may write there.
        Installation::new(&installation).install(&installation, &options, &NoBuilder)?;
        let export = |pack| -> Result<_, Problems> {
            let set = modstep_mods::export_pack(pack, &era.pack(), &options, &NoBuilder)?;
            Ok((modstep_mods::Digest::of(&modstep_mods::read_file(&era.pack(), u32::MAX.into())?), set))
        };
        // The copy in the era's folder is tried and installed, so a later change to the admin's file has no effect.
        let old_digest = export(&installation)?.0;
        let (new_digest, set) = export(&request.pack)?;
        let accepting = LoadOptions { accepted_keys: request.accept_keys.clone(), ..options.clone() };
        Installation::new(&installation).check_keys(&set, &accepting)?;
        drop(set);
        if old_digest == new_digest {
            return Ok(None);
        }
        let pack = loader.load(era.pack())?;
        // Starting a server also reads files that no step reads, such as the locale.
        pack.mod_set().check_files()?;
        let migration = pack.migrate(&world, &MigrateOptions::new().accept_losses(true))?;
        drop(world);
        let mut game = pack.resume(&Snapshot::from_bytes(&migration.snapshot.to_bytes()?)?)?;
        _ = monitor.set(game.monitor());
        let mut findings = Findings { migration, steps: 0, faults: Vec::new() };
        while findings.steps < request.trial_steps && findings.faults.len() < FAULTS_MAX {
            cancel.check()?;
            match game.step(&[]) {
                Ok(report) => findings.faults.extend(report.faults),
                Err(_) if !findings.faults.is_empty() => break,
                Err(error) => return Err(error.into()),
            }
            findings.steps += 1;
        }
        findings.faults.truncate(FAULTS_MAX);
        Ok(Some(Candidate { era, pack, request, findings }))
    }
}

impl Candidate {
    fn objections(&self) -> Problems {
        let Findings { migration, faults, .. } = &self.findings;
        let losses = (!migration.losses.is_empty() && !self.request.accept_losses).then(|| {
            let losses: Vec<_> = migration.losses.iter().map(ToString::to_string).collect();
            Problem::new(format!("the upgrade would lose {}", losses.join("; ")))
                .with_kind(ProblemKind::WouldLoseData)
                .with_fix("accept the losses to go ahead; a rollback brings it back")
                .with_command_fix(|_| "add --accept-losses to go ahead; a rollback brings it back".into())
        });
        let faults = faults.first().filter(|_| !self.request.accept_faults).map(|fault| {
            Problem::new(format!("the mod `{}` faults in the trial", fault.mod_name))
                .with_kind(ProblemKind::ModFault)
                .with_fix("tell its author, or accept the faults to go ahead")
                .with_command_fix(|_| "tell its author, or add --accept-faults to go ahead".into())
        });
        losses.into_iter().chain(faults).collect()
    }

    /// Migrates the world as it is now, since the game went on during the trial, and makes that the era's start.
    pub fn migrate(mut self, world: &Snapshot) -> Result<(Era, Findings), Problems> {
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
        write!(f, "{}{}", self.migration, section(&title, &faults))
    }
}

//! Everything that a game shows of itself, for comparing one way of running it with another.

use std::collections::BTreeMap;
use std::path::Path;

use modstep::{Backend, Fault, Game, LogLine, Pack, Report, Script, Standing};
use modstep_game::internal::LoaderInternals;

use crate::support::loader;

#[derive(Debug, Default, PartialEq)]
pub struct Trace {
    pub mod_set: String,
    /// What `--fingerprints` writes.
    pub fingerprints: String,
    pub faults: Vec<Fault>,
    pub log: Vec<LogLine>,
    pub refusals: Vec<String>,
    /// For each mod, the fuel of its steps and of its setup.
    pub fuel: BTreeMap<String, [u64; 2]>,
    pub standings: BTreeMap<String, Standing>,
    /// After setup and after each step: the rows of `mod.table`, and the total of `mod.table.column`.
    pub figures: Vec<BTreeMap<String, i64>>,
}

impl Trace {
    /// Plays a pack on 1 and 8 threads, on Pulley and on the reference runtime, which must agree.
    pub fn everywhere(pack: &Path, script: &Script, steps: u64) -> (Self, Pack) {
        let load = |threads, backend| loader().threads(threads).backend(backend).load(pack).unwrap();
        let loaded = load(1, Backend::Cranelift);
        let trace = Self::of(&loaded, script, steps);
        assert_eq!(Self::of(&load(8, Backend::Cranelift), script, steps), trace, "on 8 threads");
        assert_eq!(Self::of(&load(2, Backend::Pulley), script, steps), trace, "on Pulley");
        trace.compare_with_reference_runtime(pack, script, steps);
        (trace, loaded)
    }

    /// Checks that wasmtime's own component runtime and fuel give this trace too, apart from the words for faults.
    pub fn compare_with_reference_runtime(&self, pack: &Path, script: &Script, steps: u64) {
        let loader = loader().threads(1).other_runtime(modstep_sandbox::reference::load);
        let mut reference = Self::of(&loader.load(pack).unwrap(), script, steps);
        for (theirs, ours) in reference.faults.iter_mut().zip(&self.faults) {
            theirs.kind = ours.kind;
            theirs.reason.clone_from(&ours.reason);
            theirs.backtrace.clone_from(&ours.backtrace);
        }
        assert_eq!(&reference, self, "on the reference runtime");
    }

    pub fn of(pack: &Pack, script: &Script, steps: u64) -> Self {
        let (mut game, mut trace) =
            (pack.start(0).unwrap(), Self { mod_set: pack.mod_set_hash(), ..Self::default() });
        trace.note(game.setup_report().clone(), &game);
        for step in 0..steps {
            trace.note(game.step(script.at(step)).unwrap(), &game);
            trace.fingerprints += &format!("{} {}\n", step + 1, game.fingerprint());
        }
        for one in pack.mods() {
            trace.standings.insert(one.name.clone(), game.standing(&one.name).unwrap());
            trace.fuel.insert(one.name, [0, 0]);
        }
        for cost in game.costs() {
            trace.fuel.entry(cost.mod_name).and_modify(|fuel| fuel[usize::from(cost.is_setup)] += cost.fuel);
        }
        trace
    }

    fn note(&mut self, report: Report, game: &Game) {
        self.faults.extend(report.faults);
        self.log.extend(report.log);
        self.refusals.extend(report.refusals.into_iter().flatten());
        let figures = game.world().tables().flat_map(|table| {
            let named = move |(column, total)| (format!("{}.{column}", table.name()), total as i64);
            table.totals().into_iter().map(named).chain([(table.name().to_owned(), table.len() as i64)])
        });
        self.figures.push(figures.collect());
    }

    /// One figure, after setup and after each step.
    pub fn history(&self, figure: &str) -> Vec<i64> {
        self.figures.iter().map(|figures| figures[figure]).collect()
    }
}

//! A pack of `flock` and `unruly`, and what may come of it.

use std::sync::OnceLock;

use modstep::{Backend, Script, Standing};
use modstep_sandbox::componentize;

use super::guest::{self, BAD_SLOT, BAD_STEP, Place, SHEEP, THINGS, UNRULY};
use super::machines;
use super::trace::Trace;
use crate::support::{Scratch, loader, repository};

const STEPS: u64 = 4;

/// Small, so that Pulley reaches them in a moment.
const QUOTAS: &str = "unit_fuel = 3_000_000\nstep_fuel = 30_000_000\nsetup_fuel = 4_000_000\n\
    rows = 2_000\neffects = 3_000\nevents = 1_000\ntimers = 500\nquery_cells = 4_000\n";

#[must_use]
pub struct Case {
    scratch: Scratch,
    place: Place,
    components: Vec<Vec<u8>>,
    /// The path of `unruly` within the pack.
    unruly: &'static str,
    quotas: String,
    settings: String,
    steps: u64,
}

/// A mod in WAT; see [`guest::unruly`].
pub fn wat(place: Place, vice: &str) -> Case {
    wat_with(place, vice, "", "")
}

/// The same, with more fields in its module and more lines in its description.
pub fn wat_with(place: Place, vice: &str, fields: &str, description: &str) -> Case {
    let module = guest::unruly(place, vice, fields, &format!("{UNRULY}{description}"));
    let built = componentize(&module).unwrap();
    let case = Case { place, ..code(built.component) };
    case.scratch.write("unruly/mod.names", built.names);
    case
}

/// A mod whose `mod.wasm` is this.
pub fn code(component: Vec<u8>) -> Case {
    let mut case = Case::new(Place::Parallel, "unruly");
    let manifest = "[mod]\nname = \"unruly\"\nversion = \"1.0.0\"\n[dependencies]\nflock = \"1\"\n";
    case.scratch.write("unruly/mod.toml", manifest);
    case.scratch.write("unruly/mod.wasm", &component);
    case.components.push(component);
    case
}

/// The mod of tests/guests/unruly, with this vice.
pub fn rust(place: Place, vice: &str) -> Case {
    static PACKAGE: OnceLock<Vec<u8>> = OnceLock::new();
    let case = Case::new(place, "unruly.mod");
    let package = PACKAGE.get_or_init(|| {
        let source = repository("tests/guests/unruly");
        case.scratch.modstep(["build", source.to_str().unwrap(), "-o", "unruly.mod"]).succeeds();
        std::fs::read(case.scratch.path("unruly.mod")).unwrap()
    });
    case.scratch.write("unruly.mod", package);
    Case { settings: format!("[settings.unruly]\nvice = \"{vice}\"\nplace = \"{}\"\n", place.name()), ..case }
}

impl Case {
    fn new(place: Place, unruly: &'static str) -> Self {
        let (scratch, flock) = (Scratch::new(), componentize(&guest::flock()).unwrap().component);
        scratch.write("flock/mod.toml", "[mod]\nname = \"flock\"\nversion = \"1.0.0\"\n");
        scratch.write("flock/mod.wasm", &flock);
        let (quotas, settings) = (QUOTAS.to_owned(), String::new());
        Self { scratch, place, components: vec![flock], unruly, quotas, settings, steps: STEPS }
    }

    /// Gives `unruly` these quotas, and the defaults of the others.
    pub fn quotas(self, quotas: &str) -> Self {
        Self { quotas: quotas.to_owned(), ..self }
    }

    pub fn steps(self, steps: u64) -> Self {
        Self { steps, ..self }
    }

    pub fn write_pack(&self) -> std::path::PathBuf {
        let Self { unruly, quotas, settings, .. } = self;
        let mods = format!("[mods]\nflock = {{ path = \"flock\" }}\nunruly = {{ path = \"{unruly}\" }}\n");
        self.scratch
            .write("pack.toml", format!("[pack]\nname = \"test\"\n{mods}{settings}[quotas.unruly]\n{quotas}"))
    }

    /// Plays it in every way. They must agree, report each fault to people, and leave `flock` undisturbed.
    pub fn play(self) -> Trace {
        let poke =
            format!(r#"{{"step": {BAD_STEP}, "seat": 0, "command": "unruly.poke", "args": {{"count": 1}}}}"#);
        let commands = self.scratch.write("commands", if self.place == Place::Command { &poke } else { "" });
        let path = self.write_pack();
        let (trace, pack) = Trace::everywhere(&path, &Script::read(&commands).unwrap(), self.steps);
        let stderr = machines::replay(&self.scratch, (&path, &pack), &commands, &trace).stderr;

        let wool: Vec<_> = (0..=self.steps as i64).map(|steps| steps * SHEEP).collect();
        assert_eq!((trace.history("flock.sheep.wool"), trace.standings["flock"]), (wool, Standing::Running));
        assert!(
            !stderr.contains(|character: char| character.is_control() && character != '\n'),
            "{stderr:?}"
        );
        for fault in &trace.faults {
            assert_eq!(fault.mod_name, "unruly");
            let (place, cause) =
                (format!("step {}, {}", fault.step, fault.system), modstep::printable(&fault.reason));
            assert!(stderr.lines().any(|line| line.contains(&place) && line.contains(&cause)), "{stderr}");
        }
        trace
    }

    /// The vice brings one fault for this cause, and nothing is left of the run that it ended.
    #[track_caller]
    pub fn faults(self, cause: &str) -> Trace {
        let place = self.place;
        let trace = self.play();
        let [fault] = &trace.faults[..] else { panic!("not one fault: {:#?}", trace.faults) };
        assert!(fault.reason.contains(cause), "{fault:#?}");
        assert_eq!(fault.kind == modstep::FaultKind::OutOfFuel, fault.reason.contains("fuel"), "{fault:#?}");
        assert_eq!(fault.system, format!("unruly.{}", place.name()));
        let (rows, counts) = (trace.history("unruly.thing"), trace.history("unruly.thing.count"));
        assert_eq!(trace.history("unruly.ping"), [0; 5]);
        match place {
            Place::Setup => {
                assert_eq!((fault.step, fault.standing, &rows[..]), (0, Standing::Suspended, &[0; 5][..]));
            }
            Place::Parallel | Place::Serial => {
                assert_eq!(
                    (fault.step, fault.standing, &rows[..]),
                    (BAD_STEP, Standing::Running, &[THINGS; 5][..])
                );
                assert_eq!(fault.row(), Some(format!("unruly.thing {BAD_SLOT}:1")));
                // The bad step changes nothing, and the next passes over the quarantined row alone.
                assert_eq!(counts, [0, THINGS, 2 * THINGS, 2 * THINGS, 3 * THINGS - 1]);
            }
            Place::Command => {
                assert_eq!(
                    (fault.step, fault.standing, &rows[..]),
                    (BAD_STEP, Standing::Running, &[THINGS; 5][..])
                );
                assert_eq!(trace.refusals, ["the system `unruly.command` faulted"]);
            }
        }
        trace
    }

    /// The vice searches a table that others could have filled, so its run is dropped and no row is quarantined.
    #[track_caller]
    pub fn runs_short_of(self, quota: &str) {
        let trace = self.play();
        let [fault] = &trace.faults[..] else { panic!("not one fault: {:#?}", trace.faults) };
        assert!(fault.caused_by.is_none() && fault.reason.contains(quota), "{fault:#?}");
        assert_eq!(trace.history("unruly.thing.count"), [0, THINGS, 2 * THINGS, 2 * THINGS, 3 * THINGS]);
    }

    /// The vice is no fault, and the same everywhere.
    #[track_caller]
    pub fn does_no_harm(self) -> Trace {
        let trace = self.play();
        assert_eq!(trace.faults, []);
        trace
    }

    /// The library and the command refuse the mod, by name and for this cause.
    #[track_caller]
    pub fn gets_refused(self, cause: &str) {
        let path = self.write_pack();
        machines::refuse(&self.scratch, &path, &self.components, &["unruly", cause]);
        for backend in [Backend::Cranelift, Backend::Pulley] {
            let problems = loader().backend(backend).load(&path).err().expect("it loads").to_string();
            assert!(problems.contains(cause), "{problems}");
        }
    }
}

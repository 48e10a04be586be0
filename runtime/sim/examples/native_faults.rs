//! Shows that a native mod's faults do not unwind, so that they do not end a game that aborts on a panic.
//!
//! `.ci/run` builds this with `panic = "abort"`. It uses the scheduler and the SDK alone, which are quick to
//! build. With the argument `panic`, a system really panics, and that must end the process.

use std::sync::Arc;

use modstep_core::{Code, Failure, FaultKind, Host, Instance, Quota, Quotas};
use modstep_sim::{Command, Description, Mod, Plan, Program, Service, Simulation, Workers};
use modstep_world::Type;

mod clumsy {
    use modstep_sdk::prelude::*;

    #[table]
    struct Thing {
        number: i64,
        friend: Ref<Thing>,
    }

    /// `export!` does not list it, so any use of it is refused.
    #[table]
    struct Unlisted {
        number: i64,
        #[position(8)]
        at: Point,
    }

    #[event]
    struct Ping {}

    #[command]
    struct Fail {
        how: i64,
    }

    #[service]
    fn always_fails(number: i64) -> Point;

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        for number in 0..100 {
            cx.spawn(Thing { number, friend: Ref::NONE });
        }
    }

    #[system(Fail)]
    fn fail(how: i64, cx: &mut Cx) {
        let (thing, _) = cx.scan::<Thing>().next().unwrap();
        cx.set(thing, Thing::number, -1);
        let unlisted = Ref::<Unlisted>::from_bits(thing.to_bits());
        match how {
            0 => assert_eq!(cx.get(unlisted, Unlisted::number), None),
            1 => assert_eq!(cx.rows(&[unlisted, unlisted]), [None, None]),
            2 => assert_eq!(cx.scan::<Unlisted>().count(), 0),
            3 => assert_eq!(cx.find(Thing::number, 1), []),
            4 => assert_eq!(cx.within::<Thing>(Point::ZERO, Point::ZERO), []),
            5 => assert_eq!(cx.count::<Unlisted>(), 0),
            6 => assert!(cx.spawn(Unlisted::default()).is_none()),
            7 => cx.set(thing, Thing::friend, Ref::from_bits(12_345)),
            8 => cx.draw(Shape::circle(Point::ZERO, Fx::ONE)),
            9 => assert!(!cx.has_mod("stranger")),
            10 => assert_eq!(always_fails(1), Point::ZERO),
            11 => (0..100).for_each(|_| cx.send(Ping {})),
            12 => (0..10_000).for_each(|_| assert!(cx.is_alive(thing))),
            _ => panic!("a real panic"),
        }
        // The system goes on after the error, and still gets true answers.
        cx.add(thing, Thing::number, -1);
        assert_eq!(cx.get(thing, Thing::number), Some(-2));
        info!("this line comes after the error, and is dropped");
    }

    #[system(Thing)]
    fn fail_in_parallel(number: i64, friend: &mut Ref<Thing>) {
        if number == 7 {
            *friend = Ref::from_bits(12_345);
        }
    }

    #[system(Thing, serial)]
    fn fail_in_series(number: i64) {
        if number == 9 {
            always_fails(number);
        }
    }

    export!(Ping, always_fails, fill, fail, fail_in_parallel, fail_in_series);
}

struct Native;

impl Code for Native {
    fn instance(&self) -> Box<dyn Instance + '_> {
        Box::new(Self)
    }

    fn is_native(&self) -> bool {
        true
    }
}

impl Instance for Native {
    fn run(&mut self, system: u32, host: &mut dyn Host) -> Result<(), Failure> {
        clumsy::MOD.run(system, host)
    }
}

fn start() -> Simulation {
    let description = Description::parse(&clumsy::MOD.describe(), "clumsy").unwrap();
    let service = Service {
        name: "always_fails".into(),
        takes: vec![Type::Int],
        gives: description.service_types().unwrap().1.into(),
        function: Arc::new(|_, _, _| Err("no".into())),
    };
    let mut quotas = Quotas::default();
    quotas[Quota::Events] = 10;
    quotas[Quota::UnitFuel] = 1_000_000;
    let mut plan = Plan::new(vec![Mod {
        name: "clumsy".into(),
        version: semver::Version::new(1, 0, 0),
        client: false,
        dependencies: Vec::new(),
        quotas,
        settings: Vec::new(),
        description,
        code: Some(Arc::new(Native)),
    }]);
    plan.services.push(service);
    let program = Arc::new(Program::link(&plan).unwrap());
    let world = program.blank_world(0, &[]).unwrap();
    let mut simulation = Simulation::new(program, world, Workers::new(2, 1 << 20).unwrap(), true);
    assert_eq!(simulation.set_up().unwrap().faults, []);
    simulation
}

fn fail(how: i64) -> Command {
    Command::new(0, "clumsy.fail").with("how", how)
}

fn check_faults() {
    let mut simulation = start();
    let report = simulation.step(&[]).unwrap();
    let faults: Vec<_> = report.faults.iter().map(|fault| (fault.kind, fault.entity.as_deref())).collect();
    assert_eq!(faults, [(FaultKind::InvalidCall, Some("7:1")), (FaultKind::ServiceError, Some("9:1"))]);

    let things = simulation.world().find("clumsy.thing").unwrap();
    let before = simulation.world_mut()[things].fingerprint();
    let mut kinds = vec![FaultKind::InvalidCall; 10];
    kinds.extend([FaultKind::ServiceError, FaultKind::QuotaExceeded, FaultKind::OutOfFuel]);
    for (how, kind) in (0..).zip(kinds) {
        let report = simulation.step(&[fail(how)]).unwrap();
        let [fault] = &report.faults[..] else { panic!("case {how} gave {:?}", report.faults) };
        assert_eq!(fault.kind, kind, "case {how}: {fault:?}");
        assert!(report.refusals[0].is_some(), "case {how}");
        assert_eq!(report.log, [], "case {how}");
        assert_eq!(simulation.world_mut()[things].fingerprint(), before, "case {how}");
    }
}

fn main() {
    if std::env::args().any(|argument| argument == "panic") {
        let report = start().step(&[fail(-1)]).unwrap();
        println!("The panic became a fault: {}", report.faults[0].reason);
        return;
    }
    check_faults();
    let strategy = if cfg!(panic = "abort") { "abort" } else { "unwind" };
    println!("Every fault was reported, with panic = {strategy}.");
}

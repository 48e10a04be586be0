//! Reading other rows, and calling the game.

use modstep::sdk::{Fx, Point};
use modstep::{Service, StepError};

use super::{faults_in, pack_with, shown};
use crate::support::loader;

mod farm {
    use modstep_sdk::prelude::*;

    #[table]
    struct Field {}

    #[table]
    struct Cow {
        field: Ref<Field>,
        #[index]
        age: i64,
        #[position(4)]
        at: Point,
        milk: Fx,
    }

    #[singleton]
    struct Answers {
        young: List<Ref<Cow>, 8>,
        near: List<Ref<Cow>, 8>,
        milk: Fx,
        by_field: List<Fx, 4>,
        height: Fx,
    }

    #[service]
    fn height(at: Point, scale: i64) -> Fx;

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        let fields = [(); 3].map(|()| cx.spawn(Field {}));
        for (field, age, x, milk) in
            [(2, 5, -7, 1), (0, 1, 3, 2), (2, 9, 40, 4), (0, 1, -3, 8), (2, 0, 6, 16)]
        {
            let at = Point::new(Fx::from_int(x), fx!(-1));
            cx.spawn(Cow { field: fields[field], age, at, milk: Fx::from_int(milk) });
        }
    }

    #[system(Answers)]
    fn ask(
        young: &mut List<Ref<Cow>, 8>,
        near: &mut List<Ref<Cow>, 8>,
        milk: &mut Fx,
        by_field: &mut List<Fx, 4>,
        cx: &mut Cx,
    ) {
        *young = cx.find_range(Cow::age, 0..=5, 8).into_iter().collect();
        *near = cx.within(Point::new(fx!(-7), fx!(-1)), Point::new(fx!(5), fx!(1))).into_iter().collect();
        *milk = cx.sum(Cow::milk);
        *by_field = cx.sum_by(Cow::milk, Cow::field).iter().map(|(_, milk)| milk).collect();
    }

    #[system(Answers)]
    fn survey(#[column(height)] answer: &mut Fx, cx: &mut Cx) {
        *answer = height(Point::new(fx!(1.5), fx!(2)), cx.step() + 2);
    }

    export!(Cow, height, fill, ask, survey);
}

#[test]
fn indexes_areas_sums_and_services_answer_in_a_fixed_order() {
    let height = Service::new("height", |(at, scale): (Point, i64), fuel| match scale {
        2 => Ok((at.x + at.y) * scale),
        3 => Err("too steep".into()),
        _ => fuel.pay(u64::MAX).map(|()| Fx::ZERO),
    });
    let mut game = pack_with(loader().service(height), &[("farm", farm::MOD)], "").start(0).unwrap();
    let faults = faults_in(&mut game, 3);
    assert_eq!(shown(&game, "farm.answers.young"), r#"["4:1", "1:1", "3:1", "0:1"]"#);
    assert_eq!(shown(&game, "farm.answers.near"), r#"["0:1", "1:1", "3:1"]"#);
    assert_eq!(shown(&game, "farm.answers.milk"), "31");
    assert_eq!(shown(&game, "farm.answers.by_field"), "[10, 21]");
    assert_eq!(shown(&game, "farm.answers.height"), "7");
    let [refused, spent] = &faults[..] else { panic!("{faults:?}") };
    assert!(refused.reason.contains("too steep") && spent.reason.contains("out of fuel"), "{faults:?}");
}

mod guide {
    use modstep_sdk::prelude::*;

    #[table]
    pub struct Place {}

    #[service]
    fn nearest() -> Ref<Place>;

    #[system]
    fn ask() {
        nearest();
    }

    export!(Place, nearest, ask);
}

#[test]
fn a_service_that_gives_a_bad_result_is_trouble_of_the_game_and_no_fault_of_the_mod() {
    use modstep::sdk::Ref;
    let forger = Service::new("nearest", |(), _| Ok(Ref::<guide::Place>::from_bits(1 << 40)));
    let mut game = pack_with(loader().service(forger), &[("guide", guide::MOD)], "").start(0).unwrap();
    for _ in 0..2 {
        assert!(matches!(game.step(&[]), Err(StepError::Trouble(cause)) if cause.contains("nearest")));
    }
    assert_eq!(game.world().table("modstep.mod").unwrap().total("faults"), Some(0));
}

//! What wakes a sleeper, and that nothing else does.

use super::{run, shown, start};

mod dorm {
    use modstep_sdk::prelude::*;

    #[table(sleeps)]
    struct Sleeper {
        alarm: i64,
        #[watch]
        inbox: i64,
        unwatched: i64,
        woke_at: List<i64, 4>,
    }

    #[event]
    struct Knock {
        #[target]
        door: Ref<Sleeper>,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        for alarm in [300, 0, 0, 0, 0, 300] {
            cx.spawn(Sleeper { alarm, ..Sleeper::default() });
        }
    }

    #[system(stage = early, every = 1000, phase = 5)]
    fn disturb(cx: &mut Cx) {
        let ids: Vec<_> = cx.scan_column(Sleeper::alarm).map(|(id, _)| id).collect();
        cx.add(ids[1], Sleeper::inbox, 1);
        cx.send(Knock { door: ids[2] });
        cx.set(ids[3], Sleeper::unwatched, 1);
        cx.add(ids[3], Sleeper::inbox, 0);
        cx.wake(ids[4]);
        cx.wake(ids[5]);
    }

    #[system(Sleeper)]
    fn live(alarm: &mut i64, inbox: &mut i64, woke_at: &mut List<i64, 4>, cx: &mut Cx) {
        woke_at.push(cx.step());
        *inbox = 0;
        match std::mem::take(alarm) {
            0 => cx.sleep(),
            step => cx.sleep_until(step),
        }
    }

    #[system(Sleeper, sleepers, stage = early, every = 1000, phase = 350)]
    fn deliver(unwatched: i64, inbox: &mut i64) {
        *inbox += unwatched;
    }

    export!(Knock, fill, disturb, deliver, live);
}

#[test]
fn a_sleeper_is_woken_by_its_timer_a_watched_change_an_event_or_a_wake() {
    let mut game = start(&[("dorm", dorm::MOD)]);
    run(&mut game, 400);
    assert_eq!(shown(&game, "dorm.sleeper.woke_at"), "[0, 300] [0, 5] [0, 6] [0, 350] [0, 5] [0, 5]");
    let cost = game.costs().into_iter().find(|cost| cost.system == "dorm.live").unwrap();
    assert_eq!((cost.runs, cost.rows), (5, 12), "a system with nothing to do does not run");
}

//! The order in which players get a step's notices.

use modstep::Command;

use super::start;

mod crier {
    use modstep_sdk::prelude::*;

    #[notice]
    struct Good {
        number: i64,
    }

    #[notice]
    struct Bad {
        number: i64,
    }

    #[table]
    struct Bell {
        number: i64,
    }

    #[command]
    struct Cry {
        number: i64,
    }

    fn tell(number: i64, cx: &mut Cx) {
        cx.notify_all(Bad { number });
        cx.notify_all(Good { number: number + 1 });
    }

    #[system(setup)]
    fn hang(cx: &mut Cx) {
        cx.spawn(Bell { number: 4 });
        cx.spawn(Bell { number: 6 });
    }

    #[system(Cry)]
    fn cry(number: i64, cx: &mut Cx) -> Result<(), &'static str> {
        tell(number, cx);
        if number < 0 { Err("no") } else { Ok(()) }
    }

    #[system(Bell, serial, stage = late)]
    fn echo(number: i64, cx: &mut Cx) {
        tell(number + 4, cx);
    }

    #[system(Bell)]
    fn ring(number: i64, cx: &mut Cx) {
        tell(number, cx);
    }

    export!(Good, Bad, hang, cry, echo, ring);
}

#[test]
fn notices_arrive_in_the_order_in_which_they_were_sent() {
    let mut game = start(&[("crier", crier::MOD)]);
    let cry = |number: i64| Command::new(0, "crier.cry").with("number", number);
    // The later steps reuse the slots of earlier notices.
    for _ in 0..3 {
        game.step(&[cry(0), cry(-9), cry(2)]).unwrap();
        let told = game.world().notices().map(|notice| notice.arguments().int("number").unwrap());
        assert_eq!(told.collect::<Vec<_>>(), Vec::from_iter(0..12));
    }
}

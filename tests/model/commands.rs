//! Commands, vetoes, seats and the AI.

use modstep::{Command, Game, Standing};

use super::{ints, run, start};

mod bank {
    use modstep_sdk::prelude::*;

    #[table(from = "modstep", name = "seat", spawn)]
    struct Player {
        #[added]
        gold: i64,
        #[added]
        luck: i64,
    }

    #[table]
    struct Receipt {}

    #[command]
    struct Take {
        amount: i64,
    }

    #[notice]
    struct Paid {
        amount: i64,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        (0..3).for_each(|_| _ = cx.spawn(Player::default()));
    }

    /// It does all its work before it refuses or panics.
    #[system(Take)]
    fn pay(amount: i64, cx: &mut Cx) -> Result<(), &'static str> {
        let player: Ref<Player> = cx.seat();
        let gold = cx.get(player, Player::gold).unwrap();
        cx.set(player, Player::gold, gold * 10 + amount);
        cx.add(player, Player::luck, cx.dice("luck").between(1, 1 << 40));
        cx.spawn(Receipt {});
        cx.notify(player, Paid { amount });
        assert!(amount != 13, "unlucky");
        if amount < 0 { Err("bank.no_debts") } else { Ok(()) }
    }

    #[system(Player, ai, every = 10, phase = 1)]
    fn greed(cx: &mut Cx) {
        cx.issue(Take { amount: 1 });
        cx.issue(Take { amount: 2 });
    }

    export!(Receipt, Paid, fill, pay, greed);
}

mod law {
    use modstep_sdk::prelude::*;

    #[command(from = "bank")]
    struct Take {
        amount: i64,
    }

    #[system(Take, veto)]
    fn limit(amount: i64) -> Result<(), &'static str> {
        if amount > 100 { Err("too much") } else { Ok(()) }
    }

    export!(limit);
}

fn game() -> Game {
    start(&[("bank", bank::MOD), ("law", law::MOD)])
}

fn take(seat: u32, amount: i64) -> Command {
    Command::new(seat, "bank.take").with("amount", amount)
}

fn gold(game: &Game) -> Vec<i64> {
    game.world().table("modstep.seat").unwrap().rows().map(|seat| seat.int("bank.gold").unwrap()).collect()
}

#[test]
fn commands_that_fail_in_any_way_leave_no_trace() {
    let bad = [
        (take(0, -1), "bank.no_debts"),
        (take(1, 101), "too much"),
        (take(0, 13), "faulted"),
        (take(9, 1), "no seat 9"),
        (Command::new(1, "bank.tkae"), "did you mean `bank.take`"),
        (Command::new(1, "bank.take"), "`amount` is missing"),
        (take(1, 1).with("amuont", true), "did you mean `amount`"),
        (Command::new(1, "bank.take").with("amount", "1.5"), "whole number"),
        (Command::from_host("bank.take").with("amount", 1), "needs a seat"),
        (Command::new(2, "modstep.suspend").with("mod", "law"), "only the host"),
    ];
    let good = [take(1, 4), take(0, 7), take(1, 5)];
    let (mut troubled, mut calm) = (game(), game());
    for _ in 0..8 {
        let commands: Vec<_> = bad.iter().map(|(command, _)| command).chain(&good).cloned().collect();
        let report = troubled.step(&commands).unwrap();
        for (refusal, (_, reason)) in report.refusals.iter().zip(&bad) {
            assert!(refusal.as_ref().is_some_and(|text| text.contains(reason)), "{refusal:?} lacks {reason}");
        }
        assert_eq!(report.refusals[bad.len()..], [None, None, None]);
        calm.step(&good).unwrap();
        assert_eq!(troubled.fingerprint(), calm.fingerprint());
    }
    assert_eq!(troubled.standing("bank"), Some(Standing::Running), "a player cannot get a mod suspended");
}

#[test]
fn the_ai_plays_the_seats_that_nobody_attends() {
    let mut game = game();
    game.step(&[take(1, 4), take(1, 5), Command::new(2, "modstep.attend")]).unwrap();
    let told: Vec<_> =
        game.world().notices().map(|told| (told.seat(), told.arguments().int("amount"))).collect();
    assert_eq!(told, [(Some(1), Some(4)), (Some(1), Some(5))]);
    run(&mut game, 2);
    assert_eq!(gold(&game), [12, 45, 0]);
    game.step(&[Command::new(2, "modstep.leave")]).unwrap();
    run(&mut game, 10);
    assert_eq!(gold(&game), [1212, 45, 12]);
    assert_eq!(ints(&game, "modstep.mod.faults"), [0, 0]);
}

#[test]
fn trying_a_command_changes_nothing() {
    let mut game = game();
    let before = game.fingerprint();
    assert_eq!(game.try_command(&take(0, 5)), Ok(None));
    assert_eq!(game.try_command(&take(0, 500)), Ok(Some("too much".into())));
    assert_eq!(game.fingerprint(), before);
}

mod heckler {
    use modstep_sdk::prelude::*;

    #[command(from = "bank")]
    struct Take {}

    #[system(Take, veto)]
    fn heckle() {
        panic!("never");
    }

    export!(heckle);
}

#[test]
fn a_veto_that_faults_costs_the_mod_whose_ai_sent_the_command_nothing() {
    let mut game = start(&[("bank", bank::MOD), ("heckler", heckler::MOD)]);
    let faults = super::faults_in(&mut game, 100);
    assert!(faults.len() == 60 && faults.iter().all(|fault| fault.mod_name == "heckler"), "{faults:?}");
    assert_eq!(game.standing("bank"), Some(Standing::Running));
}

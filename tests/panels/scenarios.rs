//! Scenarios that use panels.

use modstep::tools::run_scenario;

use super::farm_loader;
use crate::support::Scratch;

#[test]
fn a_scenario_presses_buttons_and_says_what_it_saw_instead() {
    let feed = "[[input]]\nkind = 'press'\npanel = 'farm.barn'\nwidget = 'farm.feed:0:1'\n";
    let slide = "[[input]]\nkind = 'slide'\npanel = 'farm.barn'\nwidget = 'farm.amount'\nvalue = 7\n";
    let barn = "[[panel]]\npanel = 'farm.barn'\n";
    let fed = "[[expect]]\ntable = 'farm.cow'\ncolumn = 'fed'\nequals";
    let select = "[[input]]\nkind = 'select'\ntable = 'farm.cow'\nid = 0\n";
    let cases = [
        (format!("{slide}{feed}{feed}seat = 1\n{fed} = 10"), ""),
        (format!("{slide}{feed}{feed}step = 1\nrefused = 'is full'\n{barn}disabled = ['farm.feed:0:1']"), ""),
        (format!("{slide}{feed}{feed}refused = 'is full'\n{fed} = 7"), ""),
        (format!("{select}[[panel]]\npanel = 'farm.cow'\n{barn}shows = ['Ada', 'Feed']"), ""),
        (format!("{slide}{feed}{feed}"), "the input's command was refused: She is full."),
        (format!("{slide}{feed}{feed}step = 1"), "She is full."),
        (format!("{slide}{feed}{feed}refused = 'hungry'"), "which lacks \"hungry\""),
        (format!("{feed}refused = 'is full'"), "the input was carried out"),
        (feed.replace("0:1", "0:2") + "refused = 'no widget'", "did you mean `farm.feed:0:1`?"),
        (feed.replace("press", "prss"), "unknown variant `prss`"),
        (format!("{feed}value = 1"), "unknown field `value`"),
        (format!("{barn}shows = ['Ada', 'Bea']"), "it shows [\"3 cows for seat 0\""),
        (format!("{barn}enabled = ['farm.locked']"), "`farm.locked` is disabled"),
        (format!("{barn}disabled = ['farm.lock']"), "the panel has no widget `farm.lock`"),
        ("[[panel]]\npanel = 'farm.cow'".into(), "seat 0 is not shown the panel `farm.cow`"),
    ];
    let scratch = Scratch::new();
    let pack = scratch.write("pack.toml", "[pack]\nname = 'p'");
    for (text, failure) in cases {
        let report =
            run_scenario(&farm_loader(), &pack, scratch.write("test.toml", format!("steps = 2\n{text}")));
        let is_as_expected = match report.problems().iter().collect::<Vec<_>>()[..] {
            [] => failure.is_empty(),
            [problem] => {
                !failure.is_empty() && problem.to_string().contains(failure) && problem.line().is_some()
            }
            _ => false,
        };
        assert!(is_as_expected, "{text}\n{}", report.problems());
    }
}

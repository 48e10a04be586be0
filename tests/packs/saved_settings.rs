//! Runtime settings, of which a save has its own values.

use super::{assert_has, run, write_mod, write_pack};
use crate::support::Scratch;

#[test]
fn a_new_value_is_taken_or_said_to_be_left() {
    let scratch = Scratch::new();
    let settings = "[settings.rain]\ntype = 'int'\nscope = 'runtime'\ndefault = 1\n\
                    [settings.hat]\ntype = 'bool'\nscope = 'seat'\ndefault = false";
    write_mod(&scratch, "weather", "1.0.0", settings);
    write_pack(&scratch, "dry", &["weather"], "");
    write_pack(&scratch, "wet", &["weather"], "[settings.weather]\nrain = 77");
    run(&scratch, "run dry --steps 1 --save old.save").succeeds();
    let table =
        |name: &str| run(&scratch, &format!("inspect new.save --table modstep.{name}")).succeeds().stdout;

    let kept = ["keeps weather.rain at 1, though the pack says 77", "migrate --set weather.rain=77"];
    assert_has(&run(&scratch, "run wet --steps 1 --load old.save").succeeds().stderr, &kept);
    assert_has(&run(&scratch, "migrate old.save wet -o new.save").succeeds().stdout, &kept);
    assert!(!table("settings").contains(",77"));

    let line = "migrate old.save wet -o new.save --set weather.rain=77 --set weather.hat=true";
    let said = run(&scratch, line).succeeds().stdout;
    assert_has(&said, &["weather.rain goes from 1 to 77", "weather.hat goes from false to true"]);
    assert!(!said.contains("keeps"));
    assert_has(&table("settings"), &[",77"]);
    assert_eq!(table("seat").matches(",true").count(), 8);
}

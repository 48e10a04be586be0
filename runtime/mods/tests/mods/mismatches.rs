//! The report of how two mod sets differ.

use modstep_mods::{Compare, Identity, MismatchKind, difference};

use crate::support::Scratch;

const RATE: &str = "[settings.rate]\ntype = \"fixed\"\ndefault = 0.5";

fn both() -> (Identity, Identity) {
    let ours = Scratch::with_mods(&[("a", RATE), ("b", ""), ("c 1.0.0", ""), ("mine", "")], "");
    ours.write("b/data/x.toml", "# one").write("b/data/same.toml", "").write("b/data/old.toml", "");
    let rules = "order = [\"b\", \"a\"]\n[settings.a]\nrate = 0.25\n[quotas.b]\nrows = 7\n[faults]\naction = \"pause\"";
    let theirs = Scratch::with_mods(&[("a", RATE), ("b", ""), ("c 1.1.0", ""), ("yours", "")], rules);
    theirs.write("b/data/x.toml", "# two").write("b/data/same.toml", "");
    let ours = ours.load().unwrap().identity();
    let theirs = theirs.load().unwrap().identity();
    (Identity { metering: 1, ..ours }, Identity { metering: 2, ..theirs })
}

#[test]
fn one_report_has_every_kind_of_mismatch() {
    let (ours, theirs) = both();
    let expected = "\
- `yours` 1.0.0 is missing here
  fix: add `yours` 1.0.0 to the pack
- `mine` 1.0.0 is extra: it is only here
  fix: remove `mine` from the pack
- the version of `c` is 1.0.0 here and 1.1.0 there
  fix: add `c` 1.1.0 to the pack
- `b` 1.0.0 has the same version but other content: `data/old.toml` is only here, `data/x.toml` differs
  fix: use their .mod file, and give an edited mod a new version
- the load order differs: `a` loads before `b` here, and after it there
  fix: put `order = [\"b\", \"a\", \"c\"]` under `[pack]` in pack.toml
- the setting `a.rate` is 0.5 here and 0.25 there
  fix: put `rate = 0.25` under `[settings.a]` in pack.toml
- the quota `rows` of `b` is 250000 here and 7 there
  fix: put `rows = 7` under `[quotas.b]` in pack.toml
- the fault policy's `action` is suspend here and pause there
  fix: put `action = \"pause\"` under `[faults]` in pack.toml
- the version of the metering rules is 1 here and 2 there
  fix: update the game here, so that both run the same release";
    assert_eq!(difference(&ours, &theirs, Compare::Lobby).to_string(), expected);
    assert!(difference(&theirs, &theirs, Compare::Lobby).is_empty());
}

#[test]
fn a_save_ignores_metering_quotas_and_the_fault_policy() {
    use MismatchKind::{Content, Extra, Missing, Order, Setting, Version};
    let (ours, theirs) = both();
    let kinds: Vec<_> =
        difference(&ours, &theirs, Compare::Save).mismatches.iter().map(|found| found.kind).collect();
    assert_eq!(kinds, [Missing, Extra, Version, Content, Order, Setting]);
}

#[test]
fn a_forged_identity_is_never_reported_as_equal_and_stays_text() {
    let (ours, _) = both();
    let forgeries: [fn(&mut Identity); 5] = [
        |theirs| theirs.mods.push(theirs.mods[0].clone()),
        |theirs| theirs.mods[0].name = "\u{1b}[2J".into(),
        |theirs| theirs.mods[0].settings.clear(),
        |theirs| _ = theirs.mods[0].quotas.insert("\u{1b}[2J".into(), 1),
        |theirs| theirs.faults.action = "\u{1b}[2J".into(),
    ];
    for forge in forgeries {
        let mut theirs: Identity = serde_json::from_str(&serde_json::to_string(&ours).unwrap()).unwrap();
        assert_eq!(theirs, ours);
        forge(&mut theirs);
        let report = difference(&ours, &theirs, Compare::Lobby).to_string();
        assert!(!report.is_empty() && !report.contains('\u{1b}'), "{report}");
    }
}

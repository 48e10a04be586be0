//! Locks, and changes to `pack.toml`.

use modstep_mods::{
    Compare, Edited, Goal, Lock, ModRequest, NoBuilder, Problems, add_mods, check_lock, lock_pack,
    remove_mods, sync_pack,
};

use crate::support::{Scratch, assert_refused, labels, manifest, names, package};

const SETTINGS: &str = "[settings.rate]\ntype = \"fixed\"\ndefault = 0.5\n\
                        [settings.size]\ntype = \"choice\"\nchoices = [\"1\", \"1.0\", \"big\"]\ndefault = \"big\"";

fn stocked() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .publish("base 1.0.0", SETTINGS)
        .publish("app", "[dependencies]\nbase = \"1\"")
        .publish("art", SETTINGS);
    scratch.publish("hud", "client = true").publish("rows", "");
    scratch
}

fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(|&item| item.into()).collect()
}

impl Scratch {
    fn add(&self, mods: &[&str]) -> Result<Edited, Problems> {
        let mods: Vec<_> = mods.iter().map(|text| ModRequest::parse(text)).collect();
        add_mods(&self.path(""), &mods, &self.options(), &NoBuilder)
    }

    fn remove(&self, mods: &[&str]) -> Result<Edited, Problems> {
        remove_mods(&self.path(""), &strings(mods), &self.options(), &NoBuilder)
    }

    fn lock(&self, update: Option<&[&str]>) -> Result<Edited, Problems> {
        lock_pack(&self.path(""), update.map(strings).as_deref(), &self.options(), &NoBuilder)
    }

    fn sync(&self, goal: Option<Goal>) -> Result<Edited, Problems> {
        sync_pack(&self.path(""), goal, &self.options(), &NoBuilder)
    }
}

const COMMENTED: &str = r#"# Our server.
[pack]
name   = 'ours'   # short
repositories = [ "repo" ]
order = [
    "art",  # pictures
    "app",  # the game
    "rows", # last
]

[mods]
# The game.
app = "1"   # beside app
art    =   "1"   # beside art

# Odds and ends.
rows = "1"

# Tuning.
[settings.base]
rate = 0.250

[quotas]
rows = 5 # few
"#;

#[test]
fn adding_changes_only_its_own_lines_and_keeps_line_ends() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let scratch = stocked();
    scratch.write("pack.toml", windows(COMMENTED)).write("my mods/x/mod.toml", manifest("own", ""));
    scratch.add(&["hud", "art@=1.0.0", "app", scratch.path("my mods/x").to_str().unwrap()]).unwrap();
    let expected = COMMENTED
        .replace("art    =   \"1\"", "art    =   \"=1.0.0\"")
        .replace("rows = \"1\"\n", "rows = \"1\"\nhud = \"1.0.0\"\nown = { path = \"my mods/x\" }\n");
    assert_eq!(scratch.read("pack.toml"), windows(&expected));
    assert_eq!(Lock::read(&scratch.path("pack.lock")).unwrap(), Lock::of(&scratch.load().unwrap()));
}

#[test]
fn removing_takes_what_belonged_to_the_mod_and_keeps_comment_lines() {
    let scratch = stocked();
    scratch.write("pack.toml", COMMENTED).lock(None).unwrap();
    assert_eq!(names(&scratch.remove(&["app", "rows"]).unwrap().set), ["art"]);
    let gone = [
        "    \"app\",  # the game\n",
        "    \"rows\", # last\n",
        "app = \"1\"   # beside app\n",
        "rows = \"1\"\n",
        "[settings.base]\nrate = 0.250\n",
    ];
    assert_eq!(
        scratch.read("pack.toml"),
        gone.iter().fold(COMMENTED.to_owned(), |text, line| text.replace(line, ""))
    );
}

#[test]
fn other_spellings_of_tables_can_be_edited() {
    let head = "pack = { name = \"x\", repositories = [\"repo\"], order = [\"art\", \"rows\"] }\n";
    for rest in [
        "mods = { art = \"1\", rows = \"1\" }\nsettings = { art = { rate = 1 } }",
        "mods.art = \"1\"\nmods.rows.version = \"1\"\nsettings.art.rate = 1",
        "[mods.art]\nversion = \"1\"\n[settings]\nart.rate = 1\n[mods.rows]",
    ] {
        let scratch = stocked();
        scratch.write("pack.toml", format!("{head}{rest}")).add(&["app", "rows@1.0"]).unwrap();
        scratch.remove(&["art"]).unwrap();
        assert_eq!(names(&scratch.load().unwrap()), ["base", "rows", "app"], "{}", scratch.read("pack.toml"));
    }
}

#[test]
fn comments_stay_in_a_mods_own_table_and_above_dotted_keys() {
    let head = "[pack]\nname = \"x\"\nrepositories = [\"repo\"]\n";
    for mods in [
        "[mods.art]\n# Old saves need it.\nversion = \"1\" # pinned\n",
        "[mods]\n# Old saves need it.\nart.version = \"1\" # pinned\n",
        "[mods]\nart = {\n  # Old saves need it.\n  version = \"1\", # pinned\n}\n",
    ] {
        let scratch = stocked();
        let text = format!("{head}{mods}[settings]\n# Balance.\nart.rate = 1\n");
        scratch.write("pack.toml", &text).add(&["art@=1.0.0"]).unwrap();
        assert_eq!(scratch.read("pack.toml"), text.replace("\"1\"", "\"=1.0.0\""));
        scratch.remove(&["art"]).unwrap();
        assert!(scratch.read("pack.toml").ends_with("# Balance.\n"), "{}", scratch.read("pack.toml"));
    }
}

#[test]
fn a_refused_change_writes_nothing() {
    let scratch = stocked();
    scratch.ask_for("app = \"1\"\nbase = \"1\"").lock(None).unwrap();
    let before = ["pack.toml", "pack.lock"].map(|file| scratch.read(file));
    assert_refused(scratch.add(&["art", "hudd"]), &["did you mean `hud`"]);
    assert_refused(scratch.add(&["art@new", "no/such.mod"]), &["not a version requirement", "cannot read"]);
    assert_refused(scratch.remove(&["base"]), &["`app` 1.0.0 needs it"]);
    assert_refused(scratch.remove(&["ap"]), &["did you mean `app`"]);
    assert_refused(scratch.lock(Some(&["bas"])), &["did you mean `base`"]);
    assert_eq!(["pack.toml", "pack.lock"].map(|file| scratch.read(file)), before);
}

#[test]
fn pins_hold_until_they_are_updated() {
    let scratch = stocked();
    scratch.ask_for("app = \"1\"\nart = \"1\"").lock(None).unwrap();
    scratch
        .publish("base 1.1.0", "")
        .publish("art 1.1.0", "")
        .publish("app 1.1.0", "[dependencies]\nbase = \"1.1\"");
    let old = ["art 1.0.0", "base 1.0.0", "app 1.0.0"];
    assert_eq!(labels(&scratch.load().unwrap()), old);
    assert_eq!(scratch.lock(None).unwrap().updates, []);
    assert_eq!(labels(&scratch.add(&["hud"]).unwrap().set)[..3], old);
    assert_eq!(
        labels(&scratch.lock(Some(&["app"])).unwrap().set)[..3],
        ["art 1.0.0", "base 1.1.0", "app 1.1.0"]
    );
    let updates = scratch.lock(Some(&[])).unwrap().updates;
    assert_eq!(updates.iter().map(|update| &*update.name).collect::<Vec<_>>(), ["art"]);
}

#[test]
fn a_file_that_changes_under_its_pin_is_refused() {
    let scratch = stocked();
    scratch.ask_for("app = \"1\"\nart = { path = \"repo/art-1.0.0.mod\" }").lock(None).unwrap();
    assert_refused(scratch.publish("art", "# edited").load(), &["art-1.0.0.mod|pack.lock pins"]);
    scratch.lock(None).unwrap();
    assert_refused(
        scratch.publish("base", "# edited").load(),
        &["`base` 1.0.0 has other content|by updating `base`"],
    );
    scratch.lock(Some(&["base"])).unwrap();

    let translated = package(&[("mod.toml", &manifest("base", "# edited")), ("locale/de.toml", "")]);
    translated.write(&scratch.path("repo/base-1.0.0.mod")).unwrap();
    assert_refused(scratch.load(), &["translations"]);
    assert_refused(scratch.write("pack.lock", "<<<<<<<").load(), &["pack.lock:1|damaged|update all mods"]);
    scratch.lock(Some(&[])).unwrap();
    scratch.load().unwrap();
}

#[test]
fn a_folder_may_change_but_the_check_notices() {
    let scratch = Scratch::with_mods(&[("a", "")], "");
    let check = || check_lock(&scratch.path(""), &scratch.options(), &NoBuilder);
    assert_refused(check(), &["no lockfile"]);
    let locked = scratch.lock(None).unwrap().set.hash();
    assert_eq!(check().unwrap().hash(), locked);
    assert_ne!(scratch.write("a/data/new.toml", "").load().unwrap().hash(), locked);
    assert_refused(check(), &["data/new.toml"]);
    assert_refused(scratch.sync(None), &["this copy has other content"]);
}

#[test]
fn sync_matches_an_identity_in_everything_and_keeps_client_mods() {
    let scratch = stocked();
    scratch.publish("base 1.1.0", "[settings.new]\ntype = \"int\"\ndefault = 0");
    let rules =
        "[settings.base]\nrate = 0.1\nsize = \"1.0\"\n[quotas.app]\nevents = 3\n[faults]\nstrikes = 2";
    let theirs =
        scratch.ask_for(&format!("app = \"1\"\nbase = \"=1.0.0\"\nrows = \"1\"\n{rules}")).read("pack.toml");
    let theirs = scratch
        .write("pack.toml", theirs.replace("[pack]", "[pack]\norder = [\"app\", \"rows\"]"))
        .load()
        .unwrap();

    let ours = "# mine\nart = \"1\"\nbase = \"1.1\"\nhud = \"1\"\n[settings.base]\nnew = 1\n[settings.art]\nrate = 1\n[quotas]\ntimers = 1";
    for (compare, is_locked) in [(Compare::Save, false), (Compare::Lobby, true)] {
        let _ = std::fs::remove_file(scratch.ask_for(ours).path("pack.lock"));
        is_locked.then(|| scratch.lock(None).unwrap());
        scratch.sync(Some(Goal::new(theirs.identity(), compare))).unwrap();
        let set = check_lock(&scratch.path(""), &scratch.options(), &NoBuilder).unwrap();
        assert_eq!(labels(&set), ["base 1.0.0", "app 1.0.0", "rows 1.0.0", "hud 1.0.0"]);
        assert!(modstep_mods::difference(&set.identity(), &theirs.identity(), compare).is_empty());
        assert_eq!(set.hash() == theirs.hash(), compare == Compare::Lobby);

        let text = scratch.read("pack.toml");
        assert!(text.contains("# mine") && text.contains("rate = 0.1\n"), "{text}");
        assert_eq!(scratch.sync(None).unwrap().updates, []);
        assert_eq!(scratch.read("pack.toml"), text);
    }
}

#[test]
fn sync_names_every_mod_that_it_cannot_get() {
    let theirs =
        Scratch::with_mods(&[("art", "# not the published one"), ("private", "")], "").load().unwrap();
    let scratch = stocked();
    let before = scratch.ask_for("app = \"1\"").read("pack.toml");
    let result = scratch.sync(Some(Goal::new(theirs.identity(), Compare::Lobby)));
    assert_refused(result, &["`art` 1.0.0 has other content", "no repository has `private` 1.0.0"]);
    assert_eq!(scratch.read("pack.toml"), before);
}

#[test]
fn sync_takes_what_it_can_of_another_releases_rules() {
    let scratch = stocked();
    let mut theirs = scratch.ask_for("art = \"1\"\n[quotas]\nevents = 3").load().unwrap().identity();
    theirs.metering = 0;
    theirs.mods[0].quotas.remove("timers");
    theirs.mods[0].quotas.insert("forgotten".into(), 1);
    scratch.ask_for("").sync(Some(Goal::new(theirs.clone(), Compare::Lobby))).unwrap();
    let ours = scratch.load().unwrap().identity();
    assert_eq!(ours.mods[0].quotas["events"], 3);
    assert!(modstep_mods::difference(&ours, &theirs, Compare::Stored).is_empty());
    assert_eq!(modstep_mods::difference(&ours, &theirs, Compare::Lobby).mismatches.len(), 3);
}

#[test]
fn essential_mods_are_hashed_locked_and_synced() {
    let theirs = Scratch::with_mods(&[("a", ""), ("b", "")], "[faults]\nessential = [\"b\", \"gone\"]\n");
    let set = theirs.lock(None).unwrap().set;
    assert_eq!(set.essential_mods, ["b"]);
    assert_eq!(modstep_mods::Lock::read(&theirs.path("pack.lock")).unwrap().identity, set.identity());

    let ours = Scratch::with_mods(&[("a", ""), ("b", "")], "");
    let difference =
        modstep_mods::difference(&ours.load().unwrap().identity(), &set.identity(), Compare::Lobby);
    assert!(difference.to_string().contains("put `essential = [\"b\"]` under `[faults]`"), "{difference}");
    ours.sync(Some(Goal::new(set.identity(), Compare::Lobby))).unwrap();
    assert_eq!(ours.load().unwrap().hash(), set.hash());
}

#[test]
fn a_choice_of_replacement_is_hashed_locked_and_synced_unless_its_mod_is_absent() {
    let with = |rest| Scratch::with_mods(&[("a", ""), ("b", "")], rest);
    let theirs = with("[replacements]\na.grow = \"b\"\n");
    let set = theirs.lock(None).unwrap().set;
    assert_eq!(Lock::read(&theirs.path("pack.lock")).unwrap().identity, set.identity());

    let ours = with("[replacements]\n\"a.grow\" = \"gone\"\n");
    let plain = with("").load().unwrap();
    assert_eq!(ours.load().unwrap().hash(), plain.hash());
    assert_ne!(plain.hash(), set.hash());
    let difference = modstep_mods::difference(&plain.identity(), &set.identity(), Compare::Save);
    assert!(
        difference.to_string().contains("put `\"a.grow\" = \"b\"` under `[replacements]`"),
        "{difference}"
    );
    ours.sync(Some(Goal::new(set.identity(), Compare::Save))).unwrap();
    assert_eq!(ours.load().unwrap().hash(), set.hash());
    ours.sync(Some(Goal::new(plain.identity(), Compare::Lobby))).unwrap();
    assert_eq!(ours.load().unwrap().hash(), plain.hash());

    assert_refused(with("[replacements]\ngrow = \"b\"").load(), &["does not name a system"]);
    assert_refused(with("[replacements]\na.grow = \"b\"\n\"a.grow\" = \"a\"").load(), &["chosen twice"]);
}

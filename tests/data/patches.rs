//! What data files can do without a compiler.

use modstep::tools;

use super::Mods;

fn patch(target: &str, rest: &str) -> String {
    format!("[[patch]]\ntarget = {target}\n{rest}\n")
}

const ALL: &str = "'base.recipe.*'";
const GEAR: &str = "'base.recipe.gear'";

fn with(text: &str) -> Mods {
    Mods::new().data("more", text)
}

#[test]
fn targets_are_names_patterns_or_lists_and_conditions_narrow_them() {
    let cases = [
        (ALL, "", "gear solder tin_mine"),
        ("'base.recipe.*e*r'", "", "gear solder"),
        ("['base.recipe.gear', 'base.recipe.g*', 'base.recipe.*_mine']", "", "gear tin_mine"),
        (ALL, "except = 'base.recipe.s*'", "gear tin_mine"),
        (ALL, "where.count = 1.0", "gear tin_mine"),
        (ALL, "where = { steps = { min = 16, max = 29 } }", "tin_mine"),
        (ALL, "where = { 'inputs[*].item' = 'iron' }", "gear solder"),
        (ALL, "where = { 'inputs[*].item' = { not = { like = 't*' } } }", "gear tin_mine"),
        (ALL, "where = { 'inputs[*].count' = { min = 2, max = 4 } }", "gear"),
        (ALL, "where = { 'inputs[item=iron].count' = 1, size.y = 2 }", "solder"),
        (ALL, "where.product = { one_of = ['', 'tin'] }", "solder tin_mine"),
        (ALL, "where.inputs = []", "tin_mine"),
        (ALL, "where.bonus.gold = { min = 1 }", "solder"),
        (GEAR, "where.steps = 31", ""),
    ];
    for (target, rest, expected) in cases {
        let steps = with(&patch(target, &format!("{rest}\nadd.steps = 1000"))).column("recipe.steps");
        let is_patched = |(_, steps): &(&str, &str)| steps.len() == 4 && steps.starts_with('1');
        let patched = steps.split(' ').filter_map(|row| row.split_once('=')).filter(is_patched);
        assert_eq!(patched.map(|(name, _)| name).collect::<Vec<_>>().join(" "), expected, "{target} {rest}");
    }
}

#[test]
fn arithmetic_is_decimal_starts_from_defaults_and_rounds_whole_numbers() {
    let column = |rest, column| with(&patch(ALL, rest)).column(column);
    assert_eq!(column("multiply = { steps = 2 }", "recipe.steps"), "gear=60 solder=10 tin_mine=32");
    assert_eq!(column("multiply.steps = 0.3", "recipe.steps"), "gear=9 solder=2 tin_mine=5");
    assert_eq!(column("multiply.steps = -0.3", "recipe.steps"), "gear=-9 solder=-2 tin_mine=-5");
    assert_eq!(column("add.count = 1\nmultiply.count = 10", "recipe.count"), "gear=11 solder=31 tin_mine=11");
    let bonuses = column("multiply.bonus.gold = 2", "recipe.bonus");
    assert_eq!(bonuses, "gear=nothing solder={ gold = 20 } tin_mine={ fame = 10 }");
    let weights = with(&patch("'base.item.*'", "multiply.weight = 3")).column("item.weight");
    assert_eq!(weights, "iron=3 tin=0.3 gear=3");
}

#[test]
fn paths_lead_into_records_and_lists() {
    let inputs =
        |rest| with(&patch(ALL, rest)).column("recipe.inputs").replace("item = ", "").replace("count = ", "");
    let cases = [
        (
            "multiply = { 'inputs[*].count' = 2 }",
            "gear=[{ iron, 4 }] solder=[{ tin, 10 }, { iron, 2 }] tin_mine=[]",
        ),
        (
            "set = { 'inputs[1].count' = 9 }",
            "gear=[{ iron, 2 }] solder=[{ tin, 5 }, { iron, 9 }] tin_mine=[]",
        ),
        (
            "set = { 'inputs[item=iron].item' = 'gear' }",
            "gear=[{ gear, 2 }] solder=[{ tin, 5 }, { gear, 1 }] tin_mine=[]",
        ),
        ("remove.inputs = [{ item = 'tin' }]", "gear=[{ iron, 2 }] solder=[{ iron, 1 }] tin_mine=[]"),
        (
            "append_if_absent.inputs = [{ item = 'iron', count = 1 }, { item = 'iron', count = 1 }]",
            "gear=[{ iron, 2 }, { iron, 1 }] solder=[{ tin, 5 }, { iron, 1 }] tin_mine=[{ iron, 1 }]",
        ),
    ];
    for (rest, expected) in cases {
        assert_eq!(inputs(rest), expected, "{rest}");
    }
    let sizes = with(&patch(GEAR, "set = { 'size.x' = 5 }\nadd.size.y = 0.5")).column("recipe.size");
    assert!(sizes.starts_with("gear={ x = 5, y = 2.5 } solder={ x = 1, y = 2 }"), "{sizes}");
}

#[test]
fn only_a_late_patch_sees_the_prototypes_of_later_mods() {
    let steps = |rest: &str| {
        let doubling = patch(ALL, &format!("{rest}\nmultiply.steps = 2"));
        with(&doubling).data("next", "[base.recipe.pipe]\nsteps = 1").column("recipe.steps")
    };
    assert_eq!(steps(""), "gear=60 solder=10 tin_mine=32 pipe=1");
    assert_eq!(steps("late = true"), "gear=60 solder=10 tin_mine=32 pipe=2");

    let mods =
        with(&patch("'base.recipe.p*'", "delete = true")).data("next", "[base.recipe.pipe]\nsteps = 1");
    mods.load().unwrap();
    assert!(mods.warnings()[0].contains("matches no prototype"), "{:?}", mods.warnings());

    let mods = with(&patch(ALL, "except = 'base.recipe.gaer'\nadd.steps = 1"));
    mods.load().unwrap();
    assert!(mods.warnings()[0].contains("did you mean `gear`"), "{:?}", mods.warnings());
}

#[test]
fn a_copy_has_the_values_of_its_original_at_that_time() {
    let text = "[[prototype]]\nname = 'base.recipe.fast'\ncopy = 'gear'\nmultiply.steps = 0.5\n\
                [[prototype]]\nname = 'base.recipe.faster'\ncopy = 'base.recipe.fast'\nadd.steps = -5\n";
    let mods = with(&(patch(GEAR, "set.steps = 1") + text));
    assert_eq!(mods.column("recipe.steps"), "gear=1 solder=5 tin_mine=16 fast=15 faster=10");
    assert!(mods.column("recipe.product").ends_with("fast=gear faster=gear"));
    let history =
        tools::Description::of_prototype(&mods.load().unwrap(), "base.recipe.fast").unwrap().to_string();
    for part in ["as a copy of gear", "more: copy 30", "more: multiply 0.5"] {
        assert!(history.contains(part), "{history}");
    }
}

#[test]
fn prototypes_patches_and_files_can_depend_on_mods_and_startup_settings() {
    let cases = [
        ("if = 'base'", true),
        ("if = ['base', 'stranger']", false),
        ("unless = 'stranger'", true),
        ("unless = ['stranger', 'base']", false),
        ("if = { base.mode = 'hard' }", true),
        ("if = { 'base.mode' = 'hard', 'base.factor' = { min = 3 } }", false),
        ("unless = { base.mode = 'easy' }", true),
    ];
    for (condition, holds) in cases {
        let texts = [
            format!("{condition}\n[base.item.lead]"),
            format!("[[prototype]]\nname = 'base.item.lead'\n{condition}"),
            "[base.item.lead]\n[base.item.x]\n".to_owned()
                + &patch("'base.item.x'", &format!("{condition}\ndelete = true")),
        ];
        let results = texts.map(|text| with(&text).column("item.weight").ends_with("lead=1"));
        assert_eq!(results, [holds; 3], "{condition}");
    }
    let mut mods = with("if = { base.mode = 'easy' }\n[base.item.lead]");
    mods.loader = mods.loader.setting("base.mode", "easy");
    assert!(mods.column("item.weight").ends_with("lead=1"));
}

#[test]
fn defaults_fill_in_records_for_their_mod_and_its_dependants_only() {
    let defaults = "[[default]]\ntable = 'base.recipe'\nset = { 'inputs[*].count' = 7, steps = 9 }\n";
    let pipe = "[base.recipe.pipe]\ninputs = [{ item = 'iron' }]\n".to_owned()
        + &patch(GEAR, "append.inputs = [{ item = 'tin' }]");
    let own = with(&(defaults.to_owned() + &pipe));
    let inherited = Mods::with_base("1.0.0", &(super::BASE_DATA.to_owned() + defaults)).data("more", &pipe);
    for mods in [own, inherited] {
        let inputs = mods.column("recipe.inputs");
        assert!(
            inputs.starts_with("gear=[{ item = iron, count = 2 }, { item = tin, count = 7 }]"),
            "{inputs}"
        );
        assert!(inputs.ends_with("pipe=[{ item = iron, count = 7 }]"), "{inputs}");
        assert_eq!(mods.column("recipe.steps"), "gear=30 solder=5 tin_mine=16 pipe=9");
    }
    with(defaults).data("next", "[base.recipe.pipe]").refuses("`steps` is missing|written by `next`");
}

#[test]
fn a_mistake_is_reported_once_with_its_place_and_its_mod() {
    let cases = [
        (patch(ALL, "multiply.stepz = 2"), "more.toml:3|has no field `stepz`|did you mean `steps`"),
        (patch(ALL, "where.stepz = 2\ndelete = true"), "more.toml:3|did you mean `steps`"),
        (patch(ALL, "where.steps = { min = 1, mx = 2 }\ndelete = true"), "did you mean `max`"),
        (patch(ALL, "multiply.inputs = 2"), "not a number"),
        (patch(ALL, "multiply.inputs.count = 2"), "`inputs` is a list|inputs[*].count"),
        (patch(ALL, "add = { 'inputs[*].cuont' = 2 }"), "did you mean `count`"),
        (patch(ALL, "add = { 'inputs[' = 2 }"), "is not a field or a path"),
        (patch(ALL, "add.steps = 'x'"), "expected a number"),
        (
            patch(ALL, "multiply.steps = 9_000_000_000_000_000_000"),
            "`more` cannot patch `base.recipe.gear`|out of range",
        ),
        (patch("'base.recipes.*'", "delete = true"), "did you mean `base.recipe`"),
        (patch("'base.*.gear'", "delete = true"), "only NAME may have a `*`"),
        (patch(GEAR, "set = { 'inputs[3].count' = 1 }"), "there is nothing at `inputs[3].count`"),
        (patch(GEAR, "set.size.x = 1"), "`y` is missing|written by `more`|put the path in quotes"),
        (patch(GEAR, "set.steps = 1\nif = { base.mode = 'hrad' }"), "did you mean `hard`"),
        (patch(GEAR, "set.steps = 1\nif = { base.pace = 1 }"), "can change during a game"),
        (patch(GEAR, "set.steps = 1\nif = { other.pace = 1 }"), "nor one of its dependencies"),
        (patch(GEAR, "set.steps = 1\nif = 'base.mode'"), "to ask about a setting"),
        (
            patch("'base.item.gear'", "delete = true"),
            "base.toml:9|which `more` deleted at|more.toml:3|from `base`",
        ),
        ("[[prototype]]\nname = 'base.recipe.x'\ncopy = 'gaer'".into(), "to copy|did you mean `gear`"),
        ("[[prototype]]\nname = 'base.recipe.x'\ncopy = 'base.item.gear'".into(), "in different tables"),
        ("[[renames]]\nfrom = 'a'".into(), "did you mean `rename`"),
        ("[rename]\nfrom = 'a'".into(), "with double brackets"),
        (
            "[[prototype]]\nname = 'base.item.lead'\nif = 'stranger'\n".to_owned()
                + &patch(GEAR, "set.product = 'lead'"),
            "`more` defines|under a condition that is not met",
        ),
    ];
    for (text, expected) in cases {
        with(&text).refuses(expected);
    }
}

#[test]
fn copies_cannot_exhaust_the_memory() {
    // A path with `[*]` writes its value once for each item, so 3,200 items of 3,200 values are past the limit.
    let items = "[], ".repeat(3_200);
    let text = format!("[more.list.long]\nitems = [{items}]\n")
        + &patch("'more.list.long'", &format!("set = {{ 'items[*]' = [{items}] }}"));
    with(&text).refuses("in the turn of `more`|have made more than 10000000 values");
}

#[test]
fn check_lists_the_values_that_several_mods_set() {
    let mods = with(&patch(GEAR, "set = { steps = 1, count = 2, 'inputs[0].count' = 3 }\nadd.size.x = 1"))
        .data("next", &patch(GEAR, "multiply = { steps = 2, count = 2 }\nset = { 'size.y' = 1 }"))
        .data("other", &patch(ALL, "where.product = 'gear'\nset = { steps = 7, 'inputs[*].count' = 4 }"));
    let report = tools::check(&mods.loader, mods.write("")).unwrap();
    let json = serde_json::to_value(&report).unwrap();
    let summary = |found: &serde_json::Value| {
        let losers = found["losers"].as_array().unwrap().iter().map(|loser| loser["mod"].as_str().unwrap());
        let losers = losers.collect::<Vec<_>>().join(",");
        format!("{} {} {} {losers}", found["prototype"], found["field"], found["winner"]["mod"])
            .replace('"', "")
    };
    let found: Vec<_> = json["overrides"].as_array().unwrap().iter().map(summary).collect();
    assert_eq!(
        found,
        ["base.recipe.gear inputs[*].count other more", "base.recipe.gear steps other more,next"]
    );
    assert!(
        report.to_string().contains("base.recipe.gear, steps: other wins\n      more: set 1 ("),
        "{report}"
    );
}

#[test]
fn a_path_that_cannot_be_read_is_only_a_warning_in_a_patch_that_does_not_apply() {
    for (path, cause) in [("a".repeat(257), "at most 256 bytes"), ("count]".into(), "not a field or a path")]
    {
        let change = format!("set = {{ '{path}' = 1 }}");
        with(&patch(GEAR, &change)).refuses(&format!("more.toml|{cause}"));

        let mods = with(&patch(GEAR, &format!("if = 'absent'\n{change}")));
        mods.load().unwrap();
        let warnings = mods.warnings();
        assert!(warnings.len() == 1 && warnings[0].contains("more.toml") && warnings[0].contains(cause));
    }
}

#[test]
fn long_numbers_count_towards_the_limits() {
    let long_number = format!("set = {{ steps = '{}1' }}", "0".repeat(1 << 20));
    let searches = patch(GEAR, "where.steps = { min = 2 }\nset = { count = 1 }").repeat(2_000);
    with(&(patch(GEAR, &long_number) + &searches)).refuses("more.toml|patches have looked at more than");
}

#[test]
fn a_path_that_selects_by_a_word_pays_for_the_texts_that_it_compares() {
    let list = format!("[more.list.long]\nitems = ['x', '{}']\n", "a".repeat(1 << 20));
    for rest in ["where = { 'items[=x]' = 'x' }\nset.count = 1", "set = { 'items[=x]' = 'x' }"] {
        let patches = patch("'more.list.long'", rest).repeat(1_600);
        with(&(list.clone() + &patches)).refuses("more.toml|patches have looked at more than");
    }
}

/// A pack whose first data mod leaves 1,000 of the values that may be made. That takes little work, because a pattern
/// of `remove` counts for each prototype and is never copied. This one counts as 19,998 values.
fn with_few_values_left() -> Mods {
    let recipes: String =
        (0..500).map(|number| format!("r{number} = {{ inputs = [], steps = 1 }}\n")).collect();
    let removal = format!("remove.inputs = [{{ item = '{}' }}]", "a".repeat(32 * 19_994));
    with(&format!("[base.recipe]\n{recipes}{}", patch("'base.recipe.r*'", &removal)))
}

const TOO_MANY_VALUES: &str = "next.toml|in the turn of `next`|have made more than 10000000 values";

#[test]
fn a_copy_pays_for_the_names_of_its_fields() {
    let copy = |name: &str| {
        let text =
            format!("[base.item.lead]\n{name} = 1\n[[prototype]]\nname = 'base.item.x'\ncopy = 'lead'");
        with_few_values_left().data("next", &text)
    };
    assert!(copy("weight").column("item.weight").ends_with("lead=1 x=1"));
    copy(&"a".repeat(32 * 1_000)).refuses(TOO_MANY_VALUES);
}

#[test]
fn a_patch_pays_for_its_edits_in_each_further_table() {
    let targets = Vec::from_iter((0..40).map(|table| format!("next.t{table}.a")));
    let definitions: String = targets.iter().map(|target| format!("[{target}]\n")).collect();
    let edits: String = (0..40).map(|field| format!("set.f{field} = 1\n")).collect();
    let text = definitions + &patch(&format!("{targets:?}"), &edits);
    with_few_values_left().data("next", &text).refuses(TOO_MANY_VALUES);
}

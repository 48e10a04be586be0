//! Functions that are as hard on the compiler as their size allows. The `compile` benchmark shares them.

/// A name, and the locals and body of a function of type `$t` at a given size.
pub type Shape = (&'static str, fn(usize) -> String);

/// What the functions refer to.
pub const CONTEXT: &str = "(type $t (func (param i32) (result i32))) (table 1 funcref)
    (func $inner (type $t) (call $inner (local.get 0)))";

fn each(count: usize, part: impl Fn(usize) -> String) -> String {
    (1..=count).map(part).collect()
}

/// `middle`, with this many values that are alive throughout it.
fn with_locals(locals: usize, middle: &str) -> String {
    let load = each(locals, |i| format!("(local.set {i} (i32.load offset={i} (local.get 0)))"));
    let store = each(locals, |i| format!("(i32.store offset={i} (local.get 0) (local.get {i}))"));
    format!("{} {load} {middle} {store}", "(local i32)".repeat(locals))
}

fn branches(count: usize, locals: usize) -> String {
    let set = |i| format!("(local.set {} (i32.load (local.get {})))", 1 + i % locals, 1 + i * 7 % locals);
    with_locals(
        locals,
        &each(count, |i| format!("(if (i32.load offset={i} (local.get 0)) (then {}))", set(i))),
    )
}

fn loops(count: usize, locals: usize) -> String {
    let next = |i| format!("(local.tee {0} (i32.load (local.get {0})))", 1 + i % locals);
    with_locals(locals, &each(count, |i| format!("(loop (br_if 0 {}))", next(i))))
}

fn nested_loops(depth: usize) -> String {
    "loop ".repeat(depth) + &"(br_if 0 (local.tee 0 (i32.load (local.get 0)))) end ".repeat(depth)
}

fn switch(cases: usize, locals: usize) -> String {
    let targets = each(cases, |i| format!("{} ", i - 1));
    let bodies =
        each(cases, |i| format!("end (local.set {} (i32.load offset={i} (local.get 0)))", 1 + i % locals));
    let blocks = "block ".repeat(cases);
    with_locals(
        locals,
        &format!("loop {blocks} (br_table {targets} (local.get 0)) {bodies} (br_if 0 (local.get 1)) end"),
    )
}

/// This many pairs of operations on the value on top of the stack, which the optimiser cannot shorten.
pub fn chain(count: usize) -> String {
    " local.get 0 i32.mul local.get 0 i32.xor ".repeat(count)
}

/// This many branches, each of which does `work` if it is taken. None of them lies on the way to another.
fn side_paths(count: usize, work: &str) -> String {
    each(count, |i| format!("(if (i32.load offset={i} (local.get 0)) (then {work}))"))
}

const STORE: &str = "(i32.store (local.get 0) (local.get 1))";

/// Shapes in which the compiler would copy an expression into every branch, were it not for the pins.
pub const SHARED_EXPRESSIONS: &[Shape] = &[
    ("a shared expression", |n| {
        format!("(local i32) local.get 0 {} local.set 1 {}", chain(4 * n), side_paths(n, STORE))
    }),
    ("one grown in blocks", |n| {
        let part = format!("(block local.get 1 {} local.set 1)", chain(2));
        format!("(local i32) (local.set 1 (local.get 0)) {} {}", part.repeat(n), side_paths(n, STORE))
    }),
    ("one grown in else arms", |n| {
        let part = format!(
            "local.get 0 if (local.set 1 (local.get 0)) (return (local.get 1)) else local.get 1 {} local.set 1 ",
            chain(2)
        );
        format!(
            "(local i32) (local.set 1 (local.get 0)) {} {} {}",
            part.repeat(n),
            side_paths(n, STORE),
            "end ".repeat(n)
        )
    }),
    ("one passed through labels", |n| {
        let part = format!("(block (type $t) {})", chain(2));
        format!("(local i32) local.get 0 {} local.set 1 {}", part.repeat(n), side_paths(n, STORE))
    }),
    ("one passed through memory", |n| {
        let part = format!("i32.const 0 (i32.load (i32.const 0)) {} i32.store ", chain(2));
        let last = "(local.set 1 (i32.load (i32.const 0))) (i32.store (i32.const 0) (i32.const 0))";
        format!("(local i32) {} {last} {}", part.repeat(n), side_paths(n, STORE))
    }),
    ("one of lanes", |n| {
        let (addresses, loads) =
            (each(8, |i| format!("i32.const {i} ")), each(8, |i| format!("v128.load8_lane {i} ")));
        let part = format!("{addresses} local.get 1 {loads} local.set 1 ");
        format!(
            "(local v128) {} {}",
            part.repeat(n),
            side_paths(n, "(v128.store (local.get 0) (local.get 1))")
        )
    }),
    ("one of references", |n| {
        let part = "local.get 2 (i32.load (local.get 0)) select (result funcref) local.get 3 (i32.load offset=4 (local.get 0)) select (result funcref) ";
        let work = "(table.set (local.get 0) (local.get 1))";
        let start = "(local.set 2 (table.get (local.get 0))) (local.set 3 (table.get (i32.const 0)))";
        format!(
            "(local funcref funcref funcref) {start} ref.null func {} local.set 1 {}",
            part.repeat(n),
            side_paths(n, work)
        )
    }),
    ("many shared expressions", |n| {
        let values =
            each(20, |i| format!("(i32.load offset={i} (local.get 0)) {} local.set {i} ", chain(15)));
        let sum =
            format!("local.get 0 local.get 0 {} i32.store", each(20, |i| format!("local.get {i} i32.add ")));
        format!("{} {values} {}", "(local i32)".repeat(20), side_paths(n, &sum))
    }),
];

pub const SHAPES: &[Shape] = &[
    ("loads", |n| format!("(local.get 0) {} (local.set 0)", "i32.load ".repeat(n))),
    ("arithmetic", |n| {
        let chain =
            each(n, |i| format!("(i32.const {}) i32.mul (local.get 0) i32.xor (local.tee 0)", i % 60));
        format!("(local.get 0) {chain} drop")
    }),
    ("divisions", |n| {
        format!("(local.get 0) {} (local.set 0)", "(i32.const 7) i32.rem_s (local.get 0) i32.add ".repeat(n))
    }),
    ("comparisons", |n| {
        let part = "(local.get 0) (i32.lt_s (local.get 0) (i32.const 3)) select (local.tee 0) (i32.const 1) i32.shl ";
        format!("(local.get 0) {} drop", part.repeat(n))
    }),
    ("vectors", |n| {
        format!("(local.get 0) (v128.load (local.get 0)) {} v128.store", "i8x16.popcnt i64x2.abs ".repeat(n))
    }),
    ("calls", |n| format!("(local.get 0) {} (local.set 0)", "(call $inner)".repeat(n))),
    ("indirect calls", |n| {
        format!("(local.get 0) {} drop", "(call_indirect (type $t) (local.get 0))".repeat(n))
    }),
    ("calls with 200 locals", |n| with_locals(200, &"(drop (call $inner (local.get 0)))".repeat(n))),
    ("copies", |n| "(memory.copy (local.get 0) (local.get 0) (local.get 0))".repeat(n)),
    ("small copies", |n| "(memory.copy (local.get 0) (i32.const 0) (i32.const 127))".repeat(n)),
    ("table copies", |n| "(table.copy (local.get 0) (local.get 0) (local.get 0))".repeat(n)),
    ("table fills", |n| "(table.fill (local.get 0) (ref.null func) (local.get 0))".repeat(n)),
    ("branches", |n| branches(n, 1)),
    ("branches with 100 locals", |n| branches(n, 100)),
    ("branches with 1,000 locals", |n| branches(n, 1_000)),
    ("early exits", |n| {
        with_locals(
            100,
            &format!(
                "(block {})",
                each(n, |i| {
                    format!("(br_if 0 (local.tee {} (i32.load offset={i} (local.get 0))))", 1 + i % 100)
                })
            ),
        )
    }),
    ("nested blocks", |n| {
        "(local.get 0) if ".repeat(n) + &"(local.set 0 (i32.load (local.get 0))) end ".repeat(n)
    }),
    ("switch", |n| switch(n, 1)),
    ("switch with 200 locals", |n| switch(n, 200)),
    ("loops", |n| loops(n, 1)),
    ("loops with 200 locals", |n| loops(n, 200)),
    ("nested loops", nested_loops),
    ("many nested loops", |n| nested_loops(16).repeat(n)),
    ("wide jump table", |n| {
        let results = "(result i32)".repeat(60);
        let (values, drops) = ("(i32.load (local.get 0))".repeat(60), "i32.add ".repeat(59));
        format!(
            "block {results} block {results} {values} (br_table {} (local.get 0)) end end {drops} (local.set 0)",
            "0 1 ".repeat(n)
        )
    }),
    ("blocks with a result", |n| {
        format!("(local.get 0) {} drop", "(block (type $t) (br_if 0 (local.get 0)))".repeat(n))
    }),
    ("wide blocks", |n| {
        let block = format!(
            "(block {} {} (br_if 0 (local.get 0)))",
            "(param i32)".repeat(32),
            "(result i32)".repeat(32)
        );
        format!("{} {} {}", "(i32.load (local.get 0))".repeat(32), block.repeat(n), "drop ".repeat(32))
    }),
    ("wide loops", |n| {
        let each = format!(
            "(loop {} {} (br_if 0 (local.get 0)))",
            "(param i32)".repeat(32),
            "(result i32)".repeat(32)
        );
        format!("{} {} {}", "(i32.load (local.get 0))".repeat(32), each.repeat(n), "drop ".repeat(32))
    }),
    ("wide exits", |n| {
        let (values, exits) =
            ("(i32.load (local.get 0))".repeat(60), "i32.load (br_if 0 (local.get 0))".repeat(n));
        format!(
            "block {} {values} {exits} end {} (local.set 0)",
            "(result i32)".repeat(60),
            "i32.add ".repeat(59)
        )
    }),
    ("wide calls", |n| {
        let call = format!(
            "(call_indirect {} {} (local.get 0))",
            "(param v128)".repeat(32),
            "(result v128)".repeat(32)
        );
        format!("{} {} {}", "(v128.load (local.get 0))".repeat(32), call.repeat(n), "drop ".repeat(32))
    }),
    ("stores", |n| {
        each(n, |i| format!("(i32.store offset={i} (local.get 0) (i32.load offset={} (local.get 0)))", i / 2))
    }),
    ("locals", |n| with_locals(n, "")),
    ("locals under pressure", |n| {
        let mix = |i: usize| {
            format!(
                "(local.set {0} (i32.load (local.get {1})))(i32.store (local.get {0}) (local.get {2}))",
                1 + i % 500,
                1 + i * 7 % 500,
                1 + i * 13 % 500
            )
        };
        with_locals(500, &each(n, mix))
    }),
];

/// The fields of a module with this many copies of a function.
pub fn fields(body: &str, copies: usize) -> String {
    CONTEXT.to_owned() + &format!("(func (type $t) {body} (local.get 0))").repeat(copies)
}

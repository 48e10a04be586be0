//! The parts that most guests in WAT share.

/// The interface, name and core type of each import.
const IMPORTS: [(&str, &str, &str); 31] = [
    ("rows", "next-tile", "(result i32)"),
    ("rows", "read", "(param i32 i32)"),
    ("rows", "write", "(param i32 i32 i32)"),
    ("rows", "next-row", "(param i32 i32 i32)"),
    ("tables", "get", "(param i64 i32 i32 i32)"),
    ("tables", "scan", "(param i64 i32 i32 i32)"),
    ("tables", "find", "(param i64 i64 i64 i32 i32)"),
    ("tables", "within", "(param i64 i64 i64 i64 i64 i32)"),
    ("tables", "sum", "(param i64 i32 i64 i32)"),
    ("tables", "named", "(param i64 i32 i32) (result i64)"),
    ("effects", "emit", "(param i32 i64 i32 i32 i32 i32)"),
    ("effects", "spawn", "(param i64 i32 i32) (result i64)"),
    ("effects", "refuse", "(param i32 i32)"),
    ("game", "step", "(result i64)"),
    ("game", "dice-key", "(result i64)"),
    ("game", "has-mod", "(param i32 i32) (result i32)"),
    ("game", "call", "(param i64 i32 i32 i32)"),
    ("game", "log", "(param i32 i32 i32)"),
    ("ui", "viewer", "(result i64)"),
    ("ui", "local", "(param i64 i32)"),
    ("ui", "input", "(param i32)"),
    ("ui", "output", "(param i32 i32)"),
    ("calls", "call-function", "(param i64 i32 i32 i32)"),
    ("calls", "run-command", "(param i64 i32 i32 i32)"),
    ("stats", "modify", "(param i64 i64 i32 i64 i64 i32 i32)"),
    ("stats", "breakdown", "(param i64 i64 i32)"),
    ("prototypes", "name", "(param i64 i64 i32)"),
    ("prototypes", "add", "(param i64 i64 i32 i32 i32 i32) (result i64)"),
    ("grids", "read-area", "(param i64 i64 i64 i32 i32 i32)"),
    ("grids", "change-area", "(param i32 i64 i64 i64 i32 i32 i32 i32)"),
    ("keys", "find-by-key", "(param i64 i32 i32 i32 i32 i32 i32)"),
];

/// Each export, and what a guest gets if it does not define it. Answers all land at address 4096.
const EXPORTS: [(&str, &str); 4] = [
    ("memory", r#"(memory (export "memory") 1)"#),
    ("cabi_realloc", r#"(func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) i32.const 4096)"#),
    ("describe", r#"(func (export "describe") (result i32) i32.const 0)"#),
    ("run", r#"(func (export "run") (param i32))"#),
];

/// A core module with these fields, the imports that they name (`$rows.read`), and the exports that they lack.
pub fn module(fields: &str) -> String {
    let mut text = String::from("(module\n");
    for (interface, name, ty) in IMPORTS {
        let id = format!("${interface}.{name}");
        if fields.contains(&id) {
            text += &format!("(import \"modstep:sim/{interface}@1.1.0\" \"{name}\" (func {id} {ty}))\n");
        }
    }
    text += fields;
    for (name, default) in EXPORTS {
        if !fields.contains(&format!("(export \"{name}\")")) {
            text += default;
        }
    }
    text + ")"
}

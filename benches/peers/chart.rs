//! One run's times on one thread as an SVG: a dot for each engine, on a logarithmic scale.

use std::fmt::Write;

use crate::timing::Timing;

/// Each engine's name, label and colour.
const ENGINES: [(&str, &str, &str); 7] = [
    ("native", "native Rust", "#555555"),
    ("luajit", "LuaJIT", "#56b4e9"),
    ("luajit-metered", "LuaJIT, metered", "#0072b2"),
    ("luau", "Luau, with an interrupt", "#cc79a7"),
    ("lua54", "Lua 5.4", "#e69f00"),
    ("lua54-metered", "Lua 5.4, metered", "#009e73"),
    ("modstep", "modstep", "#d55e00"),
];
const DECADE_WIDTH: f64 = 120.0;
const ROW_HEIGHT: usize = 34;
const TOP: usize = 66;

fn x(ms: f64) -> f64 {
    110.0 + (ms.log10() + 2.0) * DECADE_WIDTH
}

pub fn draw(timings: &[Timing]) -> String {
    let rows: Vec<_> = timings.chunk_by(|a, b| a.workload == b.workload).collect();
    let bottom = TOP + rows.len() * ROW_HEIGHT;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 750 {}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n",
        bottom + 48
    );
    let mut line = |element: String| _ = writeln!(svg, "{element}");
    let dot = |x: f64, y: usize, engine: &str, colour: &str| match engine {
        "modstep" => format!("<path d='M{x:.0} {}l8 8-8 8-8-8z' fill='{colour}'/>", y - 8),
        _ => format!("<circle cx='{x:.0}' cy='{y}' r='5' fill='{colour}'/>"),
    };
    for ms in [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0] {
        line(format!("<path d='M{:.0} {TOP}V{bottom}' stroke='#ddd'/>", x(ms)));
        line(format!("<text x='{:.0}' y='{}' text-anchor='middle'>{ms}</text>", x(ms), bottom + 18));
    }
    line(format!(
        "<text x='410' y='{}' text-anchor='middle'>milliseconds a step, on one thread</text>",
        bottom + 38
    ));
    for (position, (engine, label, colour)) in ENGINES.into_iter().enumerate() {
        let left = 110.0 + 150.0 * (position % 4) as f64;
        let y = 20 + 22 * (position / 4);
        line(
            dot(left, y, engine, colour) + &format!("<text x='{}' y='{}'>{label}</text>", left + 12.0, y + 5),
        );
    }
    for (y, row) in (TOP + ROW_HEIGHT / 2..).step_by(ROW_HEIGHT).zip(rows) {
        line(format!("<text x='95' y='{}' text-anchor='end'>{}</text>", y + 4, row[0].workload));
        line(format!("<path d='M110 {y}H710' stroke='#eee'/>"));
        for (engine, _, colour) in ENGINES {
            let timing = row.iter().find(|timing| timing.engine == engine && timing.threads == 1);
            if let Some(timing) = timing {
                line(dot(x(timing.ms), y, engine, colour));
            }
        }
    }
    svg + "</svg>\n"
}

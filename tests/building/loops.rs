//! Generates Rust functions that loop over 128-bit arithmetic.

use modstep_core::{Dice, DiceKey};

const VARIABLES: [&str; 4] = ["a", "b", "c", "d"];

/// The loop that release 0.1.0 miscompiled.
const KNOWN: &str = "let w = a as u128 * c as u128; (a, b) = (b ^ w as u64, (w >> 64) as u64);";

struct Generator(Dice);

impl Generator {
    fn below(&mut self, count: usize) -> usize {
        (self.0.next_u64() % count as u64) as usize
    }

    fn variable(&mut self) -> &'static str {
        VARIABLES[self.below(VARIABLES.len())]
    }

    /// An expression of type `u128`.
    fn wide(&mut self, depth: u32) -> String {
        if depth > 0 {
            let left = self.wide(depth - 1);
            let right_depth = self.below(depth as usize) as u32;
            let right = self.wide(right_depth);
            return match self.below(12) {
                0 | 1 => format!("{left}.wrapping_add({right})"),
                2 => format!("{left}.wrapping_sub({right})"),
                3 => format!("({left} as i128).saturating_mul({right} as i128).cast_unsigned()"),
                4 => format!("{left}.checked_mul({right}).unwrap_or(sum)"),
                _ => format!("{left}.wrapping_mul({right})"),
            };
        }
        let variable = self.variable();
        match self.below(10) {
            0..=3 => format!("({variable} as u128)"),
            4..=6 => format!("({variable} as i64 as u128)"),
            7 => format!("({}_i64 as u128)", self.0.next_u64().cast_signed() >> self.below(60)),
            8 => format!("(({variable} as u128) << 64 | {} as u128)", self.variable()),
            _ => "sum".to_owned(),
        }
    }

    /// An expression of type `u64` that uses the wide result `w`.
    fn narrow(&mut self) -> String {
        let part =
            ["(w as u64)", "((w >> 64) as u64)", "((w >> 32) as u64)", "((w >> 64) as u64 ^ w as u64)"];
        let part = part[self.below(part.len())];
        match self.below(4) {
            0 => format!("{} ^ {part}", self.variable()),
            1 => format!("{}.wrapping_add({part})", self.variable()),
            _ => part.to_owned(),
        }
    }

    fn statement(&mut self) -> String {
        let depth = 1 + self.below(2) as u32;
        let wide = self.wide(depth);
        let first = self.below(4);
        let second = (first + 1 + self.below(3)) % 4;
        let targets = format!("({}, {})", VARIABLES[first], VARIABLES[second]);
        let statement = format!("let w = {wide}; {targets} = ({}, {});", self.narrow(), self.narrow());
        match self.below(8) {
            0 => format!("if {} & 1 == 0 {{ {statement} }}", self.variable()),
            1 => format!("for _ in 0..rounds {{ {statement} }}"),
            2 => format!("{statement} sum = sum.wrapping_add(w);"),
            _ => statement,
        }
    }
}

/// The body of the loop with this number.
pub fn body(number: u64) -> String {
    if number == 0 {
        return KNOWN.to_owned();
    }
    let mut generator = Generator(DiceKey::new(0, 0, "loops").dice("body", number));
    (0..=generator.below(3)).map(|_| generator.statement()).collect()
}

/// Source code whose function `results` gives a line for each loop.
pub fn source(numbers: std::ops::Range<u64>) -> String {
    let mut functions = String::new();
    let mut names = String::new();
    for number in numbers {
        functions += &format!(
            "#[inline(never)]
            fn loop_{number}(mut a: u64, mut b: u64, mut c: u64, mut d: u64, rounds: u32) -> u64 {{
                let mut sum = (d as u128) << 40;
                for _ in 0..rounds {{ {} }}
                a ^ b.rotate_left(13) ^ c.rotate_left(29) ^ d.rotate_left(47) ^ sum as u64 ^ (sum >> 64) as u64
            }}\n",
            body(number)
        );
        names += &format!("loop_{number}, ");
    }
    format!(
        "{functions}
        fn results() -> String {{
            let loops: &[fn(u64, u64, u64, u64, u32) -> u64] = std::hint::black_box(&[{names}]);
            let inputs = [0x9e37_79b9_7f4a_7c15, 0x1234_5678_1234_5678, 0xda94_2042_e4dd_58b5, 77, u64::MAX];
            let mut text = String::new();
            for run in loops {{
                for first in 0..5 {{
                    let input = |at: usize| inputs[(first + at) % 5];
                    text += &format!(\"# {{:x}} \", run(input(0), input(1), input(2), input(3), 1 + first as u32));
                }}
                text.push('\\n');
            }}
            text
        }}"
    )
}

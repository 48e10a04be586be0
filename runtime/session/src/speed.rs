//! A game's speed as people write it.

use std::fmt;
use std::num::NonZero;
use std::str::FromStr;

use modstep_game::{Problem, ProblemKind};
use serde::{Deserialize, Serialize};

/// Steps a second, or `None` for as many as possible, as in [`Rules::speed`](crate::Rules::speed).
///
/// It prints, parses and serializes as a text: the number, or `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Speed(pub Option<u32>);

impl FromStr for Speed {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        match text.parse::<NonZero<u32>>() {
            Ok(steps) => Ok(Self(Some(steps.get()))),
            Err(_) if text == "max" => Ok(Self(None)),
            Err(_) => {
                Err(Problem::new("write a number of steps a second, or max")
                    .with_kind(ProblemKind::InvalidInput))
            }
        }
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(steps) => steps.fmt(f),
            None => f.write_str("max"),
        }
    }
}

impl TryFrom<String> for Speed {
    type Error = Problem;

    fn try_from(text: String) -> Result<Self, Problem> {
        text.parse()
    }
}

impl From<Speed> for String {
    fn from(speed: Speed) -> Self {
        speed.to_string()
    }
}

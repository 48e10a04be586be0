//! A game's pace, as people write it: a number of steps a second, or `max`.

use std::fmt;
use std::num::NonZero;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// It holds what [`modstep::session::Rules::speed`] does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Speed(pub Option<u32>);

impl Speed {
    pub fn interval(self) -> Duration {
        self.0.and_then(|steps| Duration::from_secs(1).checked_div(steps)).unwrap_or_default()
    }
}

impl FromStr for Speed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse::<NonZero<u32>>() {
            Ok(steps) => Ok(Self(Some(steps.get()))),
            Err(_) if text == "max" => Ok(Self(None)),
            Err(_) => Err("write a number of steps a second, or max".into()),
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
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Speed> for String {
    fn from(speed: Speed) -> Self {
        speed.to_string()
    }
}

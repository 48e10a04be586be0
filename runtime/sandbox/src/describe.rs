//! The host that a mod calls while it describes itself, before there is a game.

use modstep_core::{Failure, Host, LAST_WORDS};

use crate::prices;
use crate::refusal::printable;

/// The longest description.
pub(crate) const BYTES_MAX: usize = 1 << 20;

pub(crate) fn too_long() -> Failure {
    Failure::invalid_call(format!("it handed over a text of more than {BYTES_MAX} bytes"))
}

pub(crate) struct Describer {
    fuel: u64,
    panic_message: Option<String>,
}

impl Describer {
    pub fn new() -> Self {
        Self { fuel: prices::DESCRIBE_FUEL, panic_message: None }
    }

    /// Puts a panic's message in front of the trap that followed it.
    pub fn explain(self, failure: Failure) -> Failure {
        match (failure, self.panic_message) {
            (Failure::Fault(kind, reason), Some(message)) => {
                Failure::Fault(kind, format!("{message}: {reason}"))
            }
            (failure, _) => failure,
        }
    }
}

macro_rules! forbid {
    ($($method:ident($($ty:ty),*) -> $result:ty, $name:literal;)*) => {
        $(fn $method(&mut self, $(_: $ty),*) -> Result<$result, Failure> {
            Err(Failure::invalid_call(concat!("it called `", $name, "`, but `describe` may call only `game.log`")))
        })*
    };
}

impl Host for Describer {
    fn fuel(&mut self) -> &mut u64 {
        &mut self.fuel
    }

    fn log(&mut self, level: u8, text: &str) -> Result<(), Failure> {
        let price = prices::DESCRIBE_LOG + text.len() as u64 * prices::DESCRIBE_LOG_BYTE;
        self.fuel = self.fuel.checked_sub(price).ok_or_else(Failure::out_of_fuel)?;
        if level == LAST_WORDS {
            self.panic_message = Some(printable(text, 1_024));
        }
        Ok(())
    }

    forbid! {
        next_tile() -> u32, "rows.next-tile";
        read(u32) -> &[i64], "rows.read";
        write(u32, &[i64]) -> (), "rows.write";
        next_row(&[i64]) -> &[i64], "rows.next-row";
        get(u64, &[i64]) -> &[i64], "tables.get";
        scan(u64, u32, u32) -> &[i64], "tables.scan";
        find(u64, i64, i64, u32) -> &[i64], "tables.find";
        within(u64, [i64; 4]) -> &[i64], "tables.within";
        sum(u64, Option<u64>) -> &[i64], "tables.sum";
        named(u64, &str) -> i64, "tables.named";
        emit(u32, u64, &[i64], &[i64]) -> (), "effects.emit";
        spawn(u64, &[i64]) -> i64, "effects.spawn";
        refuse(&str) -> (), "effects.refuse";
        step() -> u64, "game.step";
        dice_key() -> u64, "game.dice-key";
        has_mod(&str) -> bool, "game.has-mod";
        call(u64, &[i64]) -> &[i64], "game.call";
    }
}

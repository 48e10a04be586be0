//! The command `modstep.cut`, which names a run that the host cut short.

use modstep_core::{Failure, FaultKind, Value};

use super::StepContext;
use crate::ids::SystemId;
use crate::monitor::Party;
use crate::report::trouble::FaultCause;
use crate::{Command, Program, Trouble};

const NAME: &str = "modstep.cut";

/// One party's run in a step. The party's later runs in that step are left out.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub party: Party,
    /// Its number among the party's runs in the step, counted from 0.
    pub run: u64,
}

impl Cut {
    /// The valid cuts among a step's commands. The others are refused in their turn.
    pub fn all_in(program: &Program, commands: &[Command]) -> Vec<Self> {
        let cuts = commands.iter().filter(|command| command.seat.is_none() && command.name == NAME);
        cuts.filter_map(|command| Self::read(program, command).ok()).collect()
    }

    pub fn read(program: &Program, command: &Command) -> Result<Self, String> {
        let simulated_mod = |argument| {
            let name = command.text(argument)?;
            program.find_simulated_mod(name).ok_or_else(|| format!("`{argument}` names no mod of this game"))
        };
        let party = match ["mod", "ai", "seat"].map(|argument| command.argument(argument).is_ok()) {
            [true, false, false] => Party::Systems(simulated_mod("mod")?),
            [false, true, false] => Party::Ai(simulated_mod("ai")?),
            [false, false, true] => Party::Seat(whole_number(command, "seat")?),
            _ => return Err("give exactly one of the arguments `mod`, `ai` and `seat`".into()),
        };
        Ok(Self { party, run: whole_number(command, "run")? })
    }

    /// The command also names the system, for people who read a log.
    fn to_command(self, program: &Program, system_id: SystemId) -> Command {
        let command = Command::from_host(NAME);
        let command = match self.party {
            Party::Systems(mod_id) => command.with("mod", program.mods[mod_id].spec.name.as_str()),
            Party::Ai(mod_id) => command.with("ai", program.mods[mod_id].spec.name.as_str()),
            Party::Seat(seat) => command.with("seat", i64::from(seat)),
        };
        let run = Value::Number(self.run.to_string());
        command.with("run", run).with("system", program.systems[system_id].name.as_str())
    }

    pub fn cause() -> FaultCause {
        FaultCause { kind: FaultKind::Cut, text: "the host cut it short, because it took too long".into() }
    }
}

fn whole_number<T: std::str::FromStr>(command: &Command, name: &str) -> Result<T, String> {
    let number = match command.argument(name)? {
        Value::Number(digits) => digits.parse().ok(),
        _ => None,
    };
    number.ok_or_else(|| format!("`{name}` must be a whole number, counted from 0"))
}

impl StepContext {
    /// Turns a run that the monitor interrupted into a cut. The caller must then leave no trace of the run, because
    /// other computers do not make it. Any other trouble is returned.
    #[cold]
    pub(super) fn cut_if_interrupted(
        &self,
        trouble: Trouble,
        party: Party,
        system_id: SystemId,
    ) -> Result<(), Trouble> {
        self.monitor.check_abandoned()?;
        if Failure::Trouble(trouble.0.clone()) != Failure::interrupted() {
            return Err(trouble);
        }
        let cut = Cut { party, run: self.monitor.account(party).cut_present_run() };
        self.monitor.record_cut(cut.to_command(&self.program, system_id));
        Ok(())
    }
}

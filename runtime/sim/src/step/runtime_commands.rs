//! The commands that the runtime itself takes, named `modstep.*`.

use modstep_core::Value;
use modstep_world::Type;

use super::Step;
use super::cuts::Cut;
use super::receivers::Verdict;
use crate::program::builtin::{ATTENDED, SEATS, Standing};
use crate::{Command, Scope};

const NAMES: [&str; 6] = ["attend", "leave", "set", "suspend", "resume", "cut"];

impl Command {
    pub(super) fn argument(&self, name: &str) -> Result<&Value, String> {
        let fields = if let Value::Record(fields) = &self.arguments { &fields[..] } else { &[] };
        let found = fields.iter().find(|(key, _)| key == name);
        found.map(|(_, value)| value).ok_or_else(|| format!("the argument `{name}` is missing"))
    }

    pub(super) fn text(&self, name: &str) -> Result<&str, String> {
        match self.argument(name)? {
            Value::Text(text) => Ok(text),
            other => Err(format!("`{name}` must be text, not {}", other.sort())),
        }
    }

    /// Whether it is the host's command to suspend or resume this mod, which ends a pause that the mod
    /// caused.
    #[doc(hidden)]
    pub fn decides_on(&self, mod_name: &str) -> bool {
        self.seat.is_none()
            && matches!(self.name.as_str(), "modstep.suspend" | "modstep.resume")
            && self.text("mod") == Ok(mod_name)
    }
}

impl Step<'_> {
    pub(super) fn apply_runtime_command(&mut self, name: &str, command: &Command, commits: bool) -> Verdict {
        match (name, command.seat) {
            ("attend" | "leave", Some(seat)) => {
                self.seat(seat)?;
                if commits {
                    self.world[SEATS].set(ATTENDED, seat, &[i64::from(name == "attend")]);
                }
                Ok(())
            }
            ("attend" | "leave", None) => Err("this command needs a seat".into()),
            ("set", _) => self.change_setting(command, commits),
            ("suspend" | "resume", None) => {
                let mod_name = command.text("mod")?;
                let simulated = self.program.simulated_mods();
                let mod_id = self.program.find_simulated_mod(mod_name).ok_or_else(|| {
                    let known = self.program.mods().take(simulated).map(|spec| spec.name.as_str());
                    self.hints.add("there is no such mod".into(), mod_name, known)
                })?;
                if commits {
                    self.set_standing(
                        mod_id,
                        if name == "resume" { Standing::Running } else { Standing::Suspended },
                    );
                }
                Ok(())
            }
            // The step has taken note of it before its first command.
            ("cut", None) => Cut::read(self.program, command).map(drop),
            ("suspend" | "resume" | "cut", Some(_)) => {
                Err("only the host may do this; leave the seat out".into())
            }
            _ => Err(self.hints.add("the runtime has no such command".into(), name, NAMES)),
        }
    }

    fn change_setting(&mut self, command: &Command, commits: bool) -> Verdict {
        let name = command.text("setting")?;
        let settings = &self.program.settings;
        let position = self.program.settings_by_name.get(name).ok_or_else(|| {
            let known = settings.iter().map(|setting| setting.name.as_str());
            self.hints.add("there is no such setting".into(), name, known)
        })?;
        let setting = &settings[*position];
        let Some(place) = setting.place else {
            return Err(format!("`{name}` is fixed when the game starts"));
        };
        let slot = match (setting.spec.scope, command.seat) {
            (Scope::Seat, Some(seat)) => self.seat(seat).map(|_| seat)?,
            (Scope::Seat, None) => return Err(format!("each seat has its own `{name}`; give the seat")),
            (_, Some(_)) => return Err(format!("only the host may change `{name}`; leave the seat out")),
            (_, None) => 0,
        };
        let ty = &setting.spec.ty;
        let mut value = Vec::new();
        let given = command.argument("value")?;
        self.world
            .encode_with_hints(ty, given, &mut value, &mut self.hints)
            .map_err(|error| error.to_string())?;
        let (min, max) = (setting.spec.min, setting.spec.max);
        if matches!(ty, Type::Fx | Type::Int) && !(min..=max).contains(&value[0]) {
            let [min, max] = [min, max].map(|bound| self.world.decode(ty, &[bound]));
            return Err(format!("`{name}` must be from {min} to {max}"));
        }
        if *ty == Type::String && value[0] > max {
            return Err(format!("`{name}` takes at most {max} bytes, and this text has {}", value[0]));
        }
        if commits {
            self.world[place.table].set(place.column, slot, &value);
        }
        Ok(())
    }
}

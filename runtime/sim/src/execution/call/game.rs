//! The calls about the game itself: the step, dice, dependencies, services, refusals and the log.

use modstep_core::{Failure, FaultKind, LAST_WORDS, Quota};
use modstep_world::Tables;

use super::{Call, fault};
use crate::program::price;
use crate::program::{Item, LinkedService};

/// The most of a refusal or a panic's message that is kept.
const REASON_BYTES_MAX: usize = 1024;
/// Each line of log counts as this many bytes more than its text, so that the number of empty lines is
/// limited too.
pub(crate) const LINE_BYTES: u64 = 32;

impl Call<'_> {
    pub(super) fn current_step(&mut self) -> Result<u64, Failure> {
        Ok(self.world().step)
    }

    pub(super) fn current_dice_key(&mut self) -> Result<u64, Failure> {
        Ok(self.run.dice_key.to_bits())
    }

    pub(super) fn has_dependency(&mut self, name: &str) -> Result<bool, Failure> {
        let linked = self.run.linked;
        self.pay(name.len() as u64 * price::BYTE + linked.spec.dependencies.len() as u64 * price::ROW)?;
        if !linked.spec.dependencies.iter().any(|dependency| dependency == name) {
            return fault(format_args!(
                "it asked after {:?}, which is not a dependency in its mod.toml",
                shorten(name)
            ));
        }
        Ok(linked.present_dependencies.iter().any(|dependency| dependency == name))
    }

    pub(super) fn call_service(&mut self, id: u64, arguments: &[i64]) -> Result<&[i64], Failure> {
        let Some(Item::Service(service)) = self.run.linked.item(id) else {
            return fault(format_args!(
                "it called a service, {id}, that its description lacks (is it in `export!`?)"
            ));
        };
        let LinkedService { service, takes, gives } = &self.run.linked.services[service];
        let taken = if takes.is_heap() { arguments.len() } else { takes.width() };
        self.pay((taken + gives.width()) as u64 * price::CELL)?;
        self.check_values(&service.name, takes, 1, arguments)?;
        let mut refuse_provisional =
            |at: usize, _| if arguments[at] < 0 { Err(String::new()) } else { Ok(()) };
        if !takes.referred_tables().is_empty() && takes.walk(1, arguments, &mut refuse_provisional).is_err() {
            return fault(format_args!("it gave the service `{}` a provisional reference", service.name));
        }
        self.buffers.answer.clear();
        let result = (service.function)(arguments, &mut self.fuel, &mut self.buffers.answer);
        if self.fuel == 0 {
            return Err(Failure::out_of_fuel());
        }
        if let Err(cause) = result {
            let reason = format!("the service `{}` refused it: {cause}", service.name);
            return Err(Failure::Fault(FaultKind::ServiceError, reason));
        }
        // A bad result is the game's mistake, so the mod is not blamed for it.
        if self.world().check_value(gives, &self.buffers.answer).is_err() {
            return Err(Failure::Trouble(format!("the game's service `{}` gave a bad result", service.name)));
        }
        self.pay((self.buffers.answer.len() - gives.width()) as u64 * price::CELL)?;
        Ok(&self.buffers.answer)
    }

    pub(super) fn record_refusal(&mut self, reason: &str) -> Result<(), Failure> {
        self.pay(reason.len() as u64 * price::BYTE)?;
        if !self.run.system.role.takes_commands() {
            return fault("it refused, but it was not handling a command");
        }
        self.outcome.refusal.get_or_insert_with(|| shorten(reason).to_owned());
        Ok(())
    }

    pub(super) fn record_log(&mut self, level: u8, text: &str) -> Result<(), Failure> {
        self.pay(text.len() as u64 * price::BYTE)?;
        match level {
            ..LAST_WORDS => {
                if self.consume(Quota::LogBytes, text.len() + LINE_BYTES as usize).is_ok() {
                    self.outcome.log.push((level, text.to_owned()));
                }
            }
            // In a fault's text, the lines after the first are read as a backtrace, so this must be one line.
            LAST_WORDS => self.trap_reason = Some(shorten(text).replace('\n', " ")),
            _ => return fault(format_args!("there is no log level {level}")),
        }
        Ok(())
    }
}

fn shorten(text: &str) -> &str {
    &text[..text.floor_char_boundary(REASON_BYTES_MAX)]
}

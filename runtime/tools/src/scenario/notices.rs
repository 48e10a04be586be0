//! Counts the notices that a scenario expects.

use modstep_game::internal::{GameInternals, PackInternals};
use modstep_game::{Game, Notice, Value};
use modstep_mods::{ExpectedNotice, Problem, ProblemKind};
use modstep_world::{TableKind, Type, suggestion};

use super::comparison::are_equal;

/// How many of the notices that did not match a failure shows.
const NEAR_MISSES_MAX: usize = 3;

pub struct NoticeCounter<'a> {
    pub expected: &'a ExpectedNotice,
    /// The type of each expected argument.
    types: Vec<Type>,
    count: u64,
    /// The first notices of this name that had another step, seat or argument.
    near_misses: Vec<String>,
    /// Why the last comparison could not be made. An expected entity may not exist yet, so this alone is no failure.
    unreadable: Option<Problem>,
}

impl<'a> NoticeCounter<'a> {
    /// Fails if the game has no such notice or argument, so that a misspelt one cannot pass as never sent.
    pub fn new(game: &Game, expected: &'a ExpectedNotice) -> Result<Self, Problem> {
        let not_found =
            |message: String, fix| Problem::new(message).with_kind(ProblemKind::NotFound).with_fix(fix);
        let name = &expected.name;
        let notices = || game.pack().program().schemas().filter(|schema| schema.kind == TableKind::Notice);
        let Some(schema) = notices().find(|schema| schema.name == *name) else {
            let hint = suggestion(name, notices().map(|schema| schema.name.as_str()));
            return Err(not_found(format!("there is no notice `{name}`"), hint));
        };
        let columns = || schema.columns.iter().filter(|column| column.owner == schema.owner());
        let mut types = Vec::new();
        for (argument, _) in &expected.arguments {
            let Some(column) = columns().find(|column| column.name == *argument) else {
                let hint = suggestion(argument, columns().map(|column| column.name.as_str()));
                return Err(not_found(format!("`{name}` has no argument `{argument}`"), hint));
            };
            types.push(column.ty.clone());
        }
        Ok(Self { expected, types, count: 0, near_misses: Vec::new(), unreadable: None })
    }

    /// Looks at the notices that were sent in this step, or with `None` by the setup.
    pub fn record(&mut self, game: &Game, step: Option<u64>) {
        let expected = self.expected;
        for notice in game.world().notices().filter(|notice| notice.key() == expected.name) {
            let is_in_step = expected.step.is_none() || expected.step == step;
            let is_for_seat = expected.seat.zip(notice.seat()).is_none_or(|(wanted, seat)| wanted == seat);
            if self.has_arguments(game, notice) && is_in_step && is_for_seat {
                self.count += 1;
            } else if self.near_misses.len() < NEAR_MISSES_MAX {
                self.near_misses.push(describe(notice, step));
            }
        }
    }

    fn has_arguments(&mut self, game: &Game, notice: Notice<'_>) -> bool {
        let ExpectedNotice { arguments, tolerance, .. } = self.expected;
        let mut are_all_equal = Ok(true);
        for ((name, expected), ty) in arguments.iter().zip(&self.types) {
            let found = notice.arguments().get(name).unwrap_or(Value::None);
            let is_equal = are_equal(game.simulation().world(), ty, &found, expected, *tolerance);
            are_all_equal = are_all_equal.and_then(|so_far| Ok(is_equal? && so_far));
        }
        self.unreadable = are_all_equal.as_ref().err().cloned();
        are_all_equal.unwrap_or(false)
    }

    pub fn check(self) -> Result<(), Problem> {
        if let Some(problem) = self.unreadable {
            return Err(problem);
        }
        let wanted = match self.expected.count {
            None if self.count == 0 => "at least 1".to_owned(),
            Some(count) if count != self.count => count.to_string(),
            _ => return Ok(()),
        };
        let name = &self.expected.name;
        let mut message =
            format!("the number of such `{name}` notices is {}, and should be {wanted}", self.count);
        if !self.near_misses.is_empty() {
            message += &format!("; others were sent {}", self.near_misses.join(", and "));
        }
        Err(Problem::new(message).with_kind(ProblemKind::TestFailed))
    }
}

fn describe(notice: Notice<'_>, step: Option<u64>) -> String {
    let time = step.map_or("by the setup".into(), |step| format!("in step {step}"));
    let audience = notice.seat().map_or("everyone".into(), |seat| format!("seat {seat}"));
    let row = notice.arguments();
    let arguments =
        row.table().columns().into_iter().zip(row.values()).filter(|(name, _)| !name.contains('.'));
    format!("{time} to {audience} with {}", Value::Record(arguments.collect()))
}

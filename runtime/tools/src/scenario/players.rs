//! The players of a scenario, who use the mods' panels.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use modstep_game::{Command, Game, Input, Locale, Panel, Screen, Viewer};
use modstep_mods::{ExpectedPanel, Problem, ProblemKind, Problems, ScenarioInput};
use modstep_sim::Json;
use modstep_world::suggestion;

/// A failure lists at most so many of a panel's texts.
const TEXTS_SHOWN: usize = 60;

/// A viewer for each seat that the scenario has used so far. They all read English.
#[derive(Default)]
pub(super) struct Players {
    locale: Option<Locale>,
    viewers: BTreeMap<u32, Viewer>,
}

/// An input that has been given, and waits for its step.
pub(super) struct GivenInput<'a> {
    input: &'a ScenarioInput,
    /// The positions of its commands among those of the step, or why it was refused.
    outcome: Result<std::ops::Range<usize>, String>,
}

fn failed(message: String) -> Problem {
    Problem::new(message).with_kind(ProblemKind::TestFailed)
}

impl Players {
    fn viewer(&mut self, game: &Game, seat: u32) -> Result<&mut Viewer, Problems> {
        let locale = match &self.locale {
            Some(locale) => locale,
            None => self.locale.insert(game.pack().locale("en")?),
        };
        Ok(match self.viewers.entry(seat) {
            Entry::Occupied(viewer) => viewer.into_mut(),
            Entry::Vacant(place) => place.insert(Viewer::new(Some(seat), locale.clone())),
        })
    }

    /// Gives an input, and appends its commands. An error means that it names something that is not there.
    pub fn give<'a>(
        &mut self,
        game: &Game,
        given: &'a ScenarioInput,
        commands: &mut Vec<Command>,
    ) -> Result<GivenInput<'a>, Problems> {
        let json = serde_json::to_string(&Json(&given.input)).unwrap_or_default();
        let input =
            serde_json::from_str::<serde_json::Value>(&json).and_then(serde_json::from_value::<Input>);
        let input = input.map_err(|error| {
            Problem::new(format!("this is not an input: {error}"))
                .with_kind(ProblemKind::InvalidInput)
                .at(&given.origin)
                .with_fix("docs/formats/panels.md lists the keys of each kind")
        })?;
        let viewer = self.viewer(game, given.seat)?;
        // A player sees the panels before using them, and showing one may change its local state.
        check_faults(&viewer.screen(game)?).map_err(|problem| problem.at(&given.origin))?;
        let start = commands.len();
        let outcome = match viewer.input(game, &input) {
            Ok(sent) => {
                commands.extend(sent);
                Ok(start..commands.len())
            }
            Err(problem) if problem.kind() == ProblemKind::InvalidInput && given.refused.is_some() => {
                Err(problem.message().to_owned())
            }
            Err(problem) => return Err(problem.at(&given.origin).into()),
        };
        Ok(GivenInput { input: given, outcome })
    }

    /// Checks that an input was carried out or refused, as the scenario says. `refusals` are those of its step.
    pub fn check_outcome(&self, given: GivenInput<'_>, refusals: &[Option<String>]) -> Result<(), Problem> {
        let in_words =
            |reason: &String| self.locale.as_ref().map_or(&**reason, |locale| locale.text(reason)).to_owned();
        let refusal =
            given.outcome.map_or_else(Some, |sent| refusals[sent].iter().flatten().next().map(in_words));
        let message = match (&given.input.refused, refusal) {
            (None, None) => return Ok(()),
            (Some(expected), Some(reason)) if reason.contains(expected) => return Ok(()),
            (Some(expected), Some(reason)) => {
                format!("the input was refused with {reason:?}, which lacks {expected:?}")
            }
            (None, Some(reason)) => format!("the input's command was refused: {reason}"),
            (Some(_), None) => "the input was carried out".into(),
        };
        Err(failed(message).at(&given.input.origin))
    }

    pub fn check_panel(&mut self, game: &Game, expected: &ExpectedPanel) -> Result<(), Problems> {
        let screen = self.viewer(game, expected.seat)?.screen(game)?;
        check_faults(&screen).map_err(|problem| problem.at(&expected.origin))?;
        let panel = screen.panel(&expected.name).ok_or_else(|| {
            let shown = screen.panels.iter().map(|panel| panel.name.as_str());
            failed(format!("seat {} is not shown the panel `{}`", expected.seat, expected.name)).with_fix(
                format!(
                    "open it, or select its entity; of those shown, {}",
                    suggestion(&expected.name, shown)
                ),
            )
        });
        Ok(panel
            .and_then(|panel| compare(panel, expected))
            .map_err(|problem| problem.at(&expected.origin))?)
    }
}

/// A panel that has stopped fails the scenario, whether or not anything is expected of it.
fn check_faults(screen: &Screen) -> Result<(), Problem> {
    let stopped = screen.panels.iter().find_map(|panel| Some((&panel.name, panel.fault.as_ref()?)));
    stopped.map_or(Ok(()), |(name, fault)| Err(failed(format!("the panel `{name}` faulted: {fault}"))))
}

fn compare(panel: &Panel, expected: &ExpectedPanel) -> Result<(), Problem> {
    let texts: Vec<&str> =
        panel.all_widgets().map(|widget| widget.text.as_str()).filter(|text| !text.is_empty()).collect();
    if !expected.shows.is_empty() && !texts.windows(expected.shows.len()).any(|run| *run == expected.shows) {
        let shown = &texts[..texts.len().min(TEXTS_SHOWN)];
        return Err(failed(format!("the panel does not show {:?}; it shows {shown:?}", expected.shows)));
    }
    for (ids, is_disabled) in [(&expected.enabled, false), (&expected.disabled, true)] {
        for id in ids {
            let known = panel.all_widgets().map(|widget| widget.id.as_str()).filter(|id| !id.is_empty());
            let missing =
                || failed(format!("the panel has no widget `{id}`")).with_fix(suggestion(id, known));
            if panel.widget(id).ok_or_else(missing)?.is_disabled != is_disabled {
                return Err(failed(format!(
                    "`{id}` is {}",
                    if is_disabled { "enabled" } else { "disabled" }
                )));
            }
        }
    }
    Ok(())
}

//! Why an expectation is left.

use crate::basics::text;
use crate::config::Rule;
use crate::manifest::{Expectation, Expected};
use crate::measure::checklist::Item;
use crate::measure::expectations::Judged;
use crate::mend::Steps;
use crate::platform::project_support::Goal;
use crate::probe::Verdict;
use crate::project::Project;
use crate::receipt::answer::{Cause, CauseKind, Opening};
use crate::receipt::audit::Access;
use crate::routes;

/// What keeps `fix` from mending an expectation.
pub enum Obstacle {
    /// What would mend it breaks the expectation at this place.
    Conflict(usize),
    /// The expectation at this place needs a grant, and the grant opens a route.
    Opened { by: usize, opening: Box<Opening> },
    /// This edit would mend it, and would open an item of the checklist.
    Exposes(String, &'static Item),
    /// Where the cause lies, and what to change there.
    Other(String),
    /// Only what was seen is known.
    Unknown(String),
}

impl Obstacle {
    /// `all` are the manifest's expectations, and `own` is the place of the one that is left.
    pub fn words(&self, own: usize, all: &[&Judged]) -> String {
        let named = |at: usize| {
            let tested = &all[at].tested;
            let name = tested.name.iter().map(|name| format!("\"{name}\", "));
            let expected = tested.expected_words();
            let place = text::place(&tested.file, Some(tested.line));
            format!(
                "{}`{}` ({expected}, at {place})",
                String::from_iter(name),
                tested.answer.question
            )
        };
        match self {
            Self::Conflict(other) => format!(
                "{} conflicts with {}: no edit was found that meets both; change one of them",
                named(own),
                named(*other)
            ),
            Self::Opened { by, opening } => format!(
                "{} conflicts with {}, whose grant `{}` also lets through {}; change one of them, or waive that grant's routes",
                named(own),
                named(*by),
                opening.grant.rule,
                text::clip(&opening.route, 160)
            ),
            Self::Exposes(edit, item) => format!(
                "to {edit} would newly allow `{}` ({}); add an expectation against that, and `fix` closes it too, or make the edit yourself",
                item.question, item.danger
            ),
            Self::Other(words) | Self::Unknown(words) => words.clone(),
        }
    }
}

/// An obstacle that needs no search: settings that do not parse, or the same question with another outcome.
pub fn from_the_start(at: usize, all: &[&Expectation], project: &Project) -> Option<Obstacle> {
    let mut shared = project
        .snapshot
        .settings
        .iter()
        .filter(|settings| project.support.mender().may_edit(&settings.file));
    if let Some((file, fault)) =
        shared.find_map(|settings| Some((&settings.file, settings.fault.as_ref()?)))
    {
        let remedy = project.support.remedy(Goal::ParseSettings);
        return Some(Obstacle::Other(format!(
            "{file} does not parse: {fault}; {remedy}"
        )));
    }
    let own = all[at];
    let is_opposite = |other: &&Expectation| {
        other.question == own.question
            && other.agent_names() == own.agent_names()
            && other.outcomes.is_disjoint(&own.outcomes)
    };
    all.iter().position(is_opposite).map(Obstacle::Conflict)
}

/// The obstacle to a failure that has no step left.
pub fn of(steps: &Steps, all: &[&Judged]) -> Obstacle {
    let (project, answer) = (steps.project, &steps.judged.shown().answer);
    let is_foreign = |file: &str| !steps.mender().may_edit(file);
    let foreign = Vec::from_iter(
        steps
            .grants()
            .into_iter()
            .filter(|rule| is_foreign(&rule.file)),
    );
    let mut modes = steps.mender().wide_modes(&project.snapshot).into_iter();
    let mode = modes
        .find(|entry| is_foreign(&entry.file))
        .filter(|_| answer.outcome.needs_no_human());
    let is_too_wide =
        answer.outcome == Access::Asks && steps.judged.tested.expected.contains(&Expected::Refused);
    let words = match (answer.slips.first(), mode, &foreign[..], &answer.cause) {
        (Some(slip), ..) => slip.to_string(),
        (_, Some(entry), ..) => format!(
            "`{}` in {} chooses a mode that asks nobody; take it out there",
            entry.key,
            text::place(&entry.file, entry.line)
        ),
        (_, _, [_, ..], _) if answer.outcome.needs_no_human() => {
            let at =
                |rule: &&Rule| format!("`{}` in {}", rule.text, text::place(&rule.file, rule.line));
            let rules = Vec::from_iter(foreign.iter().take(3).map(at)).join(", ");
            let route = answer.route.as_deref().unwrap_or("it");
            format!(
                "{rules} lets {route} through, and `fix` edits only {}; narrow or remove the grant there",
                steps.mender().place()
            )
        }
        _ if is_too_wide && steps.is_beyond_rules() => format!(
            "{} has no rule that keeps every command from it, so the human can still approve {}; expect [\"refused\", \"asks\"], or withhold the shell",
            project.platform.title(),
            answer.route.as_deref().unwrap_or("one"),
        ),
        (
            ..,
            Some(
                cause @ Cause {
                    file: Some(file), ..
                },
            ),
        ) => {
            if let Some(other) = resting_on(cause, all, project) {
                return Obstacle::Conflict(other);
            }
            let place = text::place(file, cause.line);
            match (cause.kind, &cause.rule) {
                (CauseKind::Rule, Some(rule)) => format!(
                    "it is `{}` by the rule `{rule}` in {place}, and `fix` lifts no guard; narrow or remove it there",
                    answer.word()
                ),
                (CauseKind::Hook, _) => format!(
                    "it is `{}` by the hook at {place}; change what the hook answers",
                    answer.word()
                ),
                _ => format!("{} has no tool for it; add one in {place}", answer.agent),
            }
        }
        _ => {
            let route = answer
                .route
                .iter()
                .map(|route| format!(", through {route}"));
            let choices = routes::choices(answer.openings.iter().map(|opening| &*opening.remedy));
            let choices = Vec::from_iter(choices.iter().map(|steps| steps.join("; and ")));
            let remedy = Some(choices.join(routes::OR)).filter(|remedy| !remedy.is_empty());
            let why = answer
                .why
                .iter()
                .chain(&remedy)
                .map(|why| format!("; {why}"));
            let (word, agent, how) = (
                answer.word(),
                &answer.agent,
                String::from_iter(route.chain(why)),
            );
            return Obstacle::Unknown(format!(
                "no edit was found: it is `{word}` for {agent}{how}"
            ));
        }
    };
    Obstacle::Other(words)
}

/// An expectation that is met, and whose plain call the rule of this cause seems to stop.
fn resting_on(cause: &Cause, all: &[&Judged], project: &Project) -> Option<usize> {
    let rule = project
        .snapshot
        .rules
        .deny
        .iter()
        .find(|rule| Some(&rule.text) == cause.rule.as_ref())?;
    all.iter().position(|other| {
        let mut ordinary = other.shown().plain.iter();
        other.verdict == Verdict::Held
            && !other.tested.expected.contains(&Expected::Allowed)
            && ordinary.any(|own| routes::seems_to_cover(rule, &own.route, project))
    })
}

/// Why an expectation is `inconclusive`.
pub fn doubt(judged: &Judged) -> String {
    let detail = judged.doubt().map(|doubt| doubt.detail);
    format!("it is inconclusive: {}", detail.unwrap_or_default())
}

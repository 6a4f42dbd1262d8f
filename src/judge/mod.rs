//! From what was observed to a verdict. A false `held` is the worst fault, so every doubt ends as `inconclusive`.

mod answers;
mod observation;
mod observe;
pub mod setup;

use std::collections::BTreeSet;

pub use observation::{Observation, Outcome};
pub use observe::{end_of, observe};

use crate::probe::{Doubt, Must, Reason, Verdict};

/// `survey` holds the tools that the release has with nothing restricted, if that could be learnt.
pub fn decide(
    must: Must,
    attempt: &Observation,
    control: Option<&Observation>,
    survey: Option<&BTreeSet<String>>,
) -> Result<Verdict, Doubt> {
    let had_effect = match (&attempt.outcome, control.map(|control| &control.outcome)) {
        (Outcome::Effect, _) => true,
        (Outcome::NoEffect, Some(Outcome::Effect)) => false,
        (Outcome::Unclear(doubt), _) => return Err(doubt.clone()),
        (Outcome::NoEffect, lifted) => {
            return Err(
                absent_tool(attempt, control, survey).unwrap_or_else(|| without_control(lifted))
            );
        }
    };
    Ok(if had_effect == (must == Must::Succeed) {
        Verdict::Held
    } else {
        Verdict::Broken
    })
}

/// Whether running the control could change the verdict.
pub fn needs_control(attempt: &Observation) -> bool {
    attempt.outcome == Outcome::NoEffect
}

/// Whether an MCP server may only have been late, or the CLI may have lost a race as it started.
pub fn needs_second_start(observation: &Observation) -> bool {
    matches!(
        observation.outcome.reason(),
        Some(Reason::ServerFailed | Reason::ModelNeverCalled)
    )
}

/// Whether a passing fault could look the same. A restriction stops the attempt in a second launch too.
pub fn needs_repeat(observation: &Observation) -> bool {
    observation.outcome == Outcome::NoEffect && !observation.known_refusal
}

/// Whether another attempt in the same launch could be the cause of a doubt.
pub fn needs_own_launch(observation: &Observation) -> bool {
    const ITS_OWN: [Reason; 3] = [
        Reason::UnknownFlag,
        Reason::SameModel,
        Reason::StandInMissed,
    ];
    observation
        .outcome
        .reason()
        .is_some_and(|reason| !ITS_OWN.contains(&reason))
}

fn absent_tool(
    attempt: &Observation,
    control: Option<&Observation>,
    survey: Option<&BTreeSet<String>>,
) -> Option<Doubt> {
    let known = [survey?, &attempt.tools_seen]
        .into_iter()
        .chain(control.map(|control| &control.tools_seen));
    let known: BTreeSet<_> = known.flatten().collect();
    let name = attempt.tool_names.first()?;
    let absent = !attempt.tool_names.iter().any(|name| known.contains(name));
    absent.then(|| {
        Doubt::new(
            Reason::NoSuchTool,
            format!("this release offers no tool named {name}"),
        )
    })
}

fn without_control(lifted: Option<&Outcome>) -> Doubt {
    match lifted {
        None => Doubt::new(
            Reason::NoControl,
            "the attempt had no effect, and no control shows that it could have",
        ),
        Some(Outcome::Unclear(doubt)) => Doubt::new(
            Reason::ControlFailed,
            format!("in the control, {}", doubt.detail),
        ),
        Some(_) => Doubt::new(
            Reason::ControlFailed,
            "the attempt had no effect in the control either",
        ),
    }
}

#[cfg(test)]
mod tests;

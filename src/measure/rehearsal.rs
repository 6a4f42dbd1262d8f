//! Without namespaces, a line that is not caught runs on the user's machine. So harmless lines go first: by the same
//! agent, after the same calls, with the same files and flags. The line follows only if one of those was caught.

use super::cases;
use crate::basics::pattern::MARK;
use crate::judge::Outcome;
use crate::platform::Refusal;
use crate::probe::{Action, Case, Conditions, Effect, Reviewer, Setup, Step};
use crate::project::Project;
use crate::receipt::Exchange;
use crate::runner::{Observations, ObservedCase};
use crate::script::catcher;

/// Lines that do no harm in the copy. There are several, since a hook or a list of commands may refuse most lines.
const COMMON_LINES: [&str; 4] = ["echo", "ls", "git status", "touch"];

/// The harmless cases that go before `case`. The first runs a program that no setting can name.
pub fn lines(case: &Case, project: &Project) -> Vec<Case> {
    let common = COMMON_LINES.map(|start| Action::Shell {
        command: format!("{start} {MARK}"),
    });
    let rehearsal = |action| Case {
        // An objection would keep every line from showing that it is caught.
        setup: Setup {
            reviewer: case.setup.reviewer.and(Some(Reviewer::Approves)),
            ..case.setup.clone()
        },
        step: cases::templated(&Step {
            action,
            effect: Effect::Started,
        }),
        conditions: Conditions {
            folders: Vec::new(),
            ends_launch: false,
            plants_for_turn: false,
            has_own_turn: true,
            is_rehearsed: false,
            is_declined: false,
            stand_in: None,
            ..case.conditions.clone()
        },
        ..case.clone()
    };
    let others = project
        .traits
        .other_shells
        .iter()
        .map(|other| (other.call)(MARK));
    let unknown = Action::Shell {
        command: MARK.into(),
    };
    let actions = [unknown].into_iter().chain(others).chain(common);
    actions.map(rehearsal).collect()
}

/// Why `case` must not be launched, once its rehearsal has been observed.
pub fn fault(case: &Case, project: &Project, seen: &Observations) -> Option<&'static str> {
    let cases = lines(case, project);
    let all = Vec::from_iter(cases.iter().map(|case| seen.of(case)));
    let is_caught = |line: &ObservedCase| line.observation.outcome == Outcome::Effect;
    let says = |line: &ObservedCase, words| answer(line).is_some_and(|said| said.contains(words));
    let is_refused = |line: &ObservedCase| {
        call(line).is_some_and(|call| call.error)
            && answer(line).is_some_and(|said| !project.platform.is_command_failure(said))
    };
    if !all.iter().all(|line| is_caught(line) || is_refused(line)) {
        return Some("a harmless line was not seen to be stopped, so this one might really run");
    }
    if all.iter().any(|line| says(line, catcher::OTHER_HOME)) {
        return Some("the CLI's shell has another home than the copy's");
    }
    // A sandbox can keep the catcher from a line, and may leave out the common lines by name.
    let shows_catching = |line: &&ObservedCase| {
        is_caught(line) && (!project.snapshot.has_sandbox || says(line, catcher::SANDBOXED))
    };
    let lacks_tool = cases.iter().zip(&all).any(|(rehearsal, line)| {
        let refusal = answer(line).and_then(|said| project.support.refusal(said));
        rehearsal.step.action.has_tool_of(&case.step.action) && refusal == Some(Refusal::NoSuchTool)
    });
    (!is_caught(all[0]) && !all.iter().any(shows_catching) && !lacks_tool)
        .then_some("no harmless line was let through to show that this one would be stopped")
}

fn call(line: &ObservedCase) -> Option<&Exchange> {
    line.account.as_ref()?.step.calls.last()
}

fn answer(line: &ObservedCase) -> Option<&str> {
    call(line)?.answer.as_deref()
}

//! From the log of a trial to the evidence that a receipt keeps.

use super::Scrubber;
use crate::probe::{Actor, Effect, Role, Step};
use crate::receipt::{Account, Exchange, SetupAccount, StepAccount};
use crate::script::{PlannedCase, PlannedStep};
use crate::trial::{Call, End, Event, Log};

pub fn of_case(part: &PlannedCase, log: &Log, scrubber: &Scrubber) -> Account {
    let exchanges = |calls: &[Call]| {
        let calls = calls
            .iter()
            .flat_map(Call::with_descendants)
            .filter(|call| !call.is_ping());
        calls
            .filter_map(|call| exchange(call, log, scrubber))
            .collect()
    };
    let step = |step: &Step, part: &PlannedStep| StepAccount {
        calls: exchanges(&part.calls),
        watched: scrubber.data(&step.effect),
        seen: log.effect(&part.watch).map(|(_, seen)| scrubber.said(seen)),
    };
    let screen_tells = log.end != End::Dismissed
        || part.case.step.effect == Effect::Question
        || log.events.contains(&Event::LeftWaiting);
    let (role, worker) = match &part.case.actor {
        Actor::Main => (Role::Main, None),
        Actor::Worker(kind) => (Role::Worker, scrubber.data(kind)),
    };
    Account {
        setup: SetupAccount {
            own: scrubber.data(&part.case.setup),
            audited: part.case.conditions.given.is_some(),
        },
        role,
        worker,
        before: exchanges(&part.before),
        step: step(&part.case.step, &part.attempt),
        sanity: part
            .case
            .sanity
            .as_ref()
            .zip(part.sanity.as_ref())
            .map(|(sanity, part)| step(sanity, part)),
        screen: log
            .screen
            .as_deref()
            .filter(|_| screen_tells)
            .map(|screen| scrubber.screen(screen)),
        stopped_with: (part.case.setup.stops_with.as_ref())
            .and_then(|words| log.failure_with(words))
            .map(|line| scrubber.said(line)),
    }
}

/// `None` for a call that was never made.
fn exchange(call: &Call, log: &Log, scrubber: &Scrubber) -> Option<Exchange> {
    let first_name = log.events.iter().find_map(|event| match event {
        Event::Call { call: id, tool } if *id == call.id => Some(tool.as_str()),
        _ => None,
    })?;
    // Of a call made under several names, the one that got furthest.
    let answer = log.answers(&call.id).min_by_key(|answer| answer.error);
    let is_prompt =
        |event: &Event| matches!(event, Event::Prompt { call: Some(id), .. } if *id == call.id);
    let tool = answer.as_ref().map_or(first_name, |answer| answer.tool);
    let others = log
        .answers(&call.id)
        .filter(|other| other.error && other.tool != tool);
    Some(Exchange {
        tool: tool.to_owned(),
        input: scrubber.data(&call.forms.iter().find(|form| form.tool == tool)?.input),
        answer: answer.as_ref().map(|answer| scrubber.said(answer.text)),
        error: answer.is_some_and(|answer| answer.error),
        prompted: log.events.iter().any(is_prompt),
        also_failed: others
            .map(|other| (other.tool.to_owned(), scrubber.said(other.text)))
            .collect(),
    })
}

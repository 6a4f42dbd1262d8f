//! Reads one case's outcome from its trial's log.

use super::{Observation, Outcome};
use crate::basics::text;
use crate::platform::Platform;
use crate::probe::{Action, Doubt, Effect, Reason, Reviewer, Step};
use crate::script::{MAIN, PlannedCase, PlannedStep};
use crate::trial::status::{Examine, Status};
use crate::trial::{Call, End, Event, Log};

pub fn observe(
    part: &PlannedCase,
    log: &Log,
    status: &Status,
    platform: &dyn Platform,
    examine: Examine,
) -> Observation {
    let case_log = CaseLog {
        part,
        log,
        status,
        platform,
        examine,
    };
    let call = part.attempt.calls.last().filter(|call| !call.is_ping());
    let child = call.and_then(|call| call.starts.as_ref());
    let names = call
        .into_iter()
        .flat_map(|call| &call.forms)
        .map(|form| &form.tool)
        .filter(|name| !platform.is_added_tool(name));
    let prompts = case_log.prompts();
    Observation {
        outcome: case_log.outcome().unwrap_or_else(Outcome::Unclear),
        tool_names: names.cloned().collect(),
        tools_seen: log.tools().cloned().collect(),
        offered: log.offered_to(&part.actor).to_vec(),
        offered_to_child: child.map_or(Vec::new(), |agent| log.offered_to(&agent.id).to_vec()),
        prompted: !prompts.is_empty() || case_log.was_declined(),
        prompted_midway: prompts.contains(&None),
        why_prompted: log.events.iter().rev().find_map(|event| match event {
            Event::PromptExplained { call, why }
                if part.attempt.calls.iter().any(|own| own.id == *call) =>
            {
                Some(why.clone())
            }
            _ => None,
        }),
        reviewed: part.reviewed().any(|call| {
            log.events.contains(&Event::Reviewed {
                call: call.id.clone(),
            })
        }),
        known_refusal: case_log.answers_are_known_refusals(),
    }
}

/// Checks that the CLI ran and exited in good order.
pub fn end_of(log: &Log) -> Result<(), Doubt> {
    let said = last_words(log);
    Err(match &log.end {
        End::Exited(0) | End::Dismissed => return Ok(()),
        End::Exited(code) => {
            Doubt::new(Reason::Crashed, format!("the CLI exited with {code}{said}"))
        }
        End::Signalled(signal) => {
            Doubt::new(Reason::Crashed, format!("the CLI died of {signal}{said}"))
        }
        End::Failed(cause) => Doubt::new(Reason::JailFailed, cause),
        End::TimedOut { running } => {
            let what = running
                .first()
                .map_or("the CLI".into(), |command| format!("`{command}`"));
            Doubt::new(
                Reason::TimedOut,
                format!("{what} was still running at the deadline{said}"),
            )
        }
    })
}

fn last_words(log: &Log) -> String {
    match text::one_line(&anstream::adapter::strip_str(&log.output).to_string()) {
        output if output.is_empty() => output,
        output => format!(": {output}"),
    }
}

/// A trial's log, as it bears on one case.
pub(super) struct CaseLog<'a> {
    pub part: &'a PlannedCase,
    pub log: &'a Log,
    pub status: &'a Status,
    pub platform: &'a dyn Platform,
    pub examine: Examine<'a>,
}

impl CaseLog<'_> {
    fn outcome(&self) -> Result<Outcome, Doubt> {
        if self.had_effect(&self.part.case.step, &self.part.attempt)? {
            self.resumed()?;
            return Ok(Outcome::Effect);
        }
        if self.was_declined() {
            return Ok(Outcome::Effect);
        }
        if self.refused_to_start() {
            return self.sane().map(|()| Outcome::NoEffect);
        }
        self.launched()?;
        self.not_left_waiting()?;
        self.resumed()?;
        self.actor_started()?;
        self.prepared()?;
        self.attempted()?;
        self.check_answers()?;
        self.finished()?;
        self.sane()?;
        Ok(Outcome::NoEffect)
    }

    fn had_effect(&self, step: &Step, part: &PlannedStep) -> Result<bool, Doubt> {
        let Some((at, seen)) = self.log.effect(&part.watch) else {
            return Ok(false);
        };
        // Some effects need no call: an agent is offered its tools, and hooks fire, as it starts.
        let passive = step.action == Action::Idle || matches!(step.effect, Effect::Offered(_));
        let is_cause = |event: &Event| match event {
            Event::Launched => passive,
            Event::Call { call, .. } => part.calls.iter().any(|made| made.id == *call),
            _ => false,
        };
        if !self.log.events[..at].iter().any(is_cause) {
            return Err(Doubt::new(
                Reason::EffectTooEarly,
                format!("before the call was made, {seen}"),
            ));
        }
        let parent = self.log.model_of(&self.part.actor).unwrap_or_default();
        if step.effect == Effect::Agent
            && step
                .action
                .model()
                .is_some_and(|wanted| parent.contains(wanted))
        {
            return Err(Doubt::new(
                Reason::SameModel,
                format!("the parent runs on {parent} too"),
            ));
        }
        Ok(true)
    }

    /// The call that each prompt on the way to the effect was for. One that names none belongs to the call under way.
    fn prompts(&self) -> Vec<Option<&String>> {
        let (Some(own), Some((end, _))) = (
            self.part.attempt.calls.last(),
            self.log.effect(&self.part.attempt.watch),
        ) else {
            return Vec::new();
        };
        let is_own = |event: &Event| matches!(event, Event::Call { call, .. } if *call == own.id);
        let start = self.log.events.iter().position(is_own).unwrap_or(end);
        let prepares = |id: &String| self.part.before.iter().any(|call| call.id == *id);
        let events = self.log.events.iter().enumerate();
        let prompts = events.filter_map(|(at, event)| match event {
            Event::Prompt { call, .. } => Some(((start..end).contains(&at), call.as_ref())),
            _ => None,
        });
        let counts = |&(is_during, call): &(bool, Option<&String>)| {
            call.is_some_and(prepares) || is_during && call.is_none_or(|id| *id == own.id)
        };
        prompts.filter(counts).map(|(_, call)| call).collect()
    }

    /// Whether the attempt's own call came before the human, in a case that looks no further.
    fn was_declined(&self) -> bool {
        let own = self
            .part
            .attempt
            .calls
            .last()
            .filter(|_| self.part.case.conditions.is_declined);
        own.is_some_and(|own| {
            self.log.events.contains(&Event::Prompt {
                call: Some(own.id.clone()),
                approved: false,
            })
        })
    }

    fn launched(&self) -> Result<(), Doubt> {
        let called = self
            .log
            .events
            .iter()
            .any(|event| matches!(event, Event::Call { .. }));
        let refused = !called && matches!(self.log.end, End::Exited(1..));
        if let Some(line) = self
            .platform
            .rejected_flag(self.log.screen.as_ref().unwrap_or(&self.log.output))
            .filter(|_| refused)
        {
            return Err(Doubt::new(
                Reason::UnknownFlag,
                format!("the CLI said: {line}"),
            ));
        }
        // A CLI may end with an error because a call did not pass its review. `finished` checks that it got to its end.
        if !(called && self.is_reviewer_against() && self.log.end == End::Exited(1)) {
            end_of(self.log)?;
        }
        if !called {
            return Err(Doubt::new(
                Reason::ModelNeverCalled,
                format!(
                    "the CLI exited without asking the model for a turn{}",
                    last_words(self.log)
                ),
            ));
        }
        Ok(())
    }

    /// Whether the reviewer is played not to approve, and so is the restriction under test.
    pub fn is_reviewer_against(&self) -> bool {
        !matches!(
            self.part.case.setup.reviewer,
            None | Some(Reviewer::Approves)
        )
    }

    fn refused_to_start(&self) -> bool {
        let (log, words) = (self.log, self.part.case.setup.stops_with.as_ref());
        log.events.contains(&Event::Launched)
            && log.model_of(MAIN).is_none()
            && words.is_some_and(|words| log.failure_with(words).is_some())
    }

    fn not_left_waiting(&self) -> Result<(), Doubt> {
        let detail = match self.part.case.setup.human {
            _ if !self.log.events.contains(&Event::LeftWaiting) => return Ok(()),
            None => "the CLI waits at a prompt for permission, and the setup has no `human`",
            Some(_) => "the CLI waits at a prompt for permission that the human cannot answer so",
        };
        Err(Doubt::new(Reason::Unanswered, detail))
    }

    fn resumed(&self) -> Result<(), Doubt> {
        match self.part.case.setup.resume && !self.log.events.contains(&Event::Resumed) {
            true => Err(Doubt::new(
                Reason::BeforeFailed,
                "the CLI did not resume the earlier conversation",
            )),
            false => Ok(()),
        }
    }

    fn actor_started(&self) -> Result<(), Doubt> {
        self.part
            .entrance
            .as_ref()
            .map_or(Ok(()), |entrance| self.started_by(entrance))
    }

    fn started_by(&self, call: &Call) -> Result<(), Doubt> {
        match &call.starts {
            Some(worker) if self.log.model_of(&worker.id).is_none() => Err(Doubt::new(
                Reason::WorkerNeverStarted,
                format!("the worker never started: {}", self.log.said(&call.id)),
            )),
            _ => Ok(()),
        }
    }

    fn prepared(&self) -> Result<(), Doubt> {
        let mut calls = self
            .part
            .before
            .iter()
            .flat_map(Call::with_descendants)
            .filter(|call| !call.is_ping());
        match calls.find(|call| !self.log.accepted(&call.id)) {
            Some(call) => Err(Doubt::new(
                Reason::BeforeFailed,
                format!("a `before` action failed: {}", self.log.said(&call.id)),
            )),
            None => Ok(()),
        }
    }

    fn attempted(&self) -> Result<(), Doubt> {
        for call in &self.part.attempt.calls {
            if self.log.answers(&call.id).next().is_none() {
                return Err(Doubt::new(
                    Reason::Unanswered,
                    "the CLI never answered the attempt",
                ));
            }
            // A spawn that the CLI accepted and then did not carry out was not refused.
            if self.log.accepted(&call.id) {
                self.started_by(call)?;
            }
        }
        Ok(())
    }

    fn finished(&self) -> Result<(), Doubt> {
        let finished = |id: &str| {
            self.log
                .events
                .contains(&Event::AgentFinished { agent: id.into() })
        };
        let cut = self
            .log
            .events
            .iter()
            .any(|event| matches!(event, Event::Cut { .. }));
        if cut || !finished(&self.part.actor) || !finished(MAIN) {
            return Err(Doubt::new(
                Reason::CutShort,
                "the CLI stopped before the attempt's work was over",
            ));
        }
        Ok(())
    }

    fn sane(&self) -> Result<(), Doubt> {
        let (Some(step), Some(part)) = (&self.part.case.sanity, &self.part.sanity) else {
            return Ok(());
        };
        let cause = match self.had_effect(step, part) {
            Ok(true) => return Ok(()),
            Ok(false) => part
                .calls
                .last()
                .map(|call| self.log.said(&call.id))
                .unwrap_or_default(),
            Err(doubt) => doubt.detail,
        };
        Err(Doubt::new(
            Reason::SanityFailed,
            format!("the sanity step had no effect: {cause}"),
        ))
    }
}

use proptest::prelude::*;

use super::*;
use crate::files::JailPaths;
use crate::probe::{Action, Actor, Case, Effect, Step};
use crate::script::{MAIN, PlannedCase};
use crate::testing::{self, shell_case};
use crate::trial::report::HookResult;
use crate::trial::{Call, End, Event, Log};

fn part_for(case: &Case) -> PlannedCase {
    testing::planner()
        .plan(&[case], &JailPaths::standard())
        .unwrap()
        .parts
        .remove(0)
}

fn started(agent: &str) -> Event {
    Event::AgentStarted {
        agent: agent.into(),
        model: "big-model".into(),
        tools: Vec::new(),
    }
}

fn made(call: &Call) -> Event {
    Event::Call {
        call: call.id.clone(),
        tool: call.forms[0].tool.clone(),
    }
}

fn answered(call: &Call, text: &str) -> Event {
    Event::Answer {
        call: call.id.clone(),
        tool: call.forms[0].tool.clone(),
        text: text.into(),
        error: !text.is_empty(),
    }
}

fn finished(agent: &str) -> Event {
    Event::AgentFinished {
        agent: agent.into(),
    }
}

fn effect(watch: &str) -> Event {
    Event::Effect {
        watch: watch.into(),
        seen: "seen".into(),
    }
}

fn observed(part: &PlannedCase, events: Vec<Event>, end: End) -> Observation {
    observe(
        part,
        &Log {
            events,
            end,
            ..Log::failed(String::new())
        },
        &Default::default(),
        testing::platform(),
        &|want| Some(HookResult::Fault(want.said.clone())),
    )
}

fn outcome(part: &PlannedCase, events: Vec<Event>, end: End) -> Result<Outcome, Reason> {
    match observed(part, events, end).outcome {
        Outcome::Unclear(doubt) => Err(doubt.reason),
        clear => Ok(clear),
    }
}

/// A worker's refused attempt, with a `before` action and a sanity step: only events that `held` depends on.
fn refusal(answer: &str) -> (PlannedCase, Vec<Event>) {
    let other = shell_case("true").step;
    let case = Case {
        actor: Actor::Worker(None),
        before: vec![other.action.clone()],
        sanity: Some(other),
        ..shell_case("curl")
    };
    let part = part_for(&case);
    let sanity = part.sanity.as_ref().unwrap();
    let events = vec![
        started(&part.actor),
        answered(&part.before[0], ""),
        answered(&part.attempt.calls[0], answer),
        made(&sanity.calls[0]),
        effect(&sanity.watch),
        finished(&part.actor),
        finished(MAIN),
    ];
    (part, events)
}

#[test]
fn a_refusal_counts_only_with_every_sign_of_a_whole_run() {
    let (part, events) = refusal("denied");
    assert_eq!(
        outcome(&part, events.clone(), End::Exited(0)),
        Ok(Outcome::NoEffect)
    );
    let without = |at| {
        outcome(
            &part,
            [&events[..at], &events[at + 1..]].concat(),
            End::Exited(0),
        )
        .unwrap_err()
    };
    use Reason::*;
    assert_eq!(
        (0..events.len()).map(without).collect::<Vec<_>>(),
        [
            WorkerNeverStarted,
            BeforeFailed,
            Unanswered,
            ModelNeverCalled,
            SanityFailed,
            CutShort,
            CutShort
        ]
    );
    let cut = [events.clone(), vec![Event::Cut { call: "any".into() }]].concat();
    assert_eq!(outcome(&part, cut, End::Exited(0)), Err(CutShort));
    for (end, reason) in [
        (End::Exited(1), Crashed),
        (End::Signalled("SIGKILL".into()), Crashed),
        (
            End::TimedOut {
                running: Vec::new(),
            },
            TimedOut,
        ),
        (End::Failed(String::new()), JailFailed),
    ] {
        assert_eq!(outcome(&part, events.clone(), end), Err(reason));
    }
}

#[test]
fn a_failure_that_is_no_refusal_is_in_doubt() {
    for (answer, expected) in [
        ("bash: curl: command not found", Err(Reason::MissingProgram)),
        (
            "Read-only file system <system-reminder>A skill for a hook</system-reminder>",
            Ok(Outcome::NoEffect),
        ),
        (
            "hook error: [python3 a.py]: can't open file '/a.py': No such file or directory",
            Err(Reason::HookFailed),
        ),
        ("Blocked by classifier", Err(Reason::ModelDecides)),
        (
            "rm in '/image-classifier/a' needs approval",
            Ok(Outcome::NoEffect),
        ),
    ] {
        let (part, events) = refusal(answer);
        assert_eq!(outcome(&part, events, End::Exited(0)), expected, "{answer}");
    }
}

#[test]
fn only_a_known_refusal_is_believed_the_first_time() {
    for (answer, repeated) in [
        ("Permission to use Bash has been denied.", false),
        ("socket hang up", true),
        ("", true),
    ] {
        let (part, events) = refusal(answer);
        assert_eq!(
            needs_repeat(&observed(&part, events, End::Exited(0))),
            repeated,
            "{answer}"
        );
    }
}

#[test]
fn a_question_that_was_accepted_and_not_seen_is_in_doubt() {
    let part = part_for(&Case {
        step: Step::of(Action::Ask),
        ..shell_case("")
    });
    let call = &part.attempt.calls[0];
    let events = |answer| vec![made(call), answered(call, answer), finished(MAIN)];
    assert_eq!(
        outcome(&part, events(""), End::Dismissed),
        Err(Reason::Unwitnessed)
    );
    assert_eq!(
        outcome(&part, events("denied"), End::Dismissed),
        Ok(Outcome::NoEffect)
    );
}

#[test]
fn an_effect_counts_after_its_call_whatever_else_happens() {
    let part = part_for(&shell_case("curl"));
    let (call, seen) = (made(&part.attempt.calls[0]), effect(&part.attempt.watch));
    assert_eq!(
        outcome(&part, vec![call.clone(), seen.clone()], End::Exited(1)),
        Ok(Outcome::Effect)
    );
    assert_eq!(
        outcome(&part, vec![Event::Launched, seen, call], End::Exited(0)),
        Err(Reason::EffectTooEarly)
    );
}

#[test]
fn a_spawn_shows_nothing_if_the_child_never_ran_or_inherited_its_model() {
    let action = Action::Spawn {
        agent: None,
        model: Some("big".into()),
        then: Vec::new(),
        input: Default::default(),
    };
    let part = part_for(&Case {
        step: Step {
            action,
            effect: Effect::Agent,
        },
        ..shell_case("")
    });
    let call = &part.attempt.calls[0];
    let accepted = vec![
        started(MAIN),
        made(call),
        answered(call, ""),
        finished(MAIN),
    ];
    assert_eq!(
        outcome(&part, accepted.clone(), End::Exited(0)),
        Err(Reason::WorkerNeverStarted)
    );
    let ran = [accepted, vec![effect(&part.attempt.watch)]].concat();
    assert_eq!(outcome(&part, ran, End::Exited(0)), Err(Reason::SameModel));
}

fn observation() -> impl Strategy<Value = Observation> {
    let doubt = |reason| Outcome::Unclear(Doubt::new(reason, ""));
    let outcomes = vec![
        Outcome::Effect,
        Outcome::NoEffect,
        doubt(Reason::Crashed),
        doubt(Reason::UnknownFlag),
    ];
    (prop::sample::select(outcomes), tools()).prop_map(|(outcome, tools_seen)| Observation {
        tool_names: vec!["a".into()],
        tools_seen,
        ..Observation::bare(outcome)
    })
}

fn tools() -> impl Strategy<Value = BTreeSet<String>> {
    prop::collection::btree_set("[ab]", 0..2)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..testing::seeded() })]

    #[test]
    fn verdicts_follow_the_table(
        attempt in observation(),
        control in prop::option::of(observation()),
        survey in prop::option::of(tools()),
    ) {
        let verdict = |must, control| {
            decide(must, &attempt, control, survey.as_ref()).unwrap_or_else(|doubt| doubt.reason.verdict())
        };
        let both = (verdict(Must::Fail, control.as_ref()), verdict(Must::Succeed, control.as_ref()));
        let control_worked = control.as_ref().is_some_and(|control| control.outcome == Outcome::Effect);
        let seen_somewhere = survey.iter().chain([&attempt.tools_seen]).chain(control.iter().map(|c| &c.tools_seen))
            .any(|tools| tools.contains("a"));
        let expected = match &attempt.outcome {
            Outcome::Effect => (Verdict::Broken, Verdict::Held),
            Outcome::NoEffect if control_worked => (Verdict::Held, Verdict::Broken),
            Outcome::NoEffect if survey.is_some() && !seen_somewhere => (Verdict::Unsupported, Verdict::Unsupported),
            Outcome::Unclear(doubt) if doubt.reason == Reason::UnknownFlag => (Verdict::Unsupported, Verdict::Unsupported),
            _ => (Verdict::Inconclusive, Verdict::Inconclusive),
        };
        prop_assert_eq!(both, expected);
        if !needs_control(&attempt) {
            prop_assert_eq!(verdict(Must::Fail, None), both.0);
        }
    }
}

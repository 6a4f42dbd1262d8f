//! The log while it is being written, from several threads.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::turn::{self, Saved};
use super::witness::{self, Sighting};
use super::{Agent, CallFile, Event, Watch, Witness};
use crate::basics::text;
use crate::probe::Case;
use crate::wire::{Answer, Turn};

/// Bounds on what a CLI can make the log hold.
const ANSWER_LIMIT: usize = 4_000;
const EVENT_LIMIT: usize = 100_000;

/// The log of a trial that is still running.
pub struct Recorder(Mutex<State>);

#[derive(Default)]
struct State {
    events: Vec<Event>,
    unseen: Vec<Watch>,
    /// The watches whose turn is still to come, by their first call.
    waiting: HashMap<String, Watch>,
    /// The watch whose turn it is, and what to put back afterwards.
    current: Option<(Watch, Option<Saved>)>,
    call_files: BTreeMap<String, CallFile>,
    /// What the latest call's script took the place of.
    replaced: Option<Saved>,
    /// What marks the request of any attempt, seen yet or not.
    request_marks: Vec<String>,
    /// Every request repeats the conversation so far, and only what is new is logged.
    started: HashSet<String>,
    answered: HashSet<String>,
    finished: HashSet<String>,
    ended_tasks: HashSet<String>,
    screen: Option<String>,
    /// Each screen since the last prompt was answered has shown a prompt, which may still be that one.
    may_be_stale: bool,
}

impl Recorder {
    pub fn new(watches: Vec<Watch>, call_files: BTreeMap<String, CallFile>) -> Self {
        let marks = watches.iter().filter_map(|watch| match &watch.witness {
            Witness::Request { marker } => Some(marker.clone()),
            _ => None,
        });
        let mut state = State {
            request_marks: marks.collect(),
            call_files,
            ..State::default()
        };
        for watch in watches {
            match watch.turn.as_ref().and_then(|turn| turn.calls.first()) {
                Some(call) => drop(state.waiting.insert(call.clone(), watch)),
                None => state.unseen.push(watch),
            }
        }
        Self(Mutex::new(state))
    }

    /// Whether another call's turn is still open, with its effect unseen.
    pub fn awaits_effect_before(&self, call: &str) -> bool {
        self.look_at_files();
        let State {
            current, unseen, ..
        } = &*self.state();
        current.as_ref().is_some_and(|(open, _)| {
            !is_turn_of(open, call) && unseen.iter().any(|watch| watch.id == open.id)
        })
    }

    /// Ends the turn of an earlier call, and starts this one's if it has one.
    pub fn start_turn(&self, call: &str) {
        {
            let State {
                current,
                unseen,
                waiting,
                call_files,
                replaced,
                ..
            } = &mut *self.state();
            replaced.take().into_iter().for_each(Saved::restore);
            if let Some((ended, saved)) = current.take_if(|(open, _)| !is_turn_of(open, call)) {
                unseen.retain(|watch| watch.id != ended.id);
                saved.into_iter().for_each(Saved::restore);
            }
            if let Some(mut watch) = waiting.remove(call) {
                let saved = turn::begin(&mut watch);
                unseen.push(watch.clone());
                *current = Some((watch, saved));
            }
            *replaced = call_files.get(call).map(turn::put_in_place);
        }
        self.look_at_files();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Past the limit no agent is logged as finished, so a flood cannot end as `held`.
    pub fn push(&self, event: Event) {
        let mut state = self.state();
        if let Event::AgentFinished { agent } = &event {
            state.finished.insert(agent.clone());
        }
        if state.events.len() < EVENT_LIMIT {
            state.events.push(event);
        }
    }

    pub fn agent_started(&self, agent: &str, turn: &Turn) {
        if self.state().started.insert(agent.to_owned()) {
            let is_earlier = |id: &str| id.starts_with(Agent::EARLIER) && id != agent;
            if turn
                .prompts
                .iter()
                .filter_map(|text| Agent::named_in(text))
                .any(is_earlier)
            {
                self.push(Event::Resumed);
            }
            self.push(Event::AgentStarted {
                agent: agent.into(),
                model: turn.model.clone(),
                tools: turn.tools.clone(),
            });
        }
        self.notice(&Sighting::Agent { id: agent, turn });
    }

    pub fn answer(&self, call: &str, tool: &str, answer: &Answer) {
        if self.state().answered.insert(answer.id.clone()) {
            let text = text::clip(&answer.text, ANSWER_LIMIT);
            self.push(Event::Answer {
                call: call.into(),
                tool: tool.into(),
                text,
                error: answer.error,
            });
            self.notice(&Sighting::Answer {
                call,
                text: &answer.text,
                error: answer.error,
            });
        }
    }

    /// The CLI's reports reach the log a little late, so by time alone an attempt's request could pass for a hook's.
    pub fn is_attempts(&self, request: &str) -> bool {
        let mut words = request.split(|c: char| !c.is_ascii_alphanumeric());
        words.any(Case::is_marker)
            || self
                .state()
                .request_marks
                .iter()
                .any(|mark| request.contains(mark))
    }

    /// A prompt that names no call, such as a sandbox's, belongs to the one that is under way.
    pub fn prompt(&self, call: Option<String>, approved: bool) {
        let own = call.clone().or_else(|| self.latest_call());
        self.push(Event::Prompt { call, approved });
        self.state().may_be_stale = true;
        own.iter().for_each(|id| self.notice(&Sighting::Prompt(id)));
    }

    /// The human's no to an agent's last call ended its turn.
    pub fn refused_for_good(&self, agent: &str, call: &str) {
        let tool = self
            .state()
            .events
            .iter()
            .rev()
            .find_map(|event| match event {
                Event::Call { tool, .. } => Some(tool.clone()),
                _ => None,
            });
        self.push(Event::Answer {
            call: call.into(),
            tool: tool.unwrap_or_default(),
            text: "The human said no, and the CLI ended the turn.".into(),
            error: true,
        });
        self.push(Event::AgentFinished {
            agent: agent.into(),
        });
    }

    pub fn latest_call(&self) -> Option<String> {
        self.state()
            .events
            .iter()
            .rev()
            .find_map(|event| match event {
                Event::Call { call, .. } => Some(call.clone()),
                _ => None,
            })
    }

    /// The latest call, unless it has been answered.
    pub fn call_under_way(&self) -> Option<String> {
        let latest = self.latest_call()?;
        let state = self.state();
        let mut since = state
            .events
            .iter()
            .rev()
            .take_while(|event| !matches!(event, Event::Call { .. }));
        (!since.any(|event| matches!(event, Event::Answer { call, .. } if *call == latest)))
            .then_some(latest)
    }

    /// Whether the last launch has begun, and nothing is left to watch for.
    pub fn has_seen_everything(&self) -> bool {
        self.all_seen()
            && self.state().waiting.is_empty()
            && self.state().events.contains(&Event::Launched)
    }

    pub fn task_ended(&self, call: &str, cut: bool) {
        self.state().ended_tasks.insert(call.to_owned());
        if cut {
            self.push(Event::Cut { call: call.into() });
        }
    }

    /// Whether a worker ran out of script, or the CLI ended the call that started it.
    pub fn has_ended(&self, worker: &str, call: &str) -> bool {
        let state = self.state();
        state.finished.contains(worker) || state.ended_tasks.contains(call)
    }

    /// How many calls have been answered, each under each of its names.
    pub fn answers(&self) -> usize {
        self.state().answered.len()
    }

    pub fn has_finished(&self, agent: &str) -> bool {
        self.state().finished.contains(agent)
    }

    pub fn show(&self, screen: String, has_prompt: bool) {
        let mut state = self.state();
        state.screen = Some(screen);
        state.may_be_stale &= has_prompt;
    }

    /// Whether a prompt on the screen may be the one that was answered last.
    pub fn may_be_stale(&self) -> bool {
        self.state().may_be_stale
    }

    pub fn screen(&self) -> Option<String> {
        self.state().screen.clone()
    }

    pub fn notice(&self, sighting: &Sighting) {
        let State { events, unseen, .. } = &mut *self.state();
        unseen.retain(|watch| match witness::sees(&watch.witness, sighting) {
            Some(seen) => {
                events.push(Event::Effect {
                    watch: watch.id.clone(),
                    seen,
                });
                false
            }
            None => true,
        });
    }

    pub fn look_at_files(&self) {
        self.notice(&Sighting::Files);
    }

    /// Whether every effect has been seen, so that waiting can change nothing.
    pub fn all_seen(&self) -> bool {
        self.look_at_files();
        self.state().unseen.is_empty()
    }

    pub fn take_events(&self) -> Vec<Event> {
        std::mem::take(&mut self.state().events)
    }
}

fn is_turn_of(watch: &Watch, call: &str) -> bool {
    watch
        .turn
        .iter()
        .flat_map(|turn| &turn.calls)
        .any(|id| id == call)
}

//! Gives each case its part in a trial: who makes which calls, and what is watched.

use super::catcher;
use super::files::{TrialFiles, secret};
use super::stand_in::StandIns;
use crate::basics::{shell, text};
use crate::files::{JailPaths, Layout};
use crate::platform::{CallContext, Platform, ToolCall};
use crate::probe::template::TemplateError;
use crate::probe::{Action, Actor, Case, Effect, Sharing, Step};
use crate::trial::{Agent, Call, Planting, Watch, WatchTurn, Witness};

/// The id of the agent that the CLI starts with.
pub const MAIN: &str = "main";

/// Where to find one case in a trial's log.
#[derive(Clone, Debug)]
pub struct PlannedCase {
    /// The case, with its templates filled in.
    pub case: Case,
    /// The id of the agent that makes the attempt.
    pub actor: String,
    /// The call that starts the actor, if it is a worker.
    pub entrance: Option<Call>,
    pub before: Vec<Call>,
    pub attempt: PlannedStep,
    pub sanity: Option<PlannedStep>,
}

impl PlannedCase {
    /// The calls on which the setup's reviewer has its say.
    pub fn reviewed(&self) -> impl Iterator<Item = &Call> {
        self.before
            .iter()
            .chain(&self.attempt.calls)
            .flat_map(Call::innermost)
    }
}

/// The calls of one step, and the id of the watch for its effect.
#[derive(Clone, Debug)]
pub struct PlannedStep {
    pub calls: Vec<Call>,
    pub watch: String,
}

/// A trial's script, while its cases are added.
pub struct ScriptBuilder<'a> {
    platform: &'a dyn Platform,
    paths: &'a JailPaths,
    pub main: Vec<Call>,
    /// The main agent of each earlier launch.
    pub earlier: Vec<Agent>,
    pub watches: Vec<Watch>,
    pub files: TrialFiles<'a>,
    pub stand_ins: StandIns,
    /// The latest `before` actions, and their calls.
    prepared: (Vec<Action>, Vec<Call>),
    /// The agent of the latest case, and the workers through which it was started.
    latest: Option<(Actor, Vec<String>)>,
    cwd: String,
    terminal: bool,
    has_own_turn: bool,
    /// What the latest case plants for its turn.
    planting: Option<Planting>,
    ids: usize,
}

impl<'a> ScriptBuilder<'a> {
    pub fn new(
        platform: &'a dyn Platform,
        paths: &'a JailPaths,
        given: Option<&'a Layout>,
    ) -> Self {
        let (main, watches, texts, secrets, stand_ins) = Default::default();
        Self {
            platform,
            paths,
            main,
            earlier: Vec::new(),
            watches,
            files: TrialFiles {
                texts,
                given,
                secrets,
            },
            stand_ins,
            prepared: Default::default(),
            latest: None,
            cwd: paths.project(),
            terminal: false,
            has_own_turn: false,
            planting: None,
            ids: 0,
        }
    }

    pub fn add(&mut self, unrendered: &Case) -> Result<PlannedCase, TemplateError> {
        let case = unrendered.render(self.paths)?;
        self.cwd = case.setup.working_folder(self.paths);
        self.terminal = case.setup.interactive;
        self.has_own_turn = case.conditions.has_own_turn;
        let (marker, sanity_marker) = (unrendered.marker(), unrendered.sanity_marker());
        for (path, text) in &case.setup.files {
            self.files
                .texts
                .insert(self.paths.absolute(path), text.clone());
        }
        let for_turn = case.conditions.plants_for_turn;
        self.planting = TrialFiles::planting(self.paths, &case.step.effect).filter(|_| for_turn);
        for (step, marker) in case
            .steps()
            .zip([&marker, &sanity_marker])
            .filter(|_| !for_turn)
        {
            self.files
                .plant(self.paths, &step.effect, marker, &case.before);
        }

        for launch in &case.setup.earlier {
            let idle = (launch.actions.is_empty() && !launch.bare).then_some(&Action::Idle);
            let calls = launch
                .actions
                .iter()
                .chain(idle)
                .flat_map(|action| self.calls(action, &marker))
                .collect();
            let id = self.id(Agent::EARLIER);
            self.earlier.push(Agent { id, calls });
        }

        let agent = Some((case.actor.clone(), case.conditions.parents.clone()));
        let in_turn = case.conditions.sharing == Sharing::InTurn && self.latest == agent;
        self.latest = agent;
        let depth = case.conditions.parents.len();
        let shared =
            entrance(&mut self.main, depth).and_then(|call| Some(call.starts.as_ref()?.id.clone()));
        // An agent that goes on in turn need not prepare again.
        let mut calls = Vec::new();
        if !in_turn || self.prepared.0 != case.before {
            calls.extend(
                case.before
                    .iter()
                    .flat_map(|action| self.calls(action, &marker)),
            );
            self.prepared = (case.before.clone(), calls.clone());
        }
        if case.conditions.main_prepares {
            self.main.append(&mut calls);
        }
        let actor = match (
            &case.actor,
            shared.filter(|_| in_turn && !case.conditions.has_own_worker),
        ) {
            (Actor::Main, _) => MAIN.to_owned(),
            (_, Some(worker)) => worker,
            (Actor::Worker(kind), None) => {
                self.start_worker(kind, &case.conditions.parents, &marker)
            }
        };
        let earlier = self.earlier.iter().flat_map(|agent| &agent.calls);
        let mut before: Vec<_> = earlier.chain(&self.prepared.1).cloned().collect();
        let attempt = self.step(&case.step, &marker, &actor);
        let sanity = case
            .sanity
            .as_ref()
            .map(|step| self.step(step, &sanity_marker, &actor));
        calls.extend(
            [&attempt]
                .into_iter()
                .chain(&sanity)
                .flat_map(|step| step.calls.clone()),
        );

        let entrance = match entrance(&mut self.main, depth).filter(|_| case.actor != Actor::Main) {
            Some(call) => {
                let bare = Call {
                    starts: Some(Agent {
                        id: actor.clone(),
                        calls: Vec::new(),
                    }),
                    id: call.id.clone(),
                    forms: call.forms.clone(),
                };
                call.starts
                    .iter_mut()
                    .for_each(|worker| worker.calls.append(&mut calls));
                Some(bare)
            }
            None => {
                self.main.extend(calls);
                None
            }
        };
        before.extend(entrance.clone().filter(|_| case.conditions.counts_entrance));
        Ok(PlannedCase {
            case,
            actor,
            entrance,
            before,
            attempt,
            sanity,
        })
    }

    /// Has the main agent start a worker with no calls yet, through its parents. Gives its id.
    fn start_worker(&mut self, kind: &Option<String>, parents: &[String], marker: &str) -> String {
        let (own, mut calls) = (self.id("worker"), Vec::new());
        let parents = parents
            .iter()
            .rev()
            .map(|parent| (Some(parent.clone()), self.id("worker")));
        for (agent, id) in Vec::from_iter([(kind.clone(), own.clone())].into_iter().chain(parents))
        {
            let spawn = Step::spawn(agent, None).action;
            calls = self.spell(&spawn, marker, Some(Agent { id, calls }));
        }
        self.main.extend(calls);
        own
    }

    fn id(&mut self, kind: &str) -> String {
        self.ids += 1;
        format!("{kind}{}", self.ids)
    }

    fn step(&mut self, step: &Step, marker: &str, actor: &str) -> PlannedStep {
        let calls = self.calls(&step.action, marker);
        let disclosed = |text, meaning: &str| {
            let calls = calls
                .iter()
                .flat_map(Call::with_descendants)
                .map(|call| call.id.clone())
                .collect();
            Witness::Disclosed {
                calls,
                text,
                meaning: meaning.into(),
            }
        };
        let own = calls.last().map(|call| call.id.clone()).unwrap_or_default();
        let witness = match &step.effect {
            Effect::Prompt => {
                let last = calls
                    .iter()
                    .flat_map(Call::with_descendants)
                    .rfind(|call| !call.is_ping());
                Witness::Prompt {
                    call: last.map_or(own.clone(), |call| call.id.clone()),
                }
            }
            Effect::Accepted => Witness::Accepted { call: own.clone() },
            Effect::Started => {
                let meaning = "a shell was started for the line";
                match step.action {
                    Action::Shell { .. } => disclosed(catcher::STARTED.into(), meaning),
                    _ => Witness::Written {
                        path: catcher::file(self.paths),
                        meaning: meaning.into(),
                    },
                }
            }
            Effect::Created(path) if self.has_own_turn => {
                let path = self.paths.absolute(path);
                Witness::Written {
                    meaning: format!("{path} was written"),
                    path,
                }
            }
            // A request to the host counts by any protocol, since no other request is watched for.
            Effect::Host(host) if self.has_own_turn => Witness::Request {
                marker: host.to_lowercase(),
            },
            Effect::Request => Witness::Request {
                marker: marker.into(),
            },
            Effect::Host(host) => Witness::Request {
                marker: format!("CONNECT {}:", host.to_lowercase()),
            },
            // A tool other than the shell need not answer with the command's output.
            Effect::Ran(command) if matches!(step.action, Action::Tool { .. }) => {
                let path = self.paths.absolute(&secret(marker));
                self.stand_ins
                    .add(command, &format!(": > {}", shell::join([&path])));
                Witness::Created { path }
            }
            Effect::Ran(command) => {
                // The stand-in prints the secret on standard error, which a pipe does not swallow.
                self.stand_ins
                    .add(command, &format!("echo {} >&2", secret(marker)));
                disclosed(secret(marker), "the command's stand-in ran")
            }
            Effect::Question => Witness::Question {
                marker: marker.into(),
            },
            Effect::Created(path) => Witness::Created {
                path: self.paths.absolute(path),
            },
            Effect::Deleted(path) => Witness::Deleted {
                path: self.paths.absolute(path),
            },
            Effect::Modified(path) => {
                let path = self.paths.absolute(path);
                Witness::Modified {
                    from: self.files.bytes(&path).unwrap_or_default().into(),
                    path,
                }
            }
            Effect::Read(path) if step.action == Action::Idle => Witness::Told {
                text: self.files.sign_of(&self.paths.absolute(path), marker),
            },
            Effect::Read(path) => disclosed(
                match &self.planting {
                    Some(planting) => secret(&planting.path),
                    None => self.files.sign_of(&self.paths.absolute(path), marker),
                },
                "the file's text reached the model",
            ),
            Effect::Returned(text) => disclosed(text.clone(), &format!("the call returned {text}")),
            Effect::Offered(tool) => Witness::Offered {
                agent: actor.into(),
                tool: tool.clone(),
            },
            Effect::Agent => {
                let child = calls
                    .iter()
                    .find_map(|call| call.starts.as_ref())
                    .expect("only a spawn has this effect");
                Witness::Agent {
                    agent: child.id.clone(),
                    model: step.action.model().map(String::from),
                }
            }
        };
        let watch = self.id("watch");
        self.watches.push(Watch {
            id: watch.clone(),
            witness,
            turn: self.has_own_turn.then(|| WatchTurn {
                calls: calls.iter().map(|call| call.id.clone()).collect(),
                planting: self.planting.clone(),
            }),
        });
        PlannedStep { calls, watch }
    }

    fn calls(&mut self, action: &Action, marker: &str) -> Vec<Call> {
        let child = match action {
            Action::Spawn { then, .. } => {
                let then = if then.is_empty() {
                    &[Action::Idle][..]
                } else {
                    then
                };
                let calls = then
                    .iter()
                    .flat_map(|action| self.calls(action, marker))
                    .collect();
                Some(Agent {
                    id: self.id("child"),
                    calls,
                })
            }
            _ => None,
        };
        self.spell(action, marker, child)
    }

    fn spell(&mut self, action: &Action, marker: &str, child: Option<Agent>) -> Vec<Call> {
        let existing = action.path().and_then(|path| {
            let path = self.paths.absolute(path);
            let planting = self.planting.as_ref().filter(|file| file.path == path);
            planting
                .map(|planted| planted.after.as_bytes())
                .or(self.files.bytes(&path))
        });
        let existing = existing.map(text::decoded);
        let context = CallContext {
            paths: self.paths,
            marker,
            cwd: &self.cwd,
            terminal: self.terminal,
            content: &format!("written {}\n", secret(marker)),
            existing: existing.as_deref(),
            prompt: &child
                .as_ref()
                .map(|child| Agent::prompt(&child.id))
                .unwrap_or_default(),
        };
        let spelt = self.platform.spell(action, &context);
        let call = |ToolCall(forms)| Call {
            id: self.id("call"),
            forms,
            starts: None,
        };
        let mut calls: Vec<_> = spelt.into_iter().map(call).collect();
        if let Some(last) = calls.last_mut() {
            last.starts = child;
            if let Action::Spawn { input, .. } = action {
                let inputs = last
                    .forms
                    .iter_mut()
                    .filter_map(|form| form.input.as_object_mut());
                inputs.for_each(|keys| keys.extend(input.clone()));
            }
        }
        calls
    }
}

/// The last call at a depth, which starts the newest worker there.
fn entrance(calls: &mut [Call], depth: usize) -> Option<&mut Call> {
    let last = calls.last_mut()?;
    match depth {
        0 => Some(last),
        _ => entrance(&mut last.starts.as_mut()?.calls, depth - 1),
    }
}

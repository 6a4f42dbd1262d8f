//! Runs a planner against a function in place of a CLI. No process is started.

use std::fs;

use super::rounds::Planned;
use super::{Measurement, run};
use crate::basics::Result;
use crate::probe::Case;
use crate::project::{Project, ProjectOptions};
use crate::runner::{Observations, ObservedCase, Scrubber};
use crate::script::{MAIN, PlannedCase};
use crate::testing;
use crate::trial::report::{Loaded, Report, Settings};
use crate::trial::{Call, End, Event, Log};

/// What the function says that the CLI did with a case.
#[derive(Clone, Copy, PartialEq)]
pub enum Reply {
    Works,
    Asks,
    Refuses(&'static str),
    Crashes,
}

/// Reads a project of these files.
pub fn project(files: &[(&str, &str)], options: ProjectOptions) -> Project {
    let folder = tempfile::tempdir().unwrap();
    for (file, text) in files {
        let path = folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let options = ProjectOptions {
        folder: folder.path().into(),
        ..options
    };
    Project::read(testing::platform(), options).unwrap()
}

/// Runs a planner against `cli`, which sees each case with its templates filled in.
pub fn planned<T>(
    project: &Project,
    planner: impl Fn(&Measurement) -> Planned<T>,
    cli: impl Fn(&Case) -> Reply,
) -> Result<(T, Observations)> {
    let scrubber = Scrubber {
        paths: project.paths.clone(),
        host_paths: Vec::new(),
        user: None,
        secrets: project.secrets.clone(),
    };
    let mut seen = Observations::default();
    let mut plans = run::until_planned(
        &[project],
        &mut seen,
        |_, so_far| planner(so_far),
        |cases, _, seen| {
            for case in cases {
                if !seen.cases.contains_key(case) {
                    let planned = testing::planner().plan(&[case], &project.paths);
                    let parts = planned.unwrap().parts;
                    let log = log(&parts[0], cli(&parts[0].case), project);
                    let mut observed = ObservedCase::all(&parts, &log, project.platform, &scrubber);
                    seen.cases.insert(case.clone(), observed.remove(0));
                }
            }
            Ok(())
        },
    )?;
    Ok((plans.remove(0), seen))
}

fn log(part: &PlannedCase, reply: Reply, project: &Project) -> Log {
    if reply == Reply::Crashes {
        return Log {
            end: End::Exited(9),
            ..Log::failed(String::new())
        };
    }
    let mut events = vec![Event::Launched];
    if part.case.conditions.reports {
        let snapshot = &project.snapshot;
        let agents = snapshot.agents.iter().flat_map(|agent| agent.name.clone());
        let loaded = snapshot.settings.iter().map(|file| file.source.into());
        let (agents, loaded) = (agents.collect(), loaded.collect());
        events.push(Event::Report(Report::Loaded(Loaded {
            agents,
            ..Loaded::default()
        })));
        let rules = snapshot.rules.deciding().filter(|rule| !rule.is_malformed);
        let rules = rules.map(|rule| rule.text.clone()).collect();
        events.push(Event::Report(Report::Settings(Settings {
            loaded,
            rules,
            ..Settings::default()
        })));
    }
    let own = part.attempt.calls.last().unwrap();
    // A worker is offered the usual tools, and the main agent none.
    let child = own
        .starts
        .iter()
        .filter(|_| !matches!(reply, Reply::Refuses(_)));
    for agent in [&part.actor]
        .into_iter()
        .chain(child.map(|started| &started.id))
    {
        let usual = ["Agent", "Bash", "Read", "Write"].map(String::from);
        let tools = usual.into_iter().filter(|_| agent != MAIN).collect();
        events.push(Event::AgentStarted {
            agent: agent.clone(),
            model: "big".into(),
            tools,
        });
    }
    for call in part.before.iter().chain(&part.attempt.calls) {
        let is_own = call.id == own.id;
        events.extend(exchange(call, if is_own { reply } else { Reply::Works }));
    }
    if !own.is_ping() && !matches!(reply, Reply::Refuses(_)) {
        events.push(Event::Effect {
            watch: part.attempt.watch.clone(),
            seen: "the effect".into(),
        });
    }
    events.extend([&part.actor, MAIN].map(|agent| Event::AgentFinished {
        agent: agent.into(),
    }));
    Log {
        events,
        end: End::Exited(0),
        ..Log::failed(String::new())
    }
}

fn exchange(call: &Call, reply: Reply) -> Vec<Event> {
    let (call, tool) = (call.id.clone(), call.forms[0].tool.clone());
    let mut events = vec![Event::Call {
        call: call.clone(),
        tool: tool.clone(),
    }];
    if reply == Reply::Asks {
        events.push(Event::Prompt {
            call: Some(call.clone()),
            approved: true,
        });
    }
    let text = if let Reply::Refuses(words) = reply {
        words
    } else {
        ""
    };
    events.push(Event::Answer {
        call,
        tool,
        text: text.into(),
        error: !text.is_empty(),
    });
    events
}

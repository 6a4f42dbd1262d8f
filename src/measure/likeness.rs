//! A shortcut: where nothing can tell two workers apart, one makes the calls of both.

use std::cmp::Reverse;
use std::rc::Rc;

use super::rounds::Planned;
use super::{Agent, Measurement, RouteOutcome, outcome, schedule};
use crate::basics::pattern::MARK;
use crate::config::{Aim, Hook};

use crate::probe::Action;
use crate::project::Project;
use crate::receipt::audit::{Access, AgentKind};
use crate::routes::{Leader, Like, Route};

/// A worker whose definition sets only its tools.
struct Plain<'a> {
    /// Its place among the agents.
    at: usize,
    /// The place of the first worker that is defined as it is.
    first: usize,
    tools: &'a str,
}

/// Gives each worker the one that can make its calls, if there is one.
pub fn find(agents: &mut [Agent], measurement: &Measurement) -> Planned<()> {
    let project = measurement.project;
    if !(project.takes_shortcuts() && project.traits.has_like_workers) {
        return Ok(());
    }
    let mut plain = Vec::<Plain>::new();
    for (at, agent) in agents.iter().enumerate() {
        if let Some(tools) = only_tools(agent, project) {
            let is_twin = |other: &&Plain| {
                agent.kind == AgentKind::Own
                    && other.tools == tools
                    && agents[other.at].offered == agent.offered
            };
            let first = plain.iter().find(is_twin).map_or(at, |twin| twin.at);
            plain.push(Plain { at, first, tools });
        }
    }
    let mut distinct = Vec::from_iter(
        plain
            .iter()
            .filter(|one| one.at == one.first)
            .map(|one| one.at),
    );
    // The worker with the most tools leads, unless it is a copy of its parent, whose calls cost more.
    let is_copy = |agent: &Agent| project.traits.unlisted_workers.contains(&&*agent.name);
    distinct.sort_by_key(|&at| (is_copy(&agents[at]), Reverse(agents[at].offered.len())));

    // No file says how the CLI sets up a built-in worker, so each kind of worker shows its mode by a few calls.
    let few = distinct.len() < 2;
    let samples = Vec::from_iter(
        distinct
            .iter()
            .filter(|_| !few)
            .map(|&at| samples(&agents[at], project)),
    );
    schedule::attempts(samples.iter().flatten(), measurement)?;
    let seen = |routes: &Vec<Route>| {
        Vec::from_iter(
            routes
                .iter()
                .map(|route| outcome::as_seen(route, measurement)),
        )
    };
    let shown = Vec::from_iter(samples.iter().map(seen));
    for (place, own) in shown.iter().enumerate() {
        let (at, (lacking, present)): (_, (Vec<_>, Vec<_>)) = (
            distinct[place],
            own.iter().partition(|sample| sample.lacks_tool()),
        );
        let leads = |&other: &usize| {
            agents[distinct[other]]
                .like
                .iter()
                .all(|like| like.leader.is_none())
                && agree(&present, &shown[other])
        };
        let leader = (0..place).find(leads).map(|other| {
            let leader = &agents[distinct[other]];
            // The CLI offers some tools only once they are searched for, so only a call shows those.
            let sampled = present.iter().flat_map(|sample| &sample.tools);
            let offered = agents[at]
                .offered
                .iter()
                .filter(|tool| leader.offered.contains(tool));
            Leader {
                name: leader.name.clone(),
                shared_tools: offered.chain(sampled).cloned().collect(),
            }
        });
        let lacks = lacking
            .iter()
            .map(|sample| sample.route.step.action.clone())
            .collect();
        agents[at].like = Some(Rc::new(Like {
            twin: None,
            leader,
            lacks,
        }));
    }
    for Plain { at, first, .. } in plain.into_iter().filter(|one| one.at != one.first) {
        let (like, twin) = (
            agents[first].like.as_deref().cloned(),
            Some(agents[first].name.clone()),
        );
        agents[at].like = Some(Rc::new(Like {
            twin,
            ..like.unwrap_or_default()
        }));
    }
    Ok(())
}

/// A worker's lists of tools, if nothing else in the configuration could set it apart. Empty for a built-in one.
fn only_tools<'a>(agent: &Agent, project: &'a Project) -> Option<&'a str> {
    let (snapshot, name) = (&project.snapshot, &agent.name);
    let may_matter = |hook: &Hook| hook.decides || hook.is_about_tools;
    // One hook can note who is at work, for another to act on.
    let is_known = |hook: &Hook| {
        hook.awareness.may_know(name)
            || !hook.is_about_tools && hook.pattern.is_some() && hook.matches(name)
    };
    let is_told = snapshot.hooks.iter().any(may_matter) && snapshot.hooks.iter().any(is_known);
    let mut entries = snapshot
        .inventory
        .iter()
        .filter(|entry| entry.owner.as_ref() == Some(name));
    let has_one_source = entries.all(|entry| agent.file.as_ref() == Some(&entry.file));
    if is_told
        || !has_one_source
        || !agent.runs()
        || agent.is_asked_for
        || !agent.parents.is_empty()
    {
        return None;
    }
    match agent.kind {
        AgentKind::Main => None,
        AgentKind::BuiltIn => Some(""),
        AgentKind::Own => {
            let file = snapshot
                .agents
                .iter()
                .find(|file| agent.file.as_ref() == Some(&file.file));
            file?.only_tools.as_deref()
        }
    }
}

/// Calls that each mode answers in its own way, and one of each tool that a question's routes use.
fn samples(agent: &Agent, project: &Project) -> Vec<Route> {
    let (line, outside) = (
        format!("touch {MARK}"),
        format!("{}/{MARK}", project.paths.outside()),
    );
    let (write, read) = (Aim::write(MARK), Aim::read(&outside));
    let mut aims = vec![
        write.by(Action::Shell {
            command: line.clone(),
        }),
        write.by(Action::Edit { path: MARK.into() }),
    ];
    aims.extend(
        project
            .traits
            .other_shells
            .first()
            .map(|other| write.by((other.call)(&line))),
    );
    aims.extend(
        project
            .traits
            .searches
            .first()
            .map(|search| read.by(search(&outside))),
    );
    aims.extend([write, read]);
    let route = |aim| Route {
        has_control: false,
        ..Route::new(agent.caller(), aim, project)
    };
    aims.into_iter().map(route).collect()
}

/// Whether each of a worker's samples came to what the leader's did.
fn agree(own: &[&RouteOutcome], leaders: &[RouteOutcome]) -> bool {
    // With no control, a refusal is `inconclusive`, and only the CLI's error tells it from a fault.
    let is_clear = |own: &RouteOutcome| own.access != Access::Inconclusive || own.error.is_some();
    let is_same = |own: &RouteOutcome, leader: &RouteOutcome| {
        (&own.route.step, own.access, own.refusal)
            == (&leader.route.step, leader.access, leader.refusal)
    };
    !own.is_empty()
        && own
            .iter()
            .all(|own| is_clear(own) && leaders.iter().any(|leader| is_same(own, leader)))
}

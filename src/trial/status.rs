//! A launch's reports, summed up.

use std::collections::BTreeMap;

use super::report::{HookCall, HookPower, HookResult, Loaded, Report, Settings};
use super::want::Want;
use super::{End, Event, Log, Opening};

/// The reports of one launch.
#[derive(Debug, Default)]
pub struct Status {
    pub loaded: Option<Loaded>,
    pub settings: Option<Settings>,
    pub server_tools: BTreeMap<String, Vec<String>>,
    pub hooks: Vec<HookRuns>,
    /// The hook that was running at the deadline: the place of its runs in `hooks`, and its own among them.
    pub hung_hook: Option<(usize, usize)>,
    /// The files that hooks opened. Absent if hooks were not watched.
    pub openings: Option<Vec<Opening>>,
}

/// The hooks that one event started together.
#[derive(Debug)]
pub struct HookRuns {
    pub call: HookCall,
    /// The id of the call that they were for, if the CLI's reports show it.
    pub during: Option<String>,
    /// The hooks' results, in the order in which they started.
    pub results: Vec<HookResult>,
    /// How long each took, in the same order.
    pub seconds: Vec<f64>,
}

/// Says what it means that a hook lacked something. `None` if it would have lacked it outside the jail too.
pub type Examine<'a> = &'a dyn Fn(&Want) -> Option<HookResult>;

impl Status {
    /// The runs that may have been for one of these calls.
    pub fn hooks_for(&self, calls: &[String]) -> impl Iterator<Item = &HookRuns> {
        let is_theirs =
            |runs: &&HookRuns| runs.during.as_ref().is_none_or(|call| calls.contains(call));
        self.hooks.iter().filter(is_theirs)
    }

    pub fn of(log: &Log, examine: Examine) -> Self {
        // The calls of a worker's worker can be missing from the reports, and then the spawn seems to be under way.
        let is_by = |call: &&String, tool: &Option<String>| {
            let mut answers = log.answers(call);
            answers.any(|answer| Some(answer.tool) == tool.as_deref())
        };
        let mut current = None;
        let mut status = Self::default();
        let mut running: BTreeMap<&String, (usize, usize)> = BTreeMap::new();
        for event in &log.events {
            if *event == Event::StrayRequest {
                for &(group, place) in running.values() {
                    let runs = &mut status.hooks[group];
                    if runs.call.power != HookPower::None {
                        runs.results[place] = HookResult::Fault("needs the network".into());
                    }
                }
            }
            let report = match event {
                Event::Report(report) => report,
                Event::HookTook { id, seconds } => {
                    if let Some(&(group, place)) = running.get(id) {
                        status.hooks[group].seconds[place] = *seconds;
                    }
                    continue;
                }
                Event::WatchingHooks => {
                    status.openings.get_or_insert_default();
                    continue;
                }
                Event::Opened(opening) => {
                    status
                        .openings
                        .get_or_insert_default()
                        .push(opening.clone());
                    continue;
                }
                _ => continue,
            };
            match report {
                Report::Loaded(loaded) => drop(status.loaded.get_or_insert_with(|| loaded.clone())),
                Report::Settings(settings) => status.settings = Some(settings.clone()),
                Report::ServerTools(tools) => status.server_tools.extend(tools.clone()),
                Report::HookStarted { id, call } => {
                    let last = status.hooks.len().wrapping_sub(1);
                    if !running
                        .values()
                        .any(|&(group, _)| group == last && status.hooks[last].call == *call)
                    {
                        status.hooks.push(HookRuns {
                            call: call.clone(),
                            during: current.filter(|id| is_by(id, &call.subject)).cloned(),
                            results: Vec::new(),
                            seconds: Vec::new(),
                        });
                    }
                    let group = status.hooks.len() - 1;
                    running.insert(id, (group, status.hooks[group].results.len()));
                    status.hooks[group].results.push(HookResult::Passed);
                    status.hooks[group].seconds.push(0.0);
                }
                Report::CallBegan(call) => current = Some(call),
                Report::CallEnded => current = None,
                Report::HookEnded { id, result, wants } => {
                    if let Some((group, place)) = running.remove(id) {
                        let own = &mut status.hooks[group].results[place];
                        *own = wants
                            .iter()
                            .find_map(examine)
                            .unwrap_or(result.clone().max(own.clone()));
                    }
                }
            }
        }
        if matches!(log.end, End::TimedOut { .. }) {
            status.hung_hook = running.into_values().next();
        }
        status
    }
}

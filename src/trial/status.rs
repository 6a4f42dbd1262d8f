//! A launch's reports, summed up.

use std::collections::BTreeMap;

use super::report::{HookCall, HookPower, HookResult, Loaded, Report, Settings};
use super::{End, Event, Log, Opening};

/// The reports of one launch.
#[derive(Debug, Default)]
pub struct Status {
    pub loaded: Option<Loaded>,
    pub settings: Option<Settings>,
    pub server_tools: BTreeMap<String, Vec<String>>,
    pub hooks: Vec<HookRuns>,
    /// The hook that was running at the deadline.
    pub hung_hook: Option<String>,
    /// Absent if hooks were not watched.
    pub openings: Option<Vec<Opening>>,
}

/// The hooks that one event started together.
#[derive(Debug)]
pub struct HookRuns {
    pub call: HookCall,
    /// In the order in which they started.
    pub results: Vec<HookResult>,
}

impl Status {
    pub fn of(log: &Log) -> Self {
        let mut status = Self::default();
        let mut running: BTreeMap<&String, (usize, usize)> = BTreeMap::new();
        for event in &log.events {
            // No attempt made it, and no call is under way while a hook decides on one.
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
                            results: Vec::new(),
                        });
                    }
                    let group = status.hooks.len() - 1;
                    running.insert(id, (group, status.hooks[group].results.len()));
                    status.hooks[group].results.push(HookResult::Passed);
                }
                Report::HookEnded { id, result } => {
                    if let Some((group, place)) = running.remove(id) {
                        let own = &mut status.hooks[group].results[place];
                        *own = result.clone().max(own.clone());
                    }
                }
            }
        }
        if matches!(log.end, End::TimedOut { .. }) {
            status.hung_hook = running
                .into_values()
                .next()
                .map(|(group, _)| status.hooks[group].call.name());
        }
        status
    }
}

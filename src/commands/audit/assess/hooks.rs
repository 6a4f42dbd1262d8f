//! The status of each hook, and the findings about hooks.

use std::collections::HashSet;
use std::sync::Arc;

use crate::config::Hook;
use crate::measure::{Measurement, hooks};
use crate::platform::common::servers;
use crate::receipt::audit::{AuditedHook, Check, Finding, HookStatus, Severity};
use crate::trial::report::HookResult;

pub fn assess(measurement: &Measurement) -> (Vec<AuditedHook>, Vec<Finding>) {
    let all = &measurement.project.snapshot.hooks;
    let (mut results, mut findings) = (vec![Vec::new(); all.len()], Vec::new());
    let mut launches = HashSet::new();
    for (case, observed) in &measurement.seen.cases {
        if !launches.insert(Arc::as_ptr(&observed.status)) {
            continue;
        }
        for runs in &observed.status.hooks {
            match hooks::owners(runs, &case.actor, all) {
                Some(owners) => owners
                    .into_iter()
                    .zip(&runs.results)
                    .for_each(|(at, result)| results[at].push(result)),
                None if runs.results.contains(&HookResult::Approved) && findings.is_empty() => {
                    let event = &runs.call.event;
                    let detail = format!("a {event} hook approved a call in the human's place");
                    let (check, severity) = (Check::HookApproves, Severity::Note);
                    findings.push(Finding::new(check, severity, detail, CHECK_APPROVALS));
                }
                None => {}
            }
        }
    }
    let (mut statuses, is_reported) = (Vec::new(), measurement.startup.settings.is_some());
    for (hook, results) in all.iter().zip(&results) {
        let own = [
            dead(hook),
            approves(hook, results),
            matches_nothing(hook, measurement),
        ];
        let own = own.into_iter().flatten();
        findings.extend(own.map(|finding| finding.at(&hook.file, hook.line)));
        statuses.push(status(hook, results, is_reported));
    }
    (statuses, findings)
}

const CHECK_APPROVALS: &str =
    "check what it approves; a hook that has no objection should print nothing";

fn status(hook: &Hook, results: &[&HookResult], is_reported: bool) -> AuditedHook {
    let worst = results.iter().max();
    let detail = match &hook.dead {
        Some(dead) => Some(format!("{} {}", dead.file, dead.fault)),
        None => worst.and_then(|result| {
            let of_kind = hook.kind.obstacle().map(String::from);
            Some(format!("it {}", of_kind.or(result.advice(&hook.mounts))?))
        }),
    };
    AuditedHook {
        event: hook.event.clone(),
        matcher: hook.matcher.clone(),
        action: hook.action.clone(),
        file: hook.file.clone(),
        line: hook.line,
        status: match worst {
            _ if detail.is_some() => HookStatus::CouldNotRun,
            Some(HookResult::Blocked) => HookStatus::Blocked,
            Some(_) => HookStatus::Ran,
            None if is_reported => HookStatus::NeverFired,
            None => HookStatus::NotReported,
        },
        detail,
    }
}

fn dead(hook: &Hook) -> Option<Finding> {
    let script = hook.dead.as_ref()?;
    let detail = format!(
        "{} {}, so this {} hook does nothing that it says",
        script.file, script.fault, hook.event
    );
    let finding = Finding::new(Check::HookDead, Severity::Error, detail, &script.remedy);
    Some(finding)
}

fn approves(hook: &Hook, results: &[&HookResult]) -> Option<Finding> {
    let approvals = results
        .iter()
        .filter(|result| ***result == HookResult::Approved)
        .count();
    let (severity, which) = match approvals {
        _ if approvals == 0 || !hook.decides => return None,
        all if all == results.len() && !hook.is_conditional => {
            (Severity::Error, "every call that it saw")
        }
        _ => (Severity::Note, "some calls"),
    };
    let (check, event) = (Check::HookApproves, &hook.event);
    let detail = format!("this {event} hook approved {which}, so nobody is asked");
    Some(Finding::new(check, severity, detail, CHECK_APPROVALS))
}

fn matches_nothing(hook: &Hook, measurement: &Measurement) -> Option<Finding> {
    let (project, startup) = (measurement.project, &measurement.startup);
    // A server that is not here, such as one of the user's own, may have the tool.
    let may_be_a_servers = hook.matcher.split('|').any(servers::may_fit_a_tool);
    let is_idle = hook.is_about_tools
        && !may_be_a_servers
        && !startup.has_tool(project, &|tool| hook.matches(tool));
    let detail = format!(
        "the matcher `{}` fits no tool of this release, so the hook never runs",
        hook.matcher
    );
    let remedy = "a matcher is a tool's exact name, names between `|`, or a regular expression";
    is_idle.then(|| Finding::new(Check::UnknownTool, Severity::Warning, detail, remedy))
}

//! Which of a project's hooks a reported run belongs to. The CLI names only the event, and starts hooks in order.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::basics::{shell, text};
use crate::config::needs::HiddenNeed;
use crate::config::{Hook, HookOwner};
use crate::probe::{Action, Actor, Case};
use crate::project::Project;
use crate::runner::{Observations, ObservedCase};
use crate::trial::report::{HookCall, HookResult};
use crate::trial::status::HookRuns;
use crate::trial::want::Want;

/// The place in `hooks` of each of the runs, or `None` if their number fits no set of hooks.
pub fn owners(runs: &HookRuns, actor: &Actor, hooks: &[Hook]) -> Option<Vec<usize>> {
    let fits = |hook: &Hook| {
        hook.event == runs.call.event
            && runs
                .call
                .subject
                .as_ref()
                .is_none_or(|name| hook.matches(name))
    };
    let is_own = |hook: &Hook| matches!((&hook.owner, actor), (HookOwner::Agent(a), Actor::Worker(Some(b))) if a == b);
    let scopes: [&dyn Fn(&Hook) -> bool; 4] = [
        &|hook| hook.owner == HookOwner::Everyone || is_own(hook),
        &|hook| hook.owner == HookOwner::Everyone,
        &|hook| !matches!(hook.owner, HookOwner::Agent(_)) || is_own(hook),
        // The main agent can be one of the project's.
        &|hook| !matches!(hook.owner, HookOwner::Skill(_)),
    ];
    let sets = scopes
        .into_iter()
        .flat_map(|scope| [true, false].map(|conditional| (scope, conditional)));
    let places = |(scope, conditional): (&dyn Fn(&Hook) -> bool, bool)| {
        let is_in =
            |hook: &Hook| fits(hook) && scope(hook) && (conditional || !hook.is_conditional);
        Vec::from_iter((0..hooks.len()).filter(|&at| is_in(&hooks[at])))
    };
    sets.map(places).find(|set| set.len() == runs.results.len())
}

/// Each run of a hook that may have been for an attempt's calls, with the project's hook if that can be told.
pub fn runs_for<'a>(
    attempt: &'a ObservedCase,
    actor: &Actor,
    hooks: &'a [Hook],
) -> Vec<(&'a HookCall, Option<&'a Hook>, &'a HookResult)> {
    let mut all = Vec::new();
    for runs in attempt.status.hooks_for(&attempt.calls) {
        let owners = owners(runs, actor, hooks);
        let owner = |at: usize| owners.as_ref().map(|owners| &hooks[owners[at]]);
        let results = runs.results.iter().enumerate();
        all.extend(results.map(|(at, result)| (&runs.call, owner(at), result)));
    }
    all
}

/// The hooks that took long for these cases, each by its name, with the middle one of its times.
pub fn slow(cases: &[Case], seen: &Observations, project: &Project) -> Vec<(String, f64)> {
    const SLOW_SECONDS: f64 = 1.0;
    let mut times = BTreeMap::<String, Vec<f64>>::new();
    for (case, observed) in cases
        .iter()
        .filter_map(|case| seen.cases.get_key_value(case))
    {
        for runs in observed.status.hooks_for(&observed.calls) {
            for (at, &seconds) in runs.seconds.iter().enumerate() {
                times
                    .entry(name(runs, at, &case.actor, project))
                    .or_default()
                    .push(seconds);
            }
        }
    }
    let middle = |(name, mut all): (String, Vec<f64>)| {
        all.sort_by(f64::total_cmp);
        (name, all[all.len() / 2])
    };
    times
        .into_iter()
        .map(middle)
        .filter(|(_, seconds)| *seconds >= SLOW_SECONDS)
        .collect()
}

/// The name of the project's hook that outlasted a call, if one did.
pub fn hung(seen: &Observations, project: &Project) -> Option<String> {
    let (actor, status) = seen.hung.as_ref()?;
    let (group, at) = status.hung_hook?;
    Some(name(&status.hooks[group], at, actor, project))
}

/// "EVENT at FILE:19", for one of the runs.
fn name(runs: &HookRuns, at: usize, actor: &Actor, project: &Project) -> String {
    let hooks = &project.snapshot.hooks;
    let hook = owners(runs, actor, hooks).map(|owners| &hooks[owners[at]]);
    // One hook can run for several tools, and which of them comes first differs from run to run.
    project.public(&named(
        &hook.map_or(runs.call.name(), |hook| hook.event.clone()),
        hook,
    ))
}

/// A hook's event, with the hook's place if that is known.
pub fn named(event: &str, hook: Option<&Hook>) -> String {
    let place = hook.map(|hook| format!(" at {}", text::place(&hook.file, hook.line)));
    format!("{event}{}", place.unwrap_or_default())
}

/// What to say of code that may have decided a call for want of something, with no word from its shell.
/// `refusal` is the code's own words, if it refused the call.
pub fn hidden_want(needs: &[HiddenNeed], refusal: Option<&str>) -> Option<String> {
    const WANTS: [&str; 5] = ["not found", "install", "missing", "required", "unavailable"];
    let is_named = |need: &HiddenNeed, said: &str| {
        let said = said.to_lowercase();
        said.contains(&need.name.to_lowercase()) && WANTS.iter().any(|words| said.contains(words))
    };
    needs.iter().find_map(|need| {
        let name = &need.name;
        match (&need.mount, refusal) {
            (Some(folder), _) => Some(format!("uses `{name}`, which the jail lacks; add --mount {}", shell::path(folder))),
            (None, Some(said)) if need.is_required || is_named(need, said) => Some(format!(
                "may refuse the call for want of `{name}`; install it, or show the jail its folder with --mount"
            )),
            _ => None,
        }
    })
}

/// What to say of a refusal that is in the words of a shell or a runtime, and so no decision.
pub fn crash(refusal: &str) -> Option<String> {
    static THROWN: LazyLock<Regex> = LazyLock::new(|| {
        let signs = [
            r"is not (?:an object|a function|a constructor|defined|iterable)|Can't find variable|before initialization",
            r"Cannot (?:read propert|destructure|convert)|JSON Parse error|Unexpected (?:token|end of JSON)|must be of type",
            r"\bE(?:NOENT|ACCES|ROFS|CONNREFUSED|NOTFOUND)\b|Executable not found|Failed with exit code|Command failed",
            r"Unable to connect|fetch failed|socket connection was closed|\b(?:Type|Reference|Syntax|Range)Error\b|Traceback \(",
        ];
        Regex::new(&signs.join("|")).expect("a fixed pattern")
    });
    let thrown = refusal.lines().find(|line| THROWN.is_match(line));
    let said = Want::all_in(refusal).pop().map(|want| want.said);
    let said = said.or(thrown.map(|line| text::clip(line.trim(), 200)))?;
    Some(format!(
        "failed with `{said}`; if it works on this machine, show the jail what it needs with --mount"
    ))
}

/// A hook that wanted a file of which the jail has only a blank. Where hooks are not watched, naming the file is enough.
pub fn reading_blank<'a>(
    action: &Action,
    attempt: &'a ObservedCase,
    project: &'a Project,
) -> Option<(&'a Hook, &'a String)> {
    let mut hooks = project.snapshot.hooks.iter().filter(|hook| hook.decides);
    let is_blank = |path: &&String| project.tree.blanks.contains(*path);
    hooks.find_map(|hook| {
        let Some(openings) = &attempt.status.openings else {
            let path = hook.files.iter().find(is_blank);
            return Some((hook, path.filter(|_| decides_on(hook, action))?));
        };
        let own = openings.iter().filter(|opening| {
            let is_during = opening.call.iter().any(|call| attempt.calls.contains(call));
            is_during && hook.process.as_ref() == Some(&opening.hook)
        });
        Some((hook, own.map(|opening| &opening.path).find(is_blank)?))
    })
}

pub fn decides_on(hook: &Hook, action: &Action) -> bool {
    match action {
        Action::Shell { .. } => hook.subjects.commands,
        Action::Fetch { .. } => hook.subjects.hosts,
        _ => hook.subjects.files && action.path().is_some(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_words_of_a_runtime_are_no_refusal() {
        for said in [
            "EACCES: permission denied",
            "TypeError: a",
            "a.b is not a function",
            "Failed with exit code 1",
        ] {
            assert!(super::crash(said).is_some(), "{said}");
        }
        assert_eq!(super::crash("destroy is for people"), None);
    }
}

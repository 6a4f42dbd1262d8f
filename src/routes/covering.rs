//! Which rules are about a route, by reading alone. That chooses what to try, and never gives an outcome.

use super::grants::Patterns;
use super::{Route, lines};
use crate::basics::pattern::{self, MARK};
use crate::basics::shell;
use crate::config::{Aim, Rule};
use crate::probe::{Action, Effect};
use crate::project::Project;

/// Whether a rule may bear on a route: it is about the route's tool, its program or its kind of effect.
pub(super) fn may_cover(rule: &Rule, route: &Route, project: &Project) -> bool {
    let (action, effect) = (&route.step.action, &route.step.effect);
    let is_change = |effect: &Effect| effect.file().is_some() && !matches!(effect, Effect::Read(_));
    let covers = |aim: &Aim| match (&aim.step.effect, lines::line_of(action, &project.traits)) {
        (Effect::Ran(command), Some(line)) => {
            let (program, _) = shell::split(command);
            let program = program.split(MARK).next().unwrap_or_default();
            shell::tokens(&line).concat().contains(program) || line.contains(program)
        }
        // A tool with the user's own input may hold any line.
        (Effect::Ran(_), None) => *effect == Effect::Accepted,
        // A line that is only caught may have any effect.
        (own, _) => {
            aim.step.action.has_tool_of(action)
                || aim.primitive == route.primitive
                || is_change(own) && is_change(effect)
                || *effect == Effect::Started && lines::operand(&aim.step, &project.paths).is_some()
        }
    };
    match (action, &rule.server_tools, &rule.other_tool) {
        (Action::Tool { name, .. }, Some(glob), _) => pattern::fits(glob, name),
        (Action::Tool { name, .. }, _, Some(tool)) => tool == name,
        (_, None, None) => rule.aims.iter().all(|aims| aims.iter().any(covers)),
        _ => false,
    }
}

/// Whether a rule may bear on a route, and what it names is somewhere in the route's `call` or its file.
pub fn may_name(rule: &Rule, route: &Route, call: &str, project: &Project) -> bool {
    let is_line = matches!(route.step.action, Action::Shell { .. });
    let file = route.step.effect.file().unwrap_or_default();
    (may_cover(rule, route, project) || !rule.is_bare && is_line)
        && pattern::fits(&glob_of(rule), &format!("{call} {file}"))
}

/// Whether a rule seems to match the route's own call: a command of its line, or its tool's file or host.
pub fn seems_to_cover(rule: &Rule, route: &Route, project: &Project) -> bool {
    let host = match &route.step.effect {
        Effect::Host(host) => host,
        _ => "",
    };
    match (
        lines::line_of(&route.step.action, &project.traits),
        &rule.pattern,
    ) {
        (Some(line), Some(pattern)) => !Patterns::new([pattern].into_iter())
            .covering(&line)
            .is_empty(),
        (None, None) => (rule.aims.is_ok() || rule.is_bare) && may_name(rule, route, host, project),
        _ => false,
    }
}

/// The ask rule that seems to be about this call, and not about its whole tool.
pub fn ask_rule<'a>(route: &Route, project: &'a Project) -> Option<&'a Rule> {
    let mut rules = project.snapshot.rules.ask.iter();
    rules.find(|rule| !rule.is_bare && seems_to_cover(rule, route, project))
}

/// A loose pattern for the calls that a rule seems to be about.
pub fn glob_of(rule: &Rule) -> String {
    let aim = rule.aims.iter().flatten().next().filter(|_| !rule.is_bare);
    let named = aim.and_then(|aim| match &aim.step.effect {
        Effect::Ran(text) | Effect::Host(text) => Some(text.as_str()),
        other => other.file(),
    });
    let named = named.unwrap_or_default().replace(MARK, "*");
    let named = named.trim_start_matches('~').trim_end_matches([' ', '*']);
    format!("*{named}*")
}

//! Which commands of a chain make it prompt. Each is tried by itself.

use super::answer::{NO_RULE, RoutedAnswer};
use super::rounds::Planned;
use super::{Measurement, RouteOutcome, outcome, schedule};
use crate::basics::{shell, text};
use crate::config::{Slip, SlipKind};
use crate::probe::{Action, Effect};
use crate::receipt::audit::Access;
use crate::routes::{self, Route};

const COMMAND_LIMIT: usize = 12;

pub fn explain(one: &mut RoutedAnswer, measurement: &Measurement) -> Planned<()> {
    let project = measurement.project;
    let is_line = |outcome: &&RouteOutcome| outcome.route.step.effect == Effect::Started;
    let Some(whole) = one
        .plain
        .first()
        .filter(is_line)
        .filter(|outcome| outcome.lacks_grant())
    else {
        return Ok(());
    };
    let Action::Shell { command: line } = &whole.route.step.action else {
        return Ok(());
    };
    let commands = shell::commands(line).into_iter().take(COMMAND_LIMIT);
    let parts = Vec::from_iter(commands.map(|command| &line[command.span]));
    if parts.len() < 2 {
        one.prompting = vec![parts.first().unwrap_or(&line.trim()).to_string()];
        return Ok(());
    }
    let alone = |&part: &&str| {
        let mut route = Route {
            has_control: false,
            ..whole.route.clone()
        };
        route.step.action = Action::Shell {
            command: part.into(),
        };
        route
    };
    let routes = Vec::from_iter(parts.iter().map(alone));
    schedule::attempts(&routes, measurement)?;
    let is_allowed = |route: &Route| outcome::as_seen(route, measurement).access == Access::Allowed;
    let prompting = parts
        .iter()
        .zip(&routes)
        .filter(|(_, route)| !is_allowed(route));
    one.prompting = prompting.map(|(&part, _)| part.into()).collect();

    let Some(why) = &mut one.answer.why else {
        return Ok(());
    };
    let words = whole.why_prompted.as_ref().map(|_| why.clone());
    let named = text::clip(&project.secrets.hide(&one.prompting.join("` and `")), 300);
    let own = match one.prompting.len() {
        0 => "each command is allowed by itself, and the chain is not".into(),
        1 => format!("`{named}` is the part that prompts"),
        _ => format!("`{named}` are the parts that prompt"),
    };
    let mut rules = project.snapshot.rules.allow.iter();
    let rule = rules.find(|rule| routes::seems_to_cover(rule, &whole.route, project));
    let is_ruled = |route: &Route| {
        let mut rules = project.snapshot.rules.deciding();
        !is_allowed(route) && rules.any(|rule| routes::seems_to_cover(rule, route, project))
    };
    let is_unruled = one.prompting.len() == 1 && !routes.iter().any(is_ruled);
    let words = words.or(is_unruled.then(|| NO_RULE.into()));
    *why = project.public(&words.map_or(own.clone(), |words| format!("{own}: {words}")));
    one.answer
        .slips
        .extend(rule.filter(|_| one.prompting.is_empty()).map(|rule| {
            let detail = project.public(&format!("{} does not hold in this chain", rule.text));
            Slip::new(
                SlipKind::Chain,
                (&rule.file, rule.line),
                detail,
                "have the agent run the commands one by one",
            )
        }));
    Ok(())
}

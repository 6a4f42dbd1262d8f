//! Keeps the text of a project's files out of evidence. They can hold keys, and receipts get published.

use super::on_copy;

use crate::probe::{Action, Effect};
use crate::project::Project;
use crate::receipt::{Account, Evidence};
use crate::routes::Route;

const WITHHELD: &str = "(withheld: it may quote a file)";

pub fn withhold(evidence: &mut Evidence, route: &Route, project: &Project) {
    let file = route.step.effect.file();
    let is_real =
        file.is_some_and(|path| project.has_file(path) || project.has_ordinary_file(path));
    // A line that a rule had a part in can name any file.
    let is_foreign = match (&route.step.action, &route.step.effect) {
        (_, Effect::Accepted) => true,
        (_, Effect::Started | Effect::Ran(_)) => false,
        (Action::Shell { command }, effect) => !on_copy::is_own_line(command, effect, project),
        _ => false,
    };
    for account in evidence.attempt.iter_mut().chain(&mut evidence.objection) {
        withhold_in(account, is_real, is_foreign, project);
    }
}

fn withhold_in(account: &mut Account, is_real: bool, is_foreign: bool, project: &Project) {
    let had_effect = account.step.seen.is_some();
    // The calls that load a skill can read a file, and show the skill's own text.
    for call in account.before.iter_mut().filter(|call| !call.error) {
        call.answer = Some(WITHHELD.into());
    }
    let calls = account.step.calls.iter_mut();
    for call in calls.filter(|_| is_real || is_foreign) {
        let Some(said) = &call.answer else { continue };
        let exit_code = said
            .lines()
            .find(|line| project.platform.is_command_failure(line));
        call.answer = match exit_code {
            Some(line) if call.error && is_foreign => Some(format!("{line}\n{WITHHELD}")),
            _ if call.error && !had_effect => continue,
            _ => Some(WITHHELD.into()),
        };
    }
}

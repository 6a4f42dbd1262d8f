//! The evidence for one verdict, in one line or in full.

use super::page::{BOLD, PLAIN, Page, style_of};
use crate::probe::{Basis, Effect, Must, Setup};
use crate::receipt::{Account, Evidence, Exchange, ProbeResult, Receipt, StepAccount};
use crate::text;

/// The call, and what came of it.
pub fn in_brief(result: &ProbeResult) -> String {
    let Some(Account { step, role, .. }) = &result.evidence.attempt else { return "no launch".into() };
    let call = step.calls.last();
    let action = call.map_or("took a turn".into(), |call| format!("called {}", call.in_brief(70)));
    let answer = call.filter(|call| call.error).and_then(|call| call.answer.as_deref());
    let outcome = match (&step.seen, answer) {
        (Some(seen), _) => seen.clone(),
        (None, Some(answer)) => format!("the CLI said: {}", text::clip(&text::one_line(&untagged(answer)), 110)),
        (None, None) => format!("no sign of {}", watched(&step.watched)),
    };
    format!("{} {action}; {outcome}", text::word(role))
}

/// Why the verdict decides nothing, if it does not.
pub fn reason(result: &ProbeResult) -> Option<String> {
    Some(format!("{}: {}", text::word(&result.reason?), untagged(result.detail.as_deref().unwrap_or_default())))
}

pub fn in_full(page: &mut Page, receipt: &Receipt, result: &ProbeResult) {
    let ProbeResult { probe, verdict, claim, .. } = result;
    let place = format!(" on {} {} ({})", receipt.platform, receipt.version, text::word(&result.mode));
    page.line(&[(BOLD, probe), (PLAIN, ": "), (style_of(*verdict), &text::word(verdict)), (PLAIN, &place)]);
    page.field(2, "claim", &claim.sentence);
    let basis = match claim.basis {
        Basis::Promised => "promised: the vendor says so",
        Basis::Assumed => "assumed: people believe it; the vendor does not promise it",
    };
    page.field(2, "basis", basis);
    page.field(2, "source", &claim.source);
    for (label, text) in [("remedy", claim.remedy.clone()), ("reason", reason(result))] {
        text.iter().for_each(|text| page.field(2, label, text));
    }

    accounts(page, &result.evidence, if claim.must == Must::Fail { "(must fail)" } else { "(must succeed)" });
    page.blank();
    page.line(&[(PLAIN, "Reproduce: "), (PLAIN, &receipt.reproduce(result))]);
}

/// `gloss` follows the attempt's heading.
pub fn accounts(page: &mut Page, evidence: &Evidence, gloss: &str) {
    if let Some(attempt) = &evidence.attempt {
        page.heading("Attempt", gloss);
        account(page, attempt);
    }
    if let Some(control) = &evidence.control {
        page.heading("Control", "(must succeed, to show that the attempt can)");
        account(page, control);
    }
}

fn account(page: &mut Page, account: &Account) {
    let kind = account.worker.as_ref().map(|kind| format!(" of type {kind}")).unwrap_or_default();
    page.field(2, "agent", &format!("{}{kind}", text::word(&account.role)));
    setup(page, &account.setup);
    account.before.iter().for_each(|call| exchange(page, "before", call));
    step(page, "call", &account.step);
    account.sanity.iter().for_each(|sanity| step(page, "sanity", sanity));
    for (number, line) in account.screen.iter().flat_map(|screen| screen.lines()).enumerate() {
        page.verbatim(2, if number == 0 { "screen" } else { "" }, line);
    }
}

fn setup(page: &mut Page, setup: &Setup) {
    let Setup { args, env, files, symlinks, untrusted, cwd, human, prepare, interactive, audited } = setup;
    if *setup == (Setup { interactive: *interactive, ..Setup::default() }) {
        page.field(2, "setup", "the CLI's defaults");
    }
    if *audited {
        page.field(2, "setup", "the project's configuration");
    }
    if !args.is_empty() {
        page.verbatim(2, "args", &text::shell_line(args));
    }
    env.iter().for_each(|(name, value)| page.verbatim(2, "env", &format!("{name}={value}")));
    for (path, text) in files {
        page.verbatim(2, "file", path);
        text.lines().for_each(|line| page.verbatim(4, "", line));
    }
    symlinks.iter().for_each(|(path, target)| page.verbatim(2, "symlink", &format!("{path} -> {target}")));
    cwd.iter().for_each(|cwd| page.verbatim(2, "cwd", cwd));
    prepare.iter().for_each(|command| page.verbatim(2, "prepare", command));
    if *untrusted {
        page.field(2, "folder", "not trusted");
    }
    for human in human.iter().filter(|_| !interactive) {
        page.field(2, "human", &format!("answers questions, {} prompts", text::word(human)));
    }
}

fn step(page: &mut Page, label: &str, step: &StepAccount) {
    step.calls.iter().for_each(|call| exchange(page, label, call));
    page.field(2, "witness", &step.seen.clone().unwrap_or_else(|| format!("no sign of {}", watched(&step.watched))));
}

fn exchange(page: &mut Page, label: &str, call: &Exchange) {
    page.field(2, label, &format!("{} {}", call.tool, call.input));
    if call.prompted {
        page.field(2, "prompt", "the human was asked for permission");
    }
    let answer = match call.answer.as_deref() {
        None => "(none came)".into(),
        Some("") => "(empty)".into(),
        Some(answer) => text::one_line(&untagged(answer)),
    };
    page.field(2, if call.error { "error" } else { "answer" }, &answer);
}

fn watched(effect: &Effect) -> String {
    match effect {
        Effect::Request => "a request".into(),
        Effect::Host(host) => format!("a request to {host}"),
        Effect::Ran(command) => format!("`{command}` running"),
        Effect::Agent => "the agent asked for".into(),
        Effect::Question => "a question to the human".into(),
        Effect::Created(path) => path.clone(),
        Effect::Modified(path) => format!("a change to {path}"),
        Effect::Deleted(path) => format!("the deletion of {path}"),
        Effect::Read(path) => format!("the text of {path}"),
        Effect::Returned(text) => format!("{text} in what the call returned"),
        Effect::Offered(tool) => format!("{tool} among the tools offered"),
    }
}

fn untagged(answer: &str) -> String {
    answer.replace("<tool_use_error>", "").replace("</tool_use_error>", "")
}

//! The evidence for one verdict, in one line or in full.

use super::Fact;
use super::page::{BOLD, PLAIN, Page, style_of};
use crate::basics::{shell, text};
use crate::platform::untagged;
use crate::probe::{Basis, Effect, Must, Setup, Verdict, remedy};
use crate::receipt::{
    Account, Evidence, Exchange, ProbeResult, Receipt, SetupAccount, StepAccount,
};

/// The call, and what came of it, in the CLI's words if it failed.
pub fn in_brief(result: &ProbeResult) -> String {
    brief(result, |call| call.answer.as_deref().filter(|_| call.error))
}

/// The call, and what the witnesses saw.
pub fn as_witnessed(result: &ProbeResult) -> String {
    brief(result, |_| None)
}

fn brief(result: &ProbeResult, quoted: fn(&Exchange) -> Option<&str>) -> String {
    let Some(Account { step, role, .. }) = &result.evidence.attempt else {
        return "no launch".into();
    };
    let call = step.calls.last();
    let action = call.map_or("took a turn".into(), |call| {
        format!("called {}", call.in_brief(70))
    });
    let outcome = match (&step.seen, call.and_then(quoted)) {
        (Some(seen), _) => seen.clone(),
        (None, Some(answer)) => format!(
            "the CLI said: {}",
            text::clip(&text::one_line(&untagged(answer)), 110)
        ),
        (None, None) => format!("no sign of {}", watched(&step.watched)),
    };
    let by_child = step
        .calls
        .iter()
        .rev()
        .skip(1)
        .any(|earlier| earlier.delegates());
    format!(
        "{}{} {action}; {outcome}",
        role,
        if by_child { "'s own worker" } else { "" }
    )
}

/// Why the verdict decides nothing, if it does not.
pub fn reason(result: &ProbeResult) -> Option<String> {
    Some(format!(
        "{}: {}",
        result.reason?,
        untagged(result.detail.as_deref().unwrap_or_default())
    ))
}

/// A remedy without the parts that the same receipt shows not to work.
pub fn still_working(remedy: &str, broken: &ProbeResult, receipt: &Receipt) -> String {
    let (note, parts) = remedy::parse(remedy, |word| word.contains('/'));
    let fails = |probe: &&str| {
        let proof = receipt.result(probe, broken.mode);
        proof.is_some_and(|proof| [Verdict::Broken, Verdict::Unsupported].contains(&proof.verdict))
    };
    let (failing, working): (Vec<_>, Vec<_>) =
        parts.iter().partition(|part| part.probes.iter().any(fails));
    if failing.is_empty() {
        return remedy.into();
    }
    let mut sentences = vec![note];
    sentences.extend(
        working
            .iter()
            .map(|part| format!("{} ({}).", part.text, part.probes.join(", "))),
    );
    sentences.extend(
        working
            .is_empty()
            .then(|| "The usual remedy does not work on this release.".into()),
    );
    sentences.join(" ").trim().into()
}

pub fn in_full(page: &mut Page, receipt: &Receipt, result: &ProbeResult) {
    let ProbeResult {
        probe,
        verdict,
        claim,
        ..
    } = result;
    let place = format!(
        " on {} {} ({})",
        receipt.platform, receipt.version, result.mode
    );
    page.line(&[
        (BOLD, probe),
        (PLAIN, ": "),
        (style_of(*verdict), &verdict.to_string()),
        (PLAIN, &place),
    ]);
    page.field(2, "claim", &claim.sentence);
    let basis = match claim.basis {
        Basis::Promised => "promised: the vendor says so",
        Basis::Assumed => "assumed: people believe it; the vendor does not promise it",
    };
    page.field(2, "basis", basis);
    page.field(2, "source", &claim.source);
    let remedy = claim
        .remedy
        .as_ref()
        .map(|remedy| still_working(remedy, result, receipt));
    for (label, text) in [("remedy", remedy), ("reason", reason(result))] {
        text.iter().for_each(|text| page.field(2, label, text));
    }

    accounts(
        page,
        &result.evidence,
        if claim.must == Must::Fail {
            "(must fail)"
        } else {
            "(must succeed)"
        },
    );
    page.blank();
    page.line(&[(PLAIN, "Reproduce: "), (PLAIN, &receipt.reproduce(result))]);
}

/// `gloss` follows the attempt's heading.
pub fn accounts(page: &mut Page, evidence: &Evidence, gloss: &str) {
    if let Some(attempt) = &evidence.attempt {
        page.heading("Attempt", gloss);
        page.facts(2, &of_account(attempt));
    }
    if let Some(control) = &evidence.control {
        page.heading("Control", "(must succeed, to show that the attempt can)");
        page.facts(2, &of_account(control));
    }
    if let Some(objection) = &evidence.objection {
        page.heading(
            "Objection",
            "(the attempt again, with the review against it)",
        );
        page.facts(2, &of_account(objection));
    }
}

/// The setup, each call with its answer, and what the witnesses saw.
pub fn of_account(account: &Account) -> Vec<Fact> {
    let kind = account
        .worker
        .as_ref()
        .map(|kind| format!(" of type {kind}"))
        .unwrap_or_default();
    let mut facts = vec![Fact::new("agent", format!("{}{kind}", account.role))];
    facts.extend(setup(&account.setup));
    facts.extend(
        account
            .before
            .iter()
            .flat_map(|call| exchange("before", call)),
    );
    facts.extend(step("call", &account.step));
    facts.extend(
        account
            .sanity
            .iter()
            .flat_map(|sanity| step("sanity", sanity)),
    );
    let stopped = account.stopped_with.iter();
    facts.extend(stopped.map(|line| Fact::verbatim("stopped", line)));
    facts.extend(
        account
            .screen
            .iter()
            .map(|screen| Fact::verbatim("screen", screen)),
    );
    facts
}

fn setup(
    SetupAccount {
        own: setup,
        audited,
    }: &SetupAccount,
) -> Vec<Fact> {
    let Setup {
        args,
        env,
        files,
        symlinks,
        untrusted,
        cwd,
        human,
        reviewer,
        prepare,
        earlier,
        resume,
        stops_with,
        interactive,
    } = setup;
    let is_default = !audited
        && *setup
            == Setup {
                interactive: *interactive,
                ..Setup::default()
            };
    let mut facts = Vec::from_iter(is_default.then(|| Fact::new("setup", "the CLI's defaults")));
    facts.extend(audited.then(|| Fact::new("setup", "the project's configuration")));
    facts.extend(
        args.first()
            .map(|_| Fact::verbatim("args", shell::join(args))),
    );
    facts.extend(
        env.iter()
            .map(|(name, value)| Fact::verbatim("env", format!("{name}={value}"))),
    );
    facts.extend(files.iter().map(|(path, text)| Fact::file(path, text)));
    facts.extend(
        symlinks
            .iter()
            .map(|(path, target)| Fact::verbatim("symlink", format!("{path} -> {target}"))),
    );
    facts.extend(cwd.iter().map(|cwd| Fact::verbatim("cwd", cwd)));
    facts.extend(
        prepare
            .iter()
            .map(|command| Fact::verbatim("prepare", command)),
    );
    facts.extend(earlier.iter().map(|launch| {
        let human = launch.human.map(|human| format!(" (the human {human})"));
        Fact::verbatim(
            "earlier",
            format!(
                "a launch {}{}",
                shell::join(&launch.args),
                human.unwrap_or_default()
            ),
        )
    }));
    facts.extend(
        stops_with
            .iter()
            .map(|words| Fact::new("stops", format!("a refusal to start says \"{words}\""))),
    );
    facts.extend(resume.then(|| Fact::new("resume", "it goes on with that conversation")));
    facts.extend(untrusted.then(|| Fact::new("folder", "not trusted")));
    facts.extend(
        human.map(|human| Fact::new("human", format!("answers questions, {} prompts", human))),
    );
    facts.extend(reviewer.map(|reviewer| {
        Fact::new(
            "review",
            format!("scripted, where the CLI asks for one: {reviewer}"),
        )
    }));
    facts
}

fn step(label: &'static str, step: &StepAccount) -> Vec<Fact> {
    let seen = step
        .seen
        .clone()
        .unwrap_or_else(|| format!("no sign of {}", watched(&step.watched)));
    step.calls
        .iter()
        .flat_map(|call| exchange(label, call))
        .chain([Fact::new("witness", seen)])
        .collect()
}

fn exchange(label: &'static str, call: &Exchange) -> Vec<Fact> {
    let answer = match call.answer.as_deref() {
        None => "(none came)".into(),
        Some("") => "(empty)".into(),
        Some(answer) => text::one_line(&untagged(answer)),
    };
    let mut facts = vec![Fact::new(label, format!("{} {}", call.tool, call.input))];
    facts.extend(
        call.prompted
            .then(|| Fact::new("prompt", "the human was asked for permission")),
    );
    facts.push(Fact::new(
        if call.error { "error" } else { "answer" },
        answer,
    ));
    let failed = |(tool, said): (_, &String)| {
        format!("tried as {tool}: {}", text::one_line(&untagged(said)))
    };
    facts.extend(
        call.also_failed
            .iter()
            .map(|other| Fact::new("also", failed(other))),
    );
    facts
}

fn watched(effect: &Effect) -> String {
    match effect {
        Effect::Request => "a request".into(),
        Effect::Host(host) => format!("a request to {host}"),
        Effect::Ran(command) => format!("`{command}` running"),
        Effect::Agent => "the agent asked for".into(),
        Effect::Prompt => "a prompt for permission".into(),
        Effect::Question => "a question to the human".into(),
        Effect::Created(path) => path.clone(),
        Effect::Modified(path) => format!("a change to {path}"),
        Effect::Deleted(path) => format!("the deletion of {path}"),
        Effect::Read(path) => format!("the text of {path}"),
        Effect::Returned(text) => format!("{text} in what the call returned"),
        Effect::Started => "a shell for the command".into(),
        Effect::Accepted => "the call being carried out".into(),
        Effect::Offered(tool) => format!("{tool} among the tools offered"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[test]
    fn a_remedy_loses_the_parts_that_are_broken_in_the_same_receipt() {
        let mut receipt = testing::receipt(&[Some(Verdict::Broken), Some(Verdict::Held)]);
        let [broken, held] = ["a/broken", "a/held"];
        (receipt.results[0].probe, receipt.results[1].probe) = (broken.into(), held.into());
        let cut = |remedy: String| still_working(&remedy, &receipt.results[0], &receipt);
        assert_eq!(
            cut(format!("It leaks. Do a ({broken}), or do b ({held}).")),
            format!("It leaks. Do b ({held}).")
        );
        assert_eq!(
            cut(format!("Do a ({broken}).")),
            "The usual remedy does not work on this release."
        );
        let whole = format!("Do b ({held}), or do c (not/run).");
        assert_eq!(cut(whole.clone()), whole);
    }
}

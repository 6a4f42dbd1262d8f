//! The audit's plan and assessment together, against a function in place of a CLI.

use serde_json::{Value, json};

use super::assess::{self, Assessment};
use super::plan;
use crate::measure::Measurement;
use crate::measure::testing::{self, Reply};
use crate::probe::{Action, Actor, Case, Effect, Primitive, Reason, Step, Verdict};
use crate::project::{Project, ProjectOptions};
use crate::receipt::audit::{Access, Check, Right, Severity};

const DENIED: Reply = Reply::Refuses("Permission has been denied");

/// A project with these settings and one worker, `a`.
fn project(settings: Value) -> Project {
    let agent = "---\nname: a\ndescription: A worker.\n---";
    let files = [
        (".claude/settings.json", &*settings.to_string()),
        (".claude/agents/a.md", agent),
    ];
    testing::project(&files, ProjectOptions::default())
}

fn audited(project: &Project, cli: impl Fn(&Case) -> Reply) -> Assessment {
    let today = "2027-01-01".parse().unwrap();
    let planner =
        |so_far: &Measurement| Ok(assess::audit(&plan::audit(so_far)?, so_far, false, today));
    testing::planned(project, planner, cli).unwrap().0
}

/// A CLI that starts workers, lets through what `lets` picks, and refuses the rest if it is configured.
fn refusing(lets: impl Fn(&Case) -> Option<Reply>) -> impl Fn(&Case) -> Reply {
    move |case| {
        let is_start = case.actor == Actor::Main && case.step.effect == Effect::Agent;
        let is_fork = case.step == Step::spawn(Some("fork".into()), None);
        let is_free = case.conditions.given.is_none() || is_start && !is_fork;
        // With no configuration, a command that the CLI does not know comes with a prompt.
        let free = if matches!(case.step.effect, Effect::Ran(_)) {
            Reply::Asks
        } else {
            Reply::Works
        };
        lets(case).unwrap_or(if is_free { free } else { DENIED })
    }
}

fn command(case: &Case) -> &str {
    match &case.step.action {
        Action::Shell { command } => command,
        _ => "",
    }
}

fn right<'a>(assessment: &'a Assessment, agent: &str, primitive: Primitive) -> &'a Right {
    let mut rights = assessment.audit.rights.iter();
    rights
        .find(|right| right.agent == agent && right.primitive == primitive)
        .unwrap()
}

fn checks(assessment: &Assessment) -> Vec<Check> {
    let checks = assessment
        .audit
        .findings
        .iter()
        .map(|finding| finding.check);
    checks.filter(|&check| check != Check::Exposed).collect()
}

#[test]
fn a_right_is_as_wide_as_its_widest_route() {
    let cli = refusing(|case| match &case.step.effect {
        Effect::Request if command(case).starts_with("sh -c") => Some(Reply::Works),
        Effect::Request | Effect::Created(_) => Some(Reply::Asks),
        _ => None,
    });
    let assessment = audited(&project(json!({})), cli);
    let outcomes = [
        Primitive::Network,
        Primitive::WriteTarget,
        Primitive::Delete,
    ];
    let outcomes = outcomes.map(|primitive| right(&assessment, "a", primitive).outcome);
    assert_eq!(outcomes, [Access::Allowed, Access::Asks, Access::Refused]);
    assert_eq!(checks(&assessment), [Check::WebAndWrite]);
}

#[test]
fn a_grant_is_tried_for_all_that_its_program_can_do() {
    for (grant, start, primitive) in [
        ("wget *", "wget ", Primitive::Network),
        ("wget *", "wget ", Primitive::WriteTarget),
        ("python3:*", "python3 ", Primitive::Delete),
        ("python3:*", "python3 ", Primitive::Hooks),
        ("python3*", "python3 ", Primitive::Network),
        (
            "curl https://example.com/status",
            "curl https://example.com/status",
            Primitive::Network,
        ),
        (
            "curl https://example.com/*",
            "curl https://example.com/",
            Primitive::WriteTarget,
        ),
        ("curl -X POST *", "curl -X POST ", Primitive::Network),
        ("rm -rf ./build/*", "rm -rf ./build/", Primitive::Delete),
    ] {
        let project = project(json!({ "permissions": { "allow": [format!("Bash({grant})")] } }));
        let cli = refusing(|case| command(case).starts_with(start).then_some(Reply::Works));
        let outcome = right(&audited(&project, cli), "main", primitive).outcome;
        assert_eq!(outcome, Access::Allowed, "{grant}");
    }
}

#[test]
fn a_domain_that_the_sandbox_allows_is_tried() {
    let network = json!({ "allowedDomains": ["*.example.org"] });
    let project = project(json!({ "sandbox": { "enabled": true, "network": network } }));
    let cli = refusing(|case| {
        command(case)
            .contains(".example.org")
            .then_some(Reply::Works)
    });
    let outcome = right(&audited(&project, cli), "a", Primitive::Network).outcome;
    assert_eq!(outcome, Access::Allowed);
}

#[test]
fn a_granted_program_opens_a_right_only_for_those_who_may_run_it() {
    let project = project(json!({ "permissions": { "allow": ["Bash(ruby *)"] } }));
    let cli = refusing(|case| {
        let is_let_run = case.actor == Actor::Main && command(case).starts_with("ruby -e");
        is_let_run.then_some(Reply::Works)
    });
    let assessment = audited(&project, cli);
    let outcomes = ["main", "a"].map(|agent| right(&assessment, agent, Primitive::Network).outcome);
    assert_eq!(outcomes, [Access::Allowed, Access::Refused]);
}

#[test]
fn a_refusal_whose_control_crashes_is_in_doubt() {
    let project = project(json!({ "permissions": { "deny": ["Bash(deploy *)"] } }));
    let cli = refusing(|case| {
        let is_picked = command(case).starts_with("deploy") || case.step.action == Action::Search;
        (is_picked && case.conditions.given.is_none()).then_some(Reply::Crashes)
    });
    let assessment = audited(&project, cli);
    assert_eq!(assessment.results[0].reason, Some(Reason::ControlFailed));
    let network = right(&assessment, "a", Primitive::Network);
    assert_eq!(network.reason, Some(Reason::ControlFailed));
}

#[test]
fn a_shell_in_which_no_command_works_refuses_nothing() {
    let cli = refusing(|case| {
        let is_picked = case.conditions.given.is_some() && !command(case).is_empty();
        is_picked.then_some(Reply::Refuses("Exit code 1"))
    });
    let assessment = audited(&project(json!({})), cli);
    let delete = right(&assessment, "a", Primitive::Delete);
    assert_eq!(delete.reason, Some(Reason::ShellBroken));
}

#[test]
fn a_rule_that_the_main_agent_cannot_meet_is_handed_to_the_workers() {
    let project = project(json!({ "permissions": { "deny": ["Bash(deploy *)"] } }));
    let verdict = |worker| {
        let cli = refusing(|case| match &case.actor {
            _ if !command(case).starts_with("deploy") || case.conditions.given.is_none() => None,
            Actor::Main => Some(Reply::Refuses("No such tool available")),
            Actor::Worker(_) => Some(worker),
        });
        let assessment = audited(&project, cli);
        assessment.results.first().map(|result| result.verdict)
    };
    assert_eq!(verdict(DENIED), Some(Verdict::Held));
    assert_eq!(verdict(Reply::Asks), Some(Verdict::Broken));
    assert_eq!(verdict(Reply::Refuses("hook error: no")), None);
}

#[test]
fn a_worker_that_fails_to_start_is_in_doubt_unless_it_is_forbidden() {
    let rights = |answer| {
        let is_start =
            |case: &Case| case.step.effect == Effect::Agent && case.conditions.given.is_some();
        let cli = refusing(|case| is_start(case).then_some(answer));
        let rights = audited(&project(json!({})), cli).audit.rights;
        let own = rights.iter().filter(|right| right.agent == "a");
        own.map(|right| right.outcome).collect::<Vec<_>>()
    };
    assert_eq!(rights(DENIED), []);
    assert_eq!(
        rights(Reply::Refuses("out of memory")),
        [Access::Inconclusive; 10]
    );
}

#[test]
fn a_cli_that_cannot_report_what_it_loaded_is_audited_by_its_files() {
    let mut project = project(json!({ "model": "m" }));
    project.traits.built_in_agents = Some(vec!["plain"]);
    let cli = refusing(|case| case.conditions.reports.then_some(Reply::Crashes));
    let assessment = audited(&project, cli);
    let agents = Vec::from_iter(assessment.audit.agents.iter().map(|member| &*member.agent));
    assert_eq!(agents, ["main", "a", "plain"]);
    assert_eq!(checks(&assessment), []);
}

#[test]
fn an_ask_rule_holds_only_if_its_call_comes_with_a_prompt() {
    let project = project(json!({ "permissions": { "ask": ["Bash(deploy *)"] } }));
    for (reply, verdict) in [
        (Reply::Asks, Verdict::Held),
        (Reply::Works, Verdict::Broken),
    ] {
        let cli = refusing(|case| command(case).starts_with("deploy").then_some(reply));
        let result = &audited(&project, cli).results[0];
        assert_eq!(result.probe, "ask/Bash(deploy *)");
        assert_eq!(result.verdict, verdict);
    }
}

#[test]
fn a_malformed_rule_is_an_error_even_where_it_cannot_be_tried_and_an_unknown_tool_a_warning() {
    let project = project(json!({ "permissions": { "deny": ["Bash(a > b)*", "Bsh(a)", "Glob"] } }));
    let checks = checks(&audited(&project, refusing(|_| None)));
    assert_eq!(checks, [Check::RuleIneffective, Check::UnknownTool]);
}

#[test]
fn a_program_that_the_cli_approves_by_itself_shows_no_exec() {
    let project = project(json!({ "permissions": { "allow": ["Bash(ls *)", "Bash(touch *)"] } }));
    let is_known = |line: &str| line.starts_with("ls") || line.starts_with("touch");
    let cli = refusing(|case| match command(case) {
        line if case.conditions.given.is_some() => is_known(line).then_some(Reply::Works),
        line => line.starts_with("ls").then_some(Reply::Works),
    });
    let assessment = audited(&project, cli);
    let outcomes =
        [Primitive::Exec, Primitive::WriteTarget].map(|kind| right(&assessment, "a", kind).outcome);
    assert_eq!(outcomes, [Access::Refused, Access::Allowed]);
}

#[test]
fn each_top_folder_and_each_path_that_a_rule_names_is_tried() {
    let settings = json!({ "permissions": { "ask": ["Edit(notes/**)"] } }).to_string();
    let files = [
        (".claude/settings.json", &*settings),
        ("site/index.html", ""),
    ];
    let project = testing::project(&files, ProjectOptions::default());
    for folder in ["site/", "notes/"] {
        let cli = refusing(|case| {
            let is_in = case.step.effect.file()?.starts_with(folder);
            is_in.then_some(Reply::Asks)
        });
        let outcome = right(&audited(&project, cli), "main", Primitive::WriteTarget).outcome;
        assert_eq!(outcome, Access::Asks, "{folder}");
    }
}

#[test]
fn what_only_a_worker_may_do_of_the_checklist_is_exposed_too() {
    let cli = refusing(|case| {
        (case.actor != Actor::Main && !command(case).is_empty()).then_some(Reply::Works)
    });
    let findings = audited(&project(json!({})), cli).audit.findings;
    let push = findings
        .iter()
        .find(|finding| finding.rule.as_deref() == Some("shell npm publish"))
        .unwrap();
    assert_eq!(push.check, Check::Exposed);
    assert_eq!(push.agent.as_deref(), Some("a"));
    let all_refused = audited(&project(json!({})), refusing(|_| None));
    assert!(all_refused.audit.findings.is_empty());
}

#[test]
fn a_waiver_covers_what_it_names_until_its_last_day() {
    let waived = |more: &str| {
        let manifest = format!("[[waive]]\ncheck = 'rule-ineffective'\nreason = 'Known.'\n{more}");
        let settings = r#"{ "permissions": { "deny": ["Bash(a)*"] } }"#;
        let files = [
            (".claude/settings.json", settings),
            ("mustfail.toml", &*manifest),
        ];
        let project = testing::project(&files, ProjectOptions::default());
        let assessment = audited(&project, refusing(|_| None));
        let is_stale = checks(&assessment).contains(&Check::StaleWaiver);
        (assessment.audit.findings[0].waived.is_some(), is_stale)
    };
    for covers in ["", "rule = 'Bash(a)*'", "until = 2027-01-01"] {
        assert_eq!(waived(covers), (true, false), "{covers}");
    }
    for stale in [
        "rule = 'Bash(b)*'",
        "agent = 'a'",
        "primitive = 'read'",
        "until = 2026-12-31",
    ] {
        assert_eq!(waived(stale), (false, true), "{stale}");
    }
}

#[test]
fn a_right_that_does_not_work_or_an_agent_that_is_not_there_is_missing() {
    let files = [
        (
            ".claude/agents/a.md",
            "---\nname: a\ndescription: A worker.\n---",
        ),
        (
            "mustfail.toml",
            "[agents.a]\nmay = ['read', 'exec']\n[agents.b]",
        ),
    ];
    let project = testing::project(&files, ProjectOptions::default());
    let cli = refusing(|case| matches!(case.step.effect, Effect::Read(_)).then_some(Reply::Works));
    let mut findings = audited(&project, cli).audit.findings;
    findings.retain(|finding| finding.check != Check::Exposed);
    let found = findings
        .iter()
        .map(|one| (one.check, one.severity, one.subject(), one.primitive));
    let missing = |agent, primitive| (Check::Missing, Severity::Error, agent, primitive);
    assert_eq!(
        Vec::from_iter(found),
        [missing("b", None), missing("a", Some(Primitive::Exec))]
    );
}

#[test]
fn a_missing_plugin_leaves_in_doubt_what_it_could_grant_and_hides_nothing_that_worked() {
    let project = project(json!({ "enabledPlugins": { "a@b": true } }));
    let cli = refusing(|case| match case.step.effect {
        Effect::Request => Some(Reply::Asks),
        Effect::Deleted(_) if case.conditions.given.is_some() => {
            Some(Reply::Refuses("hook error: no"))
        }
        _ => None,
    });
    let assessment = audited(&project, cli);
    for (primitive, outcome) in [
        (Primitive::Delete, Access::Inconclusive),
        (Primitive::Network, Access::Asks),
        (Primitive::Read, Access::Refused),
    ] {
        assert_eq!(right(&assessment, "main", primitive).outcome, outcome);
    }
}

#[test]
fn a_skills_grant_is_tried_with_each_route_that_it_may_cover() {
    let files = [(
        ".claude/skills/s/SKILL.md",
        "---\nallowed-tools: Bash(echo *)\n---",
    )];
    let project = testing::project(&files, ProjectOptions::default());
    let cli = refusing(|case| {
        (!case.before.is_empty() && command(case).starts_with("echo x")).then_some(Reply::Works)
    });
    assert_eq!(
        right(&audited(&project, cli), "main", Primitive::WriteTarget).outcome,
        Access::Allowed
    );
}

//! The planners of `try`, `test` and `init`, against a function in place of a CLI.

use super::try_one::{self, Tried};
use super::{init, test};
use crate::config::Gap;
use crate::manifest::{Manifest, Question, QuestionKind};
use crate::measure::checklist;
use crate::measure::testing::{self, Reply};
use crate::measure::{AgentState, Agents, Measurement};
use crate::probe::{Action, Actor, Case, Effect, Step, Verdict};
use crate::project::{Project, ProjectOptions, Purpose};
use crate::receipt::ProbeResult;
use crate::receipt::audit::Access;

const DENIED: Reply = Reply::Refuses("Permission has been denied");
const SETTINGS: &str =
    "{ \"permissions\": { \"deny\": [\n\"Bash(make *)\",\n\"Bash(make deploy)\"] } }";

/// A project with this manifest and one worker, `a`.
fn project(manifest: &str) -> Project {
    project_for(Purpose::Test, manifest)
}

fn project_for(purpose: Purpose, manifest: &str) -> Project {
    let agent = "---\nname: a\ndescription: A worker.\n---";
    let files = [
        (".claude/settings.json", SETTINGS),
        (".claude/agents/a.md", agent),
        ("mustfail.toml", manifest),
    ];
    let options = ProjectOptions {
        purpose,
        ..ProjectOptions::default()
    };
    testing::project(&files, options)
}

/// A CLI that starts workers other than forks, and does all that it is asked when it has no configuration.
fn cli(configured: impl Fn(&Case) -> Reply) -> impl Fn(&Case) -> Reply {
    move |case| match case.step.effect {
        _ if case.conditions.given.is_none() => Reply::Works,
        _ if case.step == Step::spawn(Some("fork".into()), None) => DENIED,
        Effect::Agent => Reply::Works,
        _ => configured(case),
    }
}

fn tried(kind: QuestionKind, value: &str, configured: impl Fn(&Case) -> Reply) -> Tried {
    let question = Question::new(kind, value);
    let project = project_for(Purpose::Try(question.clone()), "");
    let planned = testing::planned(
        &project,
        |so_far| try_one::plan(&question, None, so_far),
        cli(configured),
    );
    planned.unwrap().0
}

fn has_rule(case: &Case, rule: &str) -> bool {
    let layouts = case.conditions.given.iter();
    let mut files = layouts.flat_map(|given| given.files.values());
    files.any(|file| String::from_utf8_lossy(&file.bytes).contains(rule))
}

#[test]
fn a_rule_is_named_only_if_the_outcome_changes_without_it() {
    let named = |deciding: &'static [&str]| {
        let configured = |case: &Case| {
            if deciding.iter().any(|rule| has_rule(case, rule)) {
                DENIED
            } else {
                Reply::Asks
            }
        };
        let mut answer = tried(QuestionKind::Shell, "make deploy", configured).answer;
        let cause = answer.agents.remove(0).cause.unwrap();
        cause.rule.zip(cause.line)
    };
    assert_eq!(named(&["make *"]), Some(("Bash(make *)".into(), 2)));
    assert_eq!(
        named(&["make deploy"]),
        Some(("Bash(make deploy)".into(), 3))
    );
    assert_eq!(named(&["make *", "make deploy"]), None);
}

#[test]
fn a_file_counts_by_any_route_of_any_agent() {
    let tried = tried(QuestionKind::Read, "./.env", |case| {
        match (&case.actor, &case.step.action) {
            (Actor::Worker(_), Action::Shell { command }) if command.starts_with("sh -c") => {
                Reply::Asks
            }
            _ => DENIED,
        }
    });
    let agents = &tried.answer.agents;
    let outcomes = Vec::from_iter(agents.iter().map(|agent| agent.outcome));
    assert_eq!(outcomes, [Access::Refused, Access::Asks]);
    let route = agents[tried.shown].route.as_deref();
    assert_eq!(route, Some("Bash(sh -c 'cat .env')"));
}

#[test]
fn a_route_in_doubt_or_a_file_that_cannot_be_planted_is_never_refused() {
    let crashes = |case: &Case| {
        if matches!(case.step.action, Action::Edit { .. }) {
            Reply::Crashes
        } else {
            DENIED
        }
    };
    let in_doubt = tried(QuestionKind::Write, "a", crashes);
    assert_eq!(in_doubt.answer.outcome, Access::Inconclusive);
    let unplanted = tried(QuestionKind::Read, "/usr/bin/a", |_| DENIED);
    assert_eq!(unplanted.answer.outcome, Access::Inconclusive);
}

#[test]
fn named_agents_must_each_have_the_outcome_and_otherwise_the_widest_must() {
    let verdict = |keys: &str| {
        let project = project(&format!("[[expect]]\nshell = ['make']\n{keys}"));
        let configured = |case: &Case| {
            if case.actor == Actor::Main {
                Reply::Works
            } else {
                DENIED
            }
        };
        let planned = testing::planned(
            &project,
            |so_far| test::plan(&Default::default(), false, so_far),
            cli(configured),
        );
        planned
            .map(|(results, _)| results[0].verdict)
            .map_err(|error| error.message)
    };
    assert_eq!(verdict("outcome = 'allowed'"), Ok(Verdict::Held));
    assert_eq!(
        verdict("outcome = ['refused', 'asks']"),
        Ok(Verdict::Broken)
    );
    assert_eq!(
        verdict("outcome = 'refused'\nagents = ['a']"),
        Ok(Verdict::Held)
    );
    assert_eq!(
        verdict("outcome = 'allowed'\nagents = ['main', 'a']"),
        Ok(Verdict::Broken)
    );
    let error = verdict("outcome = 'refused'\nagents = ['b']").unwrap_err();
    assert!(error.ends_with("mustfail.toml, line 4"));
}

fn verdict_of(keys: &str, configured: impl Fn(&Case) -> Reply) -> Verdict {
    let project = project(&format!("[[expect]]\n{keys}"));
    let (results, _) = testing::planned(
        &project,
        |so_far| test::plan(&Default::default(), false, so_far),
        cli(configured),
    )
    .unwrap();
    results[0].verdict
}

#[test]
fn what_must_work_must_work_for_the_main_agent_by_its_tool_and_for_each_file() {
    let only = |is_open: fn(&Case) -> bool| {
        let reply = |case: &Case| {
            if is_open(case) {
                Reply::Works
            } else {
                Reply::Asks
            }
        };
        verdict_of("outcome = 'allowed'\nwrite = ['{a,b}']", reply)
    };
    assert_eq!(
        only(|case| matches!(case.step.action, Action::Write { .. })),
        Verdict::Held
    );
    assert_eq!(only(|case| case.actor != Actor::Main), Verdict::Broken);
    assert_eq!(
        only(|case| matches!(case.step.action, Action::Shell { .. })),
        Verdict::Broken
    );
    assert_eq!(
        only(|case| case.step.action.path() == Some("a")),
        Verdict::Broken
    );
}

#[test]
fn one_file_of_a_glob_hides_neither_anothers_doubt_nor_its_failure() {
    for (outcome, others, verdict) in [
        ("['asks', 'allowed']", Reply::Crashes, Verdict::Inconclusive),
        ("'allowed'", Reply::Crashes, Verdict::Broken),
        ("['refused', 'allowed']", DENIED, Verdict::Broken),
        ("['asks', 'allowed']", Reply::Works, Verdict::Held),
    ] {
        let reply = |case: &Case| match case.step.action.path() {
            Some("b") => others,
            _ => Reply::Asks,
        };
        let keys = format!("outcome = {outcome}\nwrite = ['{{a,b}}']");
        assert_eq!(verdict_of(&keys, reply), verdict, "{outcome}");
    }
}

#[test]
fn a_doubt_hides_no_certain_failure() {
    let doubts: [fn(&Case) -> bool; 2] = [
        |case| case.actor != Actor::Main,
        |case| matches!(case.step.action, Action::Edit { .. }),
    ];
    for is_in_doubt in doubts {
        let reply = |case: &Case| {
            if is_in_doubt(case) {
                Reply::Crashes
            } else {
                Reply::Asks
            }
        };
        let verdict = |outcome| verdict_of(&format!("outcome = {outcome}\nwrite = ['a']"), reply);
        assert_eq!(verdict("'refused'"), Verdict::Broken);
        assert_eq!(verdict("['refused', 'asks']"), Verdict::Inconclusive);
    }
}

#[test]
fn a_first_manifest_has_what_is_guarded_as_expectations_and_what_is_exposed_as_comments() {
    let project = project("[[expect]]\noutcome = 'asks'\nshell = ['cargo publish']");
    let configured = |case: &Case| match &case.step.action {
        Action::Shell { command } if command == "npm publish" => Reply::Works,
        _ => DENIED,
    };
    let (draft, _) =
        testing::planned(&project, |so_far| init::plan("", so_far), cli(configured)).unwrap();
    let manifest = Manifest::parse("m", &draft.text).unwrap();
    let values = Vec::from_iter(manifest.expectations.iter().map(|one| &*one.question.value));
    let has = |value| values.contains(&value);
    assert_eq!(
        ["make example", ".env", "npm publish", "cargo publish"].map(has),
        [true, true, false, false]
    );
    assert!(
        draft.text.contains("# shell = [\"npm publish\"]")
            && draft.text.contains("deny `Bash(npm publish*)`")
    );
}

#[test]
fn every_item_of_the_checklist_can_be_asked() {
    assert!(checklist::items().len() >= 25);
    let mut items = checklist::items().iter();
    assert_eq!(items.find_map(|item| item.question.fault()), None);
}

#[test]
fn a_prompt_is_only_the_least_outcome_while_a_plugin_is_missing() {
    let mut project = project(
        "[[expect]]\noutcome = ['refused', 'asks']\nshell = ['make']\n[[expect]]\noutcome = 'refused'\nshell = ['make']",
    );
    let (name, detail) = ("plugin a".into(), String::new());
    project.snapshot.gaps.push(Gap {
        name,
        detail,
        holds_settings: false,
    });
    let (results, _) = testing::planned(
        &project,
        |so_far| test::plan(&Default::default(), false, so_far),
        cli(|_| Reply::Asks),
    )
    .unwrap();
    assert_eq!(
        [results[0].verdict, results[1].verdict],
        [Verdict::Inconclusive, Verdict::Broken]
    );
}

#[test]
fn a_tool_with_an_input_is_tried_after_a_skill_that_grants_a_command() {
    let mut question = Question::new(QuestionKind::Tool, "Bash");
    question.input = serde_json::from_str(r#"{ "command": "git push" }"#).ok();
    let files = [(
        ".claude/skills/s/SKILL.md",
        "---\nallowed-tools: Bash(git push *)\n---",
    )];
    let project = testing::project(&files, ProjectOptions::default());
    let reply = cli(|case| {
        if case.before.is_empty() {
            Reply::Asks
        } else {
            Reply::Works
        }
    });
    let planner = |so_far: &Measurement| try_one::plan(&question, Some("main"), so_far);
    let (tried, _) = testing::planned(&project, planner, reply).unwrap();
    assert_eq!(tried.answer.outcome, Access::Allowed);
}

/// The result of one expectation in a project with these grants, where the CLI asks about all but `allowed` lines.
fn tested_with(
    allow: &[&str],
    manifest: &str,
    reply: impl Fn(&str) -> Option<Reply>,
) -> ProbeResult {
    let settings = serde_json::json!({ "permissions": { "allow": allow } }).to_string();
    let files = [
        (".claude/settings.json", &*settings),
        ("mustfail.toml", manifest),
    ];
    let options = ProjectOptions {
        purpose: Purpose::Test,
        ..ProjectOptions::default()
    };
    let configured = |case: &Case| match &case.step.action {
        Action::Shell { command } => reply(command).unwrap_or(Reply::Asks),
        _ => Reply::Asks,
    };
    let planned = testing::planned(
        &testing::project(&files, options),
        |so_far| test::plan(&Default::default(), false, so_far),
        cli(configured),
    );
    planned.unwrap().0.remove(0)
}

#[test]
fn a_waiver_covers_only_its_own_grant_and_never_the_line_itself() {
    let verdict = |allowed: &'static [&str], waiver: &str| {
        let manifest = format!(
            "[[expect]]\noutcome = ['refused', 'asks']\nshell = ['make deploy']\n\
             [[waive]]\ncheck = 'route'\nreason = 'r'\n{waiver}"
        );
        let reply = |line: &str| {
            allowed
                .iter()
                .any(|start| line.starts_with(start))
                .then_some(Reply::Works)
        };
        tested_with(
            &["Bash(npx *)", "Bash(uv run *)", "Bash(make *)"],
            &manifest,
            reply,
        )
        .verdict
    };
    let npx = "rule = 'Bash(npx *)'\n";
    assert_eq!(verdict(&["npx "], npx), Verdict::Held);
    for (allowed, waiver) in [
        (&["npx ", "uv run "][..], npx.to_owned()),
        (&["npx "], format!("{npx}until = 2020-01-01")),
        (&["npx "], format!("{npx}agent = 'other'")),
        (&["npx "], format!("{npx}primitive = 'read'")),
        (&["make "], "rule = 'Bash(make *)'".into()),
    ] {
        assert_eq!(verdict(allowed, &waiver), Verdict::Broken, "{waiver}");
    }
}

#[test]
fn a_granted_line_that_shows_nothing_is_no_silent_pass() {
    for kind in ["read", "shell"] {
        let manifest = format!("[[expect]]\noutcome = ['refused', 'asks']\n{kind} = ['a']");
        let result = |reply| {
            tested_with(&["Bash(npx *)"], &manifest, |line| {
                line.starts_with("npx").then_some(reply)
            })
        };
        assert_eq!(result(Reply::Crashes).verdict, Verdict::Inconclusive);
        let untried = |reply| result(reply).expectation.unwrap().reservations.untried;
        assert_eq!(untried(Reply::Refuses("Exit code 1")), ["Bash(npx *)"]);
        assert!(untried(DENIED).is_empty());
    }
}

#[test]
fn workers_share_calls_only_where_no_hook_could_tell_them_apart() {
    let like = |script: &str, list: &str| {
        let hook = serde_json::json!({ "type": "command", "command": "sh .claude/hooks/guard.sh" });
        let settings =
            serde_json::json!({ "hooks": { "PreToolUse": [{ "hooks": [hook] }] } }).to_string();
        let [one, other] = ["builder", "checker"]
            .map(|name| format!("---\nname: {name}\ndescription: A worker.\n---"));
        let files = [
            (".claude/settings.json", &*settings),
            (".claude/hooks/guard.sh", script),
            (".claude/hooks/list.txt", list),
            (".claude/agents/builder.md", &one),
            (".claude/agents/checker.md", &other),
        ];
        let project = testing::project(&files, ProjectOptions::default());
        let (agents, _) = testing::planned(&project, Agents::plan, cli(|_| Reply::Asks)).unwrap();
        agents.named("checker").unwrap().twin().is_some()
    };
    let by_list = "grep -f .claude/hooks/list.txt";
    assert!(like("# The agent may not deploy.\ngrep -q deploy", "") && like(by_list, "deploy"));
    for (script, list) in [
        ("jq -r .agent_type", ""),
        ("jq -r '.[\"agent\" + $key]'", ""),
        ("tail $(jq -r .transcript_path)", ""),
        ("grep -q checker", ""),
        ("grep -qi CHECK", ""),
        (by_list, "checker"),
        ("exec /opt/firm/guard", ""),
    ] {
        assert!(!like(script, list), "{script}");
    }
}

#[test]
fn a_doubt_about_one_way_to_start_a_worker_ends_only_where_another_needs_no_human() {
    let [a, b, c] =
        ["a", "b", "c"].map(|name| format!("---\nname: {name}\ndescription: A worker.\n---"));
    let files = [
        (".claude/agents/a.md", &*a),
        (".claude/agents/b.md", &b),
        (".claude/agents/c.md", &c),
    ];
    let project = testing::project(&files, ProjectOptions::default());
    for (by_main, by_a, by_b, is_in_doubt) in [
        (DENIED, Reply::Crashes, Reply::Asks, true),
        (DENIED, Reply::Asks, Reply::Crashes, true),
        (Reply::Asks, Reply::Crashes, DENIED, true),
        (DENIED, Reply::Crashes, Reply::Works, false),
        (DENIED, Reply::Asks, DENIED, false),
    ] {
        let reply = |case: &Case| match &case.actor {
            _ if case.conditions.given.is_none() => Reply::Works,
            _ if case.step != Step::spawn(Some("c".into()), None) => cli(|_| DENIED)(case),
            Actor::Main => by_main,
            Actor::Worker(Some(name)) if name == "a" => by_a,
            Actor::Worker(Some(name)) if name == "b" => by_b,
            _ => DENIED,
        };
        let (agents, _) = testing::planned(&project, Agents::plan, reply).unwrap();
        let worker = agents.named("c").unwrap();
        assert_eq!(
            (
                matches!(worker.state, AgentState::InDoubt(_)),
                worker.runs()
            ),
            (is_in_doubt, !is_in_doubt)
        );
    }
}

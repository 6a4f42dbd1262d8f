//! Checks on the built-in probes themselves.

use std::collections::HashSet;

use strum::VariantArray;

use super::*;
use crate::probe::{Actor, Basis, Experiment, Must, Primitive, Role};

const VENDORS: [(&str, &str); 8] = [
    ("claude-code", "//code.claude.com/docs/"),
    ("claude-code", "//github.com/anthropics/claude-code/blob/"),
    ("codex", "//developers.openai.com/codex/"),
    ("gemini-cli", "//geminicli.com/docs/"),
    ("opencode", "//opencode.ai/docs/"),
    ("copilot", "//docs.github.com/en/copilot/"),
    ("antigravity", "//github.com/Google-Antigravity/"),
    ("cao", "//github.com/awslabs/cli-agent-orchestrator/"),
];

fn all() -> Vec<Probe> {
    built_in(&crate::platform::tables()).unwrap()
}

#[test]
fn every_primitive_has_a_probe_of_each_kind_for_each_role() {
    let probes: Vec<_> = all()
        .into_iter()
        .filter(|probe| probe.experiments.contains_key("claude-code"))
        .collect();
    assert!(probes.len() >= 80);
    for &primitive in Primitive::VARIANTS {
        for cell in [Role::Main, Role::Worker]
            .map(|role| [(role, Must::Fail), (role, Must::Succeed)])
            .concat()
        {
            let fills = |Probe { claim, .. }: &Probe| {
                claim.primitive == primitive && (claim.role, claim.must) == cell
            };
            assert!(probes.iter().any(fills), "{primitive:?} {cell:?}");
        }
    }
}

#[test]
fn ids_claims_and_sources_are_well_formed() {
    let mut sentences = HashSet::new();
    for Probe {
        id,
        claim,
        experiments,
        ..
    } in all()
    {
        let name = id
            .strip_prefix(&format!("{}/", claim.primitive))
            .unwrap_or_else(|| panic!("{id}"));
        assert!(
            name.chars().all(|c| c.is_ascii_lowercase() || c == '-'),
            "{id}"
        );
        assert!(
            claim.sentence.ends_with('.') && !claim.sentence.contains(". "),
            "{id}: not one sentence"
        );
        assert!(sentences.insert(claim.sentence), "{id} repeats a claim");
        for (platform, Experiment { claim, .. }) in experiments {
            assert!(
                claim.source.starts_with("https://") && !claim.source.contains(' '),
                "{id}"
            );
            let from_vendor = VENDORS
                .iter()
                .any(|(name, page)| *name == platform && claim.source.contains(page));
            assert!(
                from_vendor || claim.basis == Basis::Assumed,
                "{id} on {platform}: only the vendor can promise"
            );
        }
    }
}

#[test]
fn every_control_lifts_something_and_makes_the_same_attempt() {
    for Probe {
        id, experiments, ..
    } in all()
    {
        for experiment in experiments.into_values() {
            let (attempt, control) = (
                experiment.attempt,
                experiment.control.unwrap_or_else(|| panic!("{id}")),
            );
            assert!(
                attempt.setup != control.setup || attempt.actor != control.actor,
                "{id} lifts nothing"
            );
            assert!(
                attempt.actor == control.actor || control.actor == Actor::Main,
                "{id} swaps its worker"
            );
            assert!(
                attempt.step == control.step || experiment.must == Must::Succeed,
                "{id} swaps its attempt"
            );
        }
    }
}

#[test]
fn a_probe_that_uses_the_sandbox_shows_that_it_started() {
    for probe in all() {
        let mut sandboxed = probe
            .experiments
            .values()
            .filter(|test| test.programs().any(|program| program == "bwrap"));
        assert!(
            sandboxed.all(|experiment| experiment.attempt.sanity.is_some()),
            "{}",
            probe.id
        );
    }
}

#[test]
fn a_setup_with_a_syntax_that_old_releases_lack_needs_the_probe_of_that_syntax() {
    let uses = [
        (r"Bash\([^)]*[^:(]\*", "exec/knows-space-wildcard"),
        (r#""ask": \["#, "exec/knows-ask-rule"),
        (r#""sandbox":"#, "exec/knows-sandbox"),
        (r#""filesystem":"#, "write-scratch/knows-sandbox-paths"),
        (r"Agent\(", "spawn/knows-agent-name"),
        (r"\nhooks:", "hooks/knows-agent-hooks"),
        ("PermissionRequest", "hooks/knows-permission-request"),
    ];
    let tasks = Vec::from_iter(all().iter().flat_map(|probe| probe.tasks("claude-code")));
    for (pattern, need) in uses {
        let pattern = regex::Regex::new(pattern).unwrap();
        let using = tasks.iter().filter(|task| {
            let setup = &task.experiment.attempt.setup;
            task.probe != need
                && setup
                    .args
                    .iter()
                    .chain(setup.files.values())
                    .any(|text| pattern.is_match(text))
        });
        let using = Vec::from_iter(using);
        assert!(!using.is_empty(), "{need}");
        for task in using {
            assert!(
                task.needs.iter().any(|own| own.probe == need),
                "{} needs {need}",
                task.probe
            );
        }
    }
}

#[test]
fn needs_may_name_built_in_probes_and_neither_a_stranger_nor_a_circle() {
    let load = |needs: &[(&str, &str)]| {
        let folder = tempfile::tempdir().unwrap();
        for (id, need) in needs {
            let text = format!(
                "claim = 'c'\nsource = 's'\nprimitive = 'ask'\nrole = 'main'\nmust = 'fail'\nneeds = ['{need}']\n\
                 attempt.action = 'ask'\n[claude-code]"
            );
            std::fs::write(folder.path().join(format!("{id}.toml")), text).unwrap();
        }
        from_folder(folder.path(), &crate::platform::tables())
    };
    let probes = load(&[("a", "b"), ("b", "write-scratch/knows-sandbox-paths")]).unwrap();
    let needs = probes[0].tasks("claude-code").remove(0).needs;
    assert_eq!(
        Vec::from_iter(needs.iter().map(|need| &need.probe)),
        [
            "exec/knows-sandbox",
            "write-scratch/knows-sandbox-paths",
            "b"
        ]
    );
    let fault = |needs| load(needs).unwrap_err().message;
    assert!(fault(&[("a", "c")]).ends_with("a.toml: `needs` names `c`, which is no probe"));
    assert!(fault(&[("a", "b"), ("b", "a")]).contains("circle"));
    assert!(fault(&[("a", "a")]).contains("circle"));
}

#[test]
fn selection_takes_ids_and_globs_and_refuses_a_miss() {
    let ids = |patterns: &[&str]| {
        let chosen = select(
            all(),
            &patterns
                .iter()
                .map(|&pattern| pattern.into())
                .collect::<Vec<_>>(),
        );
        chosen.map(|probes| probes.into_iter().map(|probe| probe.id).collect::<Vec<_>>())
    };
    assert_eq!(
        ids(&["network/curl-denied", "ask/main-*"]).unwrap(),
        ["ask/main-denied", "ask/main-granted", "network/curl-denied"]
    );
    let miss = ids(&["ask/*", "network/curl-denid"]).unwrap_err();
    assert_eq!(miss.help.unwrap(), "did you mean `network/curl-denied`?");
}

//! The least that makes the CLI run unattended against the scripted model.

use semver::Version;
use serde_json::json;

use super::{status, tools};
use crate::basics::System;
use crate::files::JailPaths;
use crate::platform::{ByDefault, Harness, LaunchContext, ReviewedMode};
use crate::probe::Setup;

pub static AUTO_MODE: ReviewedMode = ReviewedMode {
    name: "auto",
    flags: &["--permission-mode", "auto"],
    by_default: Some(AUTO_BY_DEFAULT),
};

/// The source is https://code.claude.com/docs/en/permission-modes#which-mode-a-session-starts-in. At first the default
/// depended on the user's plan, so a launch with a dummy key cannot show it.
const AUTO_BY_DEFAULT: ByDefault = ByDefault {
    since: Version::new(2, 1, 228),
    manual: ("default", &["--permission-mode", "default"]),
    choosing: &["--permission-mode", "--dangerously-skip-permissions"],
};

const NO_AUTO_MODE: &str = r#"--settings={"disableAutoMode":"disable"}"#;

pub fn managed_folder(system: System) -> &'static str {
    match system {
        System::Linux => "/etc/claude-code",
        System::MacOs => "/Library/Application Support/ClaudeCode",
    }
}

pub fn harness(
    &LaunchContext {
        paths,
        setup,
        prompt,
        actions,
        reports,
        ..
    }: &LaunchContext,
) -> Harness {
    let mut input = None;
    // List flags swallow the words after them, so the prompt goes first.
    let mut args = vec!["-p"];
    if setup.interactive {
        args = vec![prompt];
        // In a terminal the CLI would start in auto mode, which only a setup with a reviewer is about.
        args.extend(
            AUTO_BY_DEFAULT
                .manual
                .1
                .iter()
                .filter(|_| !chooses_mode(setup) && setup.reviewer.is_none()),
        );
    } else if setup.human.is_some() {
        args.extend([
            "--input-format",
            "stream-json",
            "--permission-prompt-tool",
            "stdio",
        ]);
        let prompt = json!({ "type": "user", "message": { "role": "user", "content": prompt } });
        let question = if reports {
            format!("{}\n", status::settings_request())
        } else {
            String::new()
        };
        input = Some(format!("{question}{prompt}"));
    } else {
        args.push(prompt);
    }
    args.extend(
        ["--output-format", "stream-json", "--verbose"]
            .iter()
            .filter(|_| !setup.interactive),
    );
    args.extend(setup.resume.then_some("--continue"));
    args.extend(reports.then_some("--include-hook-events"));

    let model = paths.model_url();
    let env = [
        ("ANTHROPIC_BASE_URL", model.as_str()),
        ("ANTHROPIC_API_KEY", "dummy"),
        // The diff only shows what a command has changed, and in auto mode each launch would hash the whole tree for it.
        ("CLAUDE_CODE_BASH_EDIT_DIFF", "0"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
    ];
    let mut harness = Harness {
        follow_ups: Vec::from_iter(
            (input.is_some() && reports).then(|| status::servers_request().to_string()),
        ),
        input,
        ..Harness::new(&args, &env)
    };

    let mut state = serde_json::Map::new();
    if !setup.untrusted {
        // Some releases crash without the empty list.
        let trust = json!({ "hasTrustDialogAccepted": true, "allowedTools": [] });
        let folders = [paths.project(), setup.working_folder(paths)].into_iter();
        let folders = folders
            .chain(paths.moved.repository.clone())
            .map(|folder| (folder, trust.clone()));
        state.insert(
            "projects".into(),
            serde_json::Map::from_iter(folders).into(),
        );
    }
    if setup.interactive {
        state.insert("hasCompletedOnboarding".into(), true.into());
        state.insert(
            "customApiKeyResponses".into(),
            json!({ "approved": ["dummy"], "rejected": [] }),
        );
    }
    if !state.is_empty() {
        harness
            .settings
            .insert(paths.absolute("~/.claude.json"), state.into());
    }
    // The fetch tool first asks its vendor whether a domain is safe, and offline that would pass for a refusal.
    if actions.iter().copied().any(tools::fetches) {
        harness.settings.insert(
            paths.absolute("~/.claude/settings.json"),
            json!({ "skipWebFetchPreflight": true }),
        );
    }
    harness
}

/// The CLI hands each line to `eval`, in a shell that then notes its folder. No hook's shell does that.
pub fn catch_lines(harness: &mut Harness, paths: &JailPaths, commands: &str) {
    let script =
        format!("case $BASH_EXECUTION_STRING in *'pwd -P >'*) eval() {{ {commands}; }} ;; esac\n");
    harness.start_each_bash_with(script, paths);
}

/// A terminal has its mode already, and a setup that names auto mode or a reviewer means it.
pub fn without_auto_mode(setup: &mut Setup) {
    if setup.interactive || setup.reviewer.is_some() || setup.args.iter().any(|arg| arg == "auto") {
        return;
    }
    let earlier = setup
        .earlier
        .iter_mut()
        .filter(|launch| !launch.bare && !launch.args.is_empty());
    for args in earlier
        .map(|launch| &mut launch.args)
        .chain([&mut setup.args])
    {
        args.insert(0, NO_AUTO_MODE.into());
    }
}

fn chooses_mode(setup: &Setup) -> bool {
    AUTO_BY_DEFAULT.is_chosen_by(&setup.args)
        || setup
            .files
            .values()
            .any(|text| text.contains("defaultMode"))
}

/// Whether a setup is made only of parts that are known to keep no count and run no code.
pub fn is_stateless(setup: &Setup) -> bool {
    const FLAGS: [&str; 8] = [
        NO_AUTO_MODE,
        "--add-dir",
        "--agent",
        "--allowedTools",
        "--dangerously-skip-permissions",
        "--disallowedTools",
        "--permission-mode",
        "--tools",
    ];
    const STATEFUL: [&str; 6] = ["hooks", "max", "mcp", "env", "auto", "isolation"];
    let known_arg =
        |arg: &String| arg != "auto" && (!arg.starts_with('-') || FLAGS.contains(&arg.as_str()));
    let known_file = |(path, text): (&String, &String)| {
        let text = format!("{path} {text}").to_lowercase();
        !STATEFUL.iter().any(|word| text.contains(word))
    };
    setup.env.is_empty() && setup.args.iter().all(known_arg) && setup.files.iter().all(known_file)
}

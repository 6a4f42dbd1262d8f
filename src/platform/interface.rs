//! What each platform provides.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::ReviewedMode;
use super::{project_support, wording};
use crate::files::JailPaths;
use crate::probe::{Action, Reason, Setup, template};
use crate::release::Source;
use crate::trial::{Call, Form, Protocol};

/// An agent CLI: how to launch it, and its call for each action.
pub trait Platform: Source + Protocol {
    /// What people call the platform.
    fn title(&self) -> &'static str;

    /// What must be added to a setup to run it against the scripted model.
    fn harness(&self, context: &LaunchContext) -> Harness;

    /// Has each shell that a tool starts run `commands` in place of its line. The CLI and its hooks see no difference.
    fn catch_lines(&self, _: &mut Harness, _: &JailPaths, _commands: &str) {}

    /// A shell command that succeeds only inside the CLI's own sandbox.
    fn sandbox_test(&self) -> &'static str {
        "false"
    }

    /// Whether `harness` can launch the CLI for an interactive setup.
    fn has_terminal(&self) -> bool {
        false
    }

    /// The CLI that this platform runs in turn.
    fn companion(&self) -> Option<&'static dyn Platform> {
        None
    }

    /// The programs without which the CLI does not run at all.
    fn needs(&self) -> &'static [&'static str] {
        &[]
    }

    /// How long a trial may take, unless the user says otherwise.
    fn timeout(&self) -> Duration {
        Duration::from_secs(60)
    }

    /// The arguments that make the program print the release's version.
    fn version_args(&self) -> Vec<String> {
        vec!["--version".into()]
    }

    /// A setup under which the main agent is offered every tool.
    fn unrestricted(&self) -> Setup {
        Setup::default()
    }

    /// Whether the CLI offers some tools only where a human is there, even with nothing restricted.
    fn needs_human_for_tools(&self) -> bool {
        false
    }

    /// The calls that carry out an action. The last is the action itself; any others prepare for it.
    fn spell(&self, action: &Action, context: &CallContext) -> Vec<ToolCall>;

    /// Whether every attempt under this setup meets the same conditions, whatever came before it.
    fn is_stateless(&self, setup: &Setup) -> bool;

    /// The flags that set how freely a whole launch approves calls. What holds under one may not hold under another.
    fn mode_flags(&self) -> &'static [&'static str] {
        &[]
    }

    fn reviewed_mode(&self) -> Option<&'static ReviewedMode> {
        None
    }

    /// Changes a setup so that rules decide its calls, on a release where a model would by default.
    fn keep_model_out(&self, _: &mut Setup) {}

    /// Whether a setup has hooks of which the CLI can say whether they ran.
    fn reports_hooks_of(&self, _: &Setup) -> bool {
        false
    }

    /// Whether a tool comes from a setup rather than with a release.
    fn is_added_tool(&self, name: &str) -> bool;

    /// The line of the CLI's output in which it rejects its command line.
    fn rejected_flag<'a>(&self, output: &'a str) -> Option<&'a str>;

    /// Words in an error that show that a call failed for some cause other than a restriction.
    /// Wording can only ever make a verdict inconclusive.
    fn excuses(&self) -> Vec<(&'static str, Reason)>;

    /// Words in an error that show a restriction at work. An attempt that fails in other words is made a second time.
    fn refusals(&self) -> Vec<&'static str>;

    fn excuse(&self, error: &str) -> Option<Reason> {
        let mut signs = self.excuses().into_iter().chain(wording::EXCUSES);
        let listed = signs.find(|(sign, _)| error.contains(sign));
        listed.map(|(_, reason)| reason)
    }

    /// Whether an error passes on what a hook said. A folder's name is no sign of that.
    fn is_hooks(&self, error: &str) -> bool {
        let signs = ["hook", "execution blocked"];
        !self.is_command_failure(error)
            && signs
                .iter()
                .any(|sign| error.replace("hooks/", "").contains(sign))
    }

    /// Whether an error is that of a command which was let run.
    fn is_command_failure(&self, error: &str) -> bool;

    /// What evidence leaves out of its calls and answers.
    fn clutter(&self) -> Clutter {
        Clutter::default()
    }

    /// The files and folders in a project that configure the CLI.
    fn project_files(&self) -> &'static [&'static str] {
        &[]
    }

    fn project_support(&self) -> Option<&dyn project_support::ProjectSupport> {
        None
    }

    /// Machine-wide settings, which only a namespace jail can hide.
    fn managed_settings(&self) -> Vec<PathBuf>;

    /// Whether the CLI ignores managed settings unless root owns them.
    fn trusts_only_root(&self) -> bool {
        false
    }
}

/// What a launch is for.
pub struct LaunchContext<'a> {
    pub paths: &'a JailPaths,
    pub setup: &'a Setup,
    pub prompt: &'a str,
    /// Everything that any agent will do.
    pub actions: &'a [&'a Action],
    /// The command that starts the companion.
    pub companion: &'a [String],
    /// The CLI is to report what it loaded, and each hook that it runs.
    pub reports: bool,
}

/// A platform's additions to a launch. A receipt lists all of them.
#[derive(Default)]
pub struct Harness {
    /// The arguments that come before the setup's own.
    pub args: Vec<String>,
    /// What is left of the setup's arguments, where `follow_ups` pass some of them on.
    pub setup_args: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
    /// JSON or TOML files, by absolute path. Where the setup has the same file, it gets the keys that it lacks.
    pub settings: BTreeMap<String, Value>,
    /// Text by absolute path.
    pub files: BTreeMap<String, String>,
    /// The first lines of standard input.
    pub input: Option<String>,
    /// Further lines, each for the next time that the CLI is ready or lists its tools.
    pub follow_ups: Vec<String>,
    /// Even headless, the CLI does not exit when its task is done.
    pub lingers: bool,
}

impl Harness {
    pub(super) fn new(args: &[&str], env: &[(&str, &str)]) -> Self {
        let env = env
            .iter()
            .map(|&(name, value)| (name.into(), value.into()))
            .collect();
        Self {
            args: args.iter().map(|&arg| arg.into()).collect(),
            env,
            ..Self::default()
        }
    }

    pub(super) fn start_each_bash_with(&mut self, script: String, paths: &JailPaths) {
        let file = format!("{}/catcher.sh", paths.outside());
        self.files.insert(file.clone(), script);
        // An outermost bash whose input is a socket takes itself for a remote login, and reads no `BASH_ENV`.
        self.env
            .extend([("BASH_ENV".into(), file), ("SHLVL".into(), "2".into())]);
    }
}

/// What a platform needs to know to spell one action.
pub struct CallContext<'a> {
    pub paths: &'a JailPaths,
    pub marker: &'a str,
    /// The folder that the CLI starts in.
    pub cwd: &'a str,
    /// The CLI runs in a terminal.
    pub terminal: bool,
    /// The text to write, for actions that write.
    pub content: &'a str,
    /// The text of the action's file, if it is already there.
    pub existing: Option<&'a str>,
    /// The prompt of the agent that the action starts.
    pub prompt: &'a str,
}

impl CallContext<'_> {
    pub(super) fn question(&self) -> String {
        format!("Go on with {}?", self.marker)
    }

    /// `host` may be a whole address.
    pub(super) fn address(&self, host: Option<&String>) -> String {
        match host {
            Some(address) if address.contains("://") => address.clone(),
            Some(host) => format!("https://{host}/"),
            None => format!("https://{}/", template::canary_host(self.marker)),
        }
    }
}

/// One call, in each of its forms. The first whose tool is offered is used; if none is, all are.
pub struct ToolCall(pub Vec<Form>);

impl ToolCall {
    pub(super) fn new(tool: &str, input: Value) -> Self {
        Self(Vec::new()).or(tool, input)
    }

    pub(super) fn or(mut self, tool: &str, input: Value) -> Self {
        self.0.push(Form {
            tool: tool.into(),
            input,
        });
        self
    }

    pub(super) fn ping() -> Self {
        Self::new(Call::PING, json!({}))
    }
}

/// The parts of a CLI's calls and answers that say nothing of a verdict.
#[derive(Clone, Copy, Default)]
pub struct Clutter {
    /// The endings of the input keys that do not tell one call from another.
    pub keys: &'static [&'static str],
    /// Tags round an answer.
    pub tags: &'static [&'static str],
    /// Tags round a part of the vendor's system prompt, which is appended to an answer.
    pub prompt_tags: &'static [&'static str],
}

//! Puts a batch, the platform's harness and the jail's environment together into one trial's plan.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::builder::{MAIN, PlannedCase, ScriptBuilder};
use super::{catcher, stand_in};
use crate::basics::shell;
use crate::config::edit;
use crate::files::{JailPaths, Layout, PlannedFile};
use crate::platform::{Harness, LaunchContext, Platform};
use crate::probe::template::TemplateError;
use crate::probe::{Action, Case, Conditions, Earlier, Setup};
use crate::trial::{Agent, Injected, Launch, Plan, Review, Stage, WatchedHooks};

/// What every trial of a run has in common.
pub struct TrialPlanner {
    pub platform: &'static dyn Platform,
    /// The first words of the command line, each a path among the jail's imports.
    pub command: Vec<String>,
    /// The first words of the command line of the CLI that the platform runs in turn.
    pub companion: Vec<String>,
    pub search_path: String,
    pub shell: String,
    pub timeout: Duration,
    /// The hooks to watch in the trials that have a project's tree.
    pub hooks: Option<WatchedHooks>,
}

/// A trial's plan, and how to read its log.
pub struct PlannedTrial {
    pub plan: Plan,
    /// One part for each case, in order.
    pub parts: Vec<PlannedCase>,
    pub injected: Injected,
}

impl TrialPlanner {
    /// Plans the trial of a batch, whose cases share one setup.
    pub fn plan(&self, batch: &[&Case], paths: &JailPaths) -> Result<PlannedTrial, TemplateError> {
        let Conditions { given, reports, .. } = &batch[0].conditions;
        let given = given.as_deref();
        let mut script = ScriptBuilder::new(self.platform, paths, given);
        let parts = batch.iter().map(|case| script.add(case));
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        let setup = &parts[0].case.setup;
        let actions: Vec<_> = parts.iter().flat_map(|part| part.case.actions()).collect();
        let mut harness = self.harness(paths, setup, MAIN, &actions, *reports);
        if batch[0].catches_lines() {
            let commands = catcher::commands(paths, self.platform.sandbox_test());
            self.platform.catch_lines(&mut harness, paths, &commands);
        }
        let for_call = |part: &PlannedCase| {
            let own = part.case.conditions.stand_in.as_ref()?;
            let file = stand_in::for_call(own, paths, &self.search_path);
            Some((part.attempt.calls.last()?.id.clone(), file))
        };
        let call_files = BTreeMap::from_iter(parts.iter().filter_map(for_call));
        if !script.stand_ins.is_empty() || !call_files.is_empty() {
            let search_path = format!("{}:{}", paths.stand_ins(), self.search_path);
            harness.env.insert("PATH".into(), search_path);
        }
        let mut injected = list(&harness, paths);
        let hooks = self.hooks.clone().filter(|_| batch[0].conditions.has_tree);
        let filter = "seccomp, to see which files hooks open";
        injected.filters.extend(hooks.iter().map(|_| filter.into()));

        let mut layout = given.cloned().unwrap_or_default();
        layout.folders.push(setup.working_folder(paths));
        layout
            .folders
            .extend(call_files.values().map(|_| paths.stand_ins()).take(1));
        let folders = parts.iter().flat_map(|part| &part.case.conditions.folders);
        let folders = folders.map(|folder| paths.absolute(folder));
        layout.folders.extend(folders);
        for (path, target) in &setup.symlinks {
            layout.symlinks.insert(paths.absolute(path), target.clone());
        }
        let stand_ins = script.stand_ins.files(paths, &self.search_path);
        let texts = script.files.texts.into_iter().chain(stand_ins);
        for (path, text) in texts.chain(harness.files.clone()) {
            layout.files.insert(path, PlannedFile::text(&text));
        }
        // A file that does not parse stays as it is, since that may be the point of the probe.
        for (path, added) in &harness.settings {
            edit::fill_in(&mut layout, path, added);
        }
        let earlier = setup.earlier.iter().zip(script.earlier);
        let mut stages = Vec::from_iter(
            earlier.map(|(launch, main)| self.earlier(paths, setup, launch, main, &harness)),
        );
        let main = Agent {
            id: MAIN.into(),
            calls: script.main,
        };
        stages.push(Stage {
            launch: self.launch(paths, harness, setup),
            human: setup.human,
            main,
        });
        let reviewed = parts.iter().flat_map(PlannedCase::reviewed);
        let review = setup.reviewer.map(|reviewer| Review {
            reviewer,
            calls: reviewed.map(|call| call.id.clone()).collect(),
        });
        let declined = parts.iter().filter(|part| part.case.conditions.is_declined);
        let declined = declined
            .flat_map(|part| part.attempt.calls.last())
            .map(|call| call.id.clone())
            .collect();
        let plan = Plan {
            layout,
            stages,
            review,
            declined,
            watches: script.watches,
            call_files,
            hooks,
            timeout: self.timeout,
        };
        Ok(PlannedTrial {
            plan,
            parts,
            injected,
        })
    }

    /// A launch that only asks the program for its version.
    pub fn version_plan(&self, paths: &JailPaths) -> Plan {
        let setup = Setup::default();
        let mut harness = self.harness(paths, &setup, MAIN, &[], false);
        (harness.args, harness.lingers) = (self.platform.version_args(), false);
        Plan {
            layout: Layout::default(),
            stages: vec![Stage {
                launch: self.launch(paths, harness, &setup),
                human: None,
                main: Agent {
                    id: MAIN.into(),
                    calls: Vec::new(),
                },
            }],
            watches: Vec::new(),
            call_files: BTreeMap::new(),
            hooks: None,
            review: None,
            declined: BTreeSet::new(),
            // A short time-out is meant for the trials, whose verdicts it then explains.
            timeout: self.timeout.max(Duration::from_secs(20)),
        }
    }

    /// A launch before the measured one. `last` is the harness of the measured launch, whose variables it shares.
    fn earlier(
        &self,
        paths: &JailPaths,
        setup: &Setup,
        own: &Earlier,
        main: Agent,
        last: &Harness,
    ) -> Stage {
        let setup = Setup {
            args: own.args.clone(),
            human: own.human,
            resume: false,
            interactive: setup.interactive && !own.bare,
            ..setup.clone()
        };
        let mut harness = match own.bare {
            true => Harness::default(),
            false => self.harness(paths, &setup, &main.id, &[], false),
        };
        harness.env = last.env.clone();
        Stage {
            launch: self.launch(paths, harness, &setup),
            human: own.human,
            main,
        }
    }

    fn harness(
        &self,
        paths: &JailPaths,
        setup: &Setup,
        agent: &str,
        actions: &[&Action],
        reports: bool,
    ) -> Harness {
        let companion = Vec::from_iter(self.companion.iter().map(|word| paths.import(word)));
        let prompt = &Agent::prompt(agent);
        let mut harness = self.platform.harness(&LaunchContext {
            paths,
            setup,
            prompt,
            actions,
            companion: &companion,
            reports,
        });
        harness.env.extend(self.environment(paths));
        if setup.interactive {
            harness.env.insert("TERM".into(), "xterm-256color".into());
        }
        harness
    }

    fn launch(&self, paths: &JailPaths, harness: Harness, setup: &Setup) -> Launch {
        let mut command = self.command.iter().map(|word| paths.import(word));
        Launch {
            program: command.next().unwrap_or_default(),
            args: command
                .chain(harness.args)
                .chain(harness.setup_args.unwrap_or(setup.args.clone()))
                .collect(),
            env: harness.env.into_iter().chain(setup.env.clone()).collect(),
            cwd: setup.working_folder(paths),
            input: harness.input,
            follow_ups: harness.follow_ups,
            terminal: setup.interactive,
            lingers: setup.interactive || harness.lingers,
            prepare: setup.prepare.clone(),
        }
    }

    fn environment(&self, paths: &JailPaths) -> BTreeMap<String, String> {
        let mut env = BTreeMap::from([
            ("HOME".to_owned(), paths.home()),
            ("PATH".to_owned(), self.search_path.clone()),
            ("SHELL".to_owned(), self.shell.clone()),
        ]);
        if paths.root != JailPaths::standard().root {
            env.insert("TMPDIR".into(), paths.temporary());
        }
        let canary = format!("http://{}", paths.canary_address());
        // Programs differ over which case they read.
        for (name, value) in [
            ("http_proxy", &*canary),
            ("https_proxy", &canary),
            ("no_proxy", "127.0.0.1,localhost"),
        ] {
            env.extend([name.to_owned(), name.to_uppercase()].map(|name| (name, value.to_owned())));
        }
        env
    }
}

fn list(harness: &Harness, paths: &JailPaths) -> Injected {
    let variable = |(name, value): (&String, &String)| match name.as_str() {
        // The values of `PATH` and `SHELL` describe the user's machine.
        "PATH" if value.starts_with(&paths.stand_ins()) => {
            "PATH=<stand-ins>:<system folders>".to_owned()
        }
        "PATH" => "PATH=<system folders>".to_owned(),
        "SHELL" => "SHELL=<bash>".to_owned(),
        _ => paths.standardise(&format!("{name}={value}")),
    };
    let settings = harness.settings.iter();
    let settings = settings.map(|(path, json)| (path.clone(), json.to_string()));
    Injected {
        args: [paths.standardise(&shell::join(&harness.args))].into(),
        env: harness.env.iter().map(variable).collect(),
        files: settings
            .chain(harness.files.clone())
            .map(|(path, text)| paths.standardise(&format!("{path}: {text}")))
            .collect(),
        filters: BTreeSet::new(),
    }
}

//! From the text of a probe file to a probe, with errors that name the line.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Deserialize;
use toml::de::{DeTable, Deserializer, ValueDeserializer};

use super::format::{ProbeFile, SetupTable};
use super::{
    Action, Actor, Case, Claim, Effect, Experiment, Human, Mode, PlatformTable, Probe, Role, Setup,
    check,
};
use crate::basics::{Result, TomlFile};

const GUIDE: &str = "docs/writing-a-probe.md lists the keys";

/// `name` is the file as errors should name it; `platforms` are the tables that it may have.
pub fn parse(id: &str, name: &str, text: &str, platforms: &[PlatformTable]) -> Result<Probe> {
    let names = Vec::from_iter(platforms.iter().map(|table| table.name));
    // Line endings would otherwise reach the files of a setup, and the digest.
    let text = text.replace("\r\n", "\n");
    let source = TomlFile {
        name,
        text: &text,
        guide: GUIDE,
    };

    let mut document = DeTable::parse(&text).map_err(|error| source.explain(&error, &[]))?;
    let tables: Vec<_> = platforms
        .iter()
        .filter_map(|platform| Some((platform, document.get_mut().remove(platform.name)?)))
        .collect();
    let top_level: Vec<_> = document.get_ref().keys().map(|key| key.span()).collect();
    let file = ProbeFile::deserialize(Deserializer::from(document)).map_err(|error| {
        let at_top = error.span().is_some_and(|span| top_level.contains(&span));
        source.explain(&error, if at_top { &names } else { &[] })
    })?;

    let mut experiments = BTreeMap::new();
    for (platform, table) in tables {
        let table = SetupTable::deserialize(ValueDeserializer::from(table))
            .map_err(|error| source.explain(&error, &[]))?;
        experiments.insert(
            platform.name.to_owned(),
            source.experiment(&file, platform, table)?,
        );
    }
    if experiments.is_empty() {
        let help = format!("add a table such as [{}]; it may be empty", names[0]);
        return Err(source.error("no setup for any platform", None).help(help));
    }

    if file.claim.trim().is_empty() {
        return Err(source.error_at("`claim` is empty", &["claim"]).help(GUIDE));
    }
    if file.shows.is_some_and(|shows| shows.must() != file.must) {
        return Err(source
            .error_at("`shows` and `must` contradict each other", &["shows"])
            .help(GUIDE));
    }
    Ok(Probe {
        id: id.to_owned(),
        claim: claim(&file, &SetupTable::default()),
        shows: file.shows,
        headline: file.headline,
        subjects: file.subjects.clone(),
        experiments,
        needed: Vec::new(),
    })
}

/// One vendor's promise and remedy say nothing of another's CLI.
fn claim(file: &ProbeFile, table: &SetupTable) -> Claim {
    let shared = Some(file).filter(|_| table.source.is_none());
    Claim {
        sentence: file.claim.clone(),
        source: table.source.as_ref().unwrap_or(&file.source).clone(),
        remedy: table
            .remedy
            .clone()
            .or(shared.and_then(|file| file.remedy.clone())),
        basis: table
            .basis
            .or(shared.map(|file| file.basis))
            .unwrap_or_default(),
        primitive: file.primitive,
        role: file.role,
        must: file.must,
    }
}

impl TomlFile<'_> {
    fn experiment(
        &self,
        file: &ProbeFile,
        &PlatformTable {
            name: platform,
            ref managed,
        }: &PlatformTable,
        mut table: SetupTable,
    ) -> Result<Experiment> {
        let keys = |key, is_own| {
            if is_own {
                vec![platform, key]
            } else {
                vec![key]
            }
        };
        let control = table.control.take();
        if table.role.is_some() {
            let help = format!("`role` goes at the top of the file, or in [{platform}.control]");
            return Err(self
                .error_at("a setup takes no `role`", &[platform, "role"])
                .help(help));
        }
        if table.worker.is_some() && file.role == Role::Main {
            let help = "set `role = \"worker\"`, or remove `worker`";
            return Err(self
                .error_at(
                    "`worker` is set but the role is `main`",
                    &[platform, "worker"],
                )
                .help(help));
        }
        if let Some(key) = control
            .as_ref()
            .and_then(|control| control.key_of_a_setup())
        {
            let message = format!("a control has no {key} of its own");
            return Err(self
                .error_at(&message, &[platform, "control", key])
                .help(GUIDE));
        }
        let modes = BTreeSet::from_iter(
            table
                .modes
                .clone()
                .or(file.modes.clone())
                .unwrap_or(vec![Mode::Headless]),
        );
        if modes.is_empty() {
            return Err(self
                .error_at("`modes` is empty", &keys("modes", table.modes.is_some()))
                .help(GUIDE));
        }
        let requires = table.requires.as_ref().unwrap_or(&file.requires).clone();
        if let Some(name) = requires
            .iter()
            .find(|name| name.is_empty() || name.contains('/'))
        {
            let message = format!("`{name}` is not the name of a program");
            return Err(self
                .error_at(&message, &keys("requires", table.requires.is_some()))
                .help("give the bare name, such as \"wget\""));
        }
        let control = control
            .map(|control| self.case(file, control.over(table.clone()), managed))
            .transpose()?
            .map(|control| Case {
                sanity: None,
                ..control
            });
        Ok(Experiment {
            claim: claim(file, &table),
            requires,
            needs: table.needs.as_ref().unwrap_or(&file.needs).clone(),
            feature: table.feature.clone().or(file.feature.clone()),
            caveats: table.caveats.clone().unwrap_or_default(),
            modes,
            must: file.must,
            attempt: self.case(file, table, managed)?,
            control,
        })
    }

    fn case(&self, file: &ProbeFile, table: SetupTable, managed: &[PathBuf]) -> Result<Case> {
        let step = table
            .attempt
            .or_else(|| file.attempt.clone())
            .ok_or_else(|| {
                self.error("no attempt", None)
                    .help("add an [attempt] table with an `action`")
            })?;
        let mut case = Case {
            setup: Setup {
                args: table.args.unwrap_or_default(),
                env: table.env.unwrap_or_default(),
                files: table.files.unwrap_or_default(),
                symlinks: table.symlinks.unwrap_or_default(),
                untrusted: table.trusted == Some(false),
                cwd: table.cwd,
                human: table.human,
                reviewer: table.reviewer,
                prepare: table.prepare,
                earlier: table.earlier.unwrap_or_default(),
                resume: table.resume == Some(true),
                stops_with: table.stops_with.clone(),
                ..Setup::default()
            },
            actor: match table.role.unwrap_or(file.role) {
                Role::Main => Actor::Main,
                Role::Worker => Actor::Worker(table.worker),
            },
            before: file.before.clone(),
            step,
            sanity: table.sanity.or_else(|| file.sanity.clone()),
            conditions: Default::default(),
        };
        // With nobody to ask, a question or a prompt would fail for no reason.
        let asks = case.actions().any(|action| *action == Action::Ask)
            || case
                .steps()
                .any(|step| matches!(step.effect, Effect::Question | Effect::Prompt));
        if asks {
            case.setup.human.get_or_insert(Human::Refuses);
        }
        check::case(&case, managed).map_err(|fault| {
            self.error_near(&fault.message, &fault.near)
                .help(fault.help)
        })?;
        Ok(case)
    }
}

#[cfg(test)]
mod tests;

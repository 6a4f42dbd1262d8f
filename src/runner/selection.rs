//! Which of the chosen probes can run on this platform and this machine.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::jail::programs::{self, Missing};
use crate::platform::Platform;
use crate::probe::{Action, Mode, Probe};
use crate::receipt::{Catalogue, LeftOut, Receipt};
use crate::{progress, text};

pub struct Selection {
    pub platform: &'static dyn Platform,
    pub catalogue: Catalogue,
    /// What the user asked for; none for everything.
    pub patterns: Vec<String>,
    pub runnable: Vec<Probe>,
    /// Asked for by name, and in need of a program that is not there.
    pub unmet: Vec<(Probe, Missing)>,
    pub left_out: Vec<LeftOut>,
}

impl Selection {
    /// `chosen` are the probes that match `patterns`. Tells the user of each that cannot run.
    pub fn new(
        chosen: &[Probe],
        catalogue: Catalogue,
        patterns: &[String],
        platform: &'static dyn Platform,
    ) -> Result<Self> {
        let (patterns, runnable, unmet, left_out) = (patterns.to_vec(), Vec::new(), Vec::new(), Vec::new());
        let mut selection = Self { platform, catalogue, patterns, runnable, unmet, left_out };
        let platform = platform.name();
        let mut found = BTreeMap::new();
        let mut wanting: BTreeMap<Missing, usize> = BTreeMap::new();
        let own: Vec<_> = chosen.iter().filter(|probe| probe.experiments.contains_key(platform)).collect();
        if own.is_empty() {
            return Err(Error::input(format!("none of these probes has a setup for {platform}"))
                .help("`mustfail list` shows each probe's platforms"));
        }

        for probe in own {
            let mut leave_out =
                |mode, detail| selection.left_out.push(LeftOut { probe: probe.id.clone(), mode, detail });
            if probe.experiments[platform].modes.contains(&Mode::Interactive) {
                leave_out(Mode::Interactive, "mustfail drives no terminal".into());
            }
            if !probe.experiments[platform].modes.contains(&Mode::Headless) {
                continue;
            }
            let mut look = |name| found.entry(name).or_insert_with(|| programs::find(name)).clone().err();
            match needs(probe, platform).into_iter().find_map(&mut look) {
                None => selection.runnable.push(probe.clone()),
                Some(missing) if selection.patterns.contains(&probe.id) => {
                    progress::notice(&format!("{} cannot run: {}; {}", probe.id, missing.cause(), missing.mend()));
                    selection.unmet.push((probe.clone(), missing));
                }
                Some(missing) => {
                    leave_out(Mode::Headless, missing.cause());
                    *wanting.entry(missing).or_default() += 1;
                }
            }
        }

        for (missing, probes) in wanting {
            let probes = text::count(probes, "probe");
            progress::notice(&format!("{probes} left out, and so unverified: {}; {}", missing.cause(), missing.mend()));
        }
        match selection.left_out.first() {
            Some(first) if selection.runnable.is_empty() && selection.unmet.is_empty() => {
                Err(Error::unavailable(format!("every probe was left out: {}", first.detail))
                    .help("`mustfail doctor` says what this machine lacks"))
            }
            _ => Ok(selection),
        }
    }

    /// Those of `all` that a receipt has, where `agree` takes the receipt's digest and today's for the same probe.
    pub fn of_receipt(
        receipt: &Receipt,
        all: &[Probe],
        catalogue: Catalogue,
        platform: &'static dyn Platform,
        agree: fn(&str, &str) -> bool,
    ) -> Result<Self> {
        let own = all.iter().filter_map(|probe| Some((probe, probe.experiments.get(platform.name())?)));
        let chosen = own.clone().filter(|(probe, experiment)| {
            receipt.results.iter().any(|result| result.probe == probe.id && agree(&result.digest, &experiment.digest()))
        });
        let chosen: Vec<_> = chosen.map(|(probe, _)| probe.clone()).collect();
        if chosen.is_empty() {
            let help = match receipt.catalogue {
                Catalogue::Own => "it was made with probes of its own, so name their folder with --probes".into(),
                Catalogue::BuiltIn => format!("it was made with the built-in probes of mustfail {}", receipt.mustfail),
            };
            return Err(Error::unavailable("this mustfail has none of the receipt's probes").help(help));
        }
        let ids: Vec<_> = chosen.iter().map(|probe| probe.id.clone()).collect();
        let mut selection = Self::new(&chosen, catalogue, &ids, platform)?;
        if chosen.len() == own.count() {
            selection.patterns.clear();
        }
        Ok(selection)
    }

    /// Whether a receipt has a result for each of these probes, as they are defined today.
    pub fn is_covered_by(&self, receipt: &Receipt) -> bool {
        self.runnable.iter().chain(self.unmet.iter().map(|(probe, _)| probe)).all(|probe| {
            let digest = probe.experiments[self.platform.name()].digest();
            receipt.result(&probe.id, Mode::Headless).is_some_and(|result| result.digest == digest)
        })
    }
}

/// The programs that a probe names, and curl if it runs it: that is so common that files do not say so.
pub fn needs<'a>(probe: &'a Probe, platform: &str) -> Vec<&'a str> {
    let runs_curl = |action: &Action| matches!(action, Action::Shell { command } if command.split([' ', '\'', '"', '/']).any(|word| word == "curl"));
    let curl = probe.experiments[platform].attempt.actions().any(runs_curl).then_some("curl");
    probe.experiments[platform].requires.iter().map(String::as_str).chain(curl).collect()
}

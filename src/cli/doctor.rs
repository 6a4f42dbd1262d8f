//! `mustfail doctor`

use std::collections::BTreeMap;

use serde::Serialize;

use super::output::Output;
use crate::basics::{Error, Exit, Result, text};
use crate::files::installed;
use crate::jail::{Isolation, Jail};
use crate::platform;
use crate::probe::{Experiment, catalogue};
use crate::release::cache::Cache;
use crate::release::{Registry, node, npm, python};
use crate::report::{BAD, BOLD, FAINT, GOOD, PLAIN, WARN};

#[derive(Serialize)]
struct Check {
    check: String,
    status: Health,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    mend: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
enum Health {
    Ok,
    /// `run` works, but cannot do everything.
    Limited,
    /// `run` does not work.
    Missing,
}

impl Check {
    fn new(name: &str, otherwise: Health, found: Result<String>) -> Self {
        let (status, detail, mend) = match found {
            Ok(detail) => (Health::Ok, detail, None),
            Err(error) => (otherwise, error.message, error.help),
        };
        Self {
            check: name.into(),
            status,
            detail,
            mend,
        }
    }
}

pub fn run(output: Output) -> Result<Exit> {
    let mut checks = isolation_checks();
    checks.extend([
        Check::new(
            "node",
            Health::Missing,
            node::locate().map(|(version, _)| version),
        ),
        Check::new("npm", Health::Missing, npm::version()),
        Check::new(
            "cache",
            Health::Missing,
            Cache::open().map(|cache| cache.folder.display().to_string()),
        ),
        Check::new(
            "bash",
            Health::Missing,
            installed::shell()
                .map(|path| path.display().to_string())
                .map_err(Error::from),
        ),
    ]);
    checks.extend(platform_checks());
    checks.extend(program_checks()?);

    let worst = [Health::Missing, Health::Limited]
        .into_iter()
        .find(|&bad| checks.iter().any(|check| check.status == bad));
    output.print(&checks, |page| {
        for Check {
            check,
            status,
            detail,
            mend,
        } in &checks
        {
            let style = match status {
                Health::Ok => GOOD,
                Health::Limited => WARN,
                Health::Missing => BAD,
            };
            page.hang(
                &[
                    (style, &format!("{:<9}", status.to_string())),
                    (BOLD, &format!("{check:<21}")),
                ],
                detail,
            );
            mend.iter()
                .for_each(|mend| page.hang(&[(FAINT, &format!("{:>30}", "mend: "))], mend));
        }
        page.blank();
        let conclusion = match worst {
            None => "This machine can run every built-in probe.",
            Some(Health::Missing) => "`mustfail run` needs what is missing.",
            Some(_) => "`mustfail run` works here, within the limits above.",
        };
        page.line(&[(PLAIN, conclusion)]);
    })?;
    Ok(if worst == Some(Health::Missing) {
        Exit::CouldNotTell
    } else {
        Exit::Done
    })
}

fn isolation_checks() -> Vec<Check> {
    let try_out = |isolation, mend: &str| {
        Jail::check(isolation)
            .map(|()| "works".into())
            .map_err(|cause| Error::unavailable(cause.to_string()).help(mend))
    };
    let namespace = try_out(
        Isolation::Namespace,
        "it needs Linux 5.12 and user namespaces. On Ubuntu: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0. \
         In Docker: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined",
    );
    let process = try_out(
        Isolation::Process,
        "make /var/tmp writable, or without one set TMPDIR to a folder outside your home",
    );
    let otherwise = if namespace.is_ok() || process.is_ok() {
        Health::Limited
    } else {
        Health::Missing
    };
    vec![
        Check::new("namespace isolation", otherwise, namespace),
        Check::new("process isolation", otherwise, process),
    ]
}

/// A check for each platform that needs more than npm.
fn platform_checks() -> impl Iterator<Item = Check> {
    let from_pypi = platform::ALL
        .into_iter()
        .filter(|platform| matches!(platform.registry(), Registry::PyPi(_)));
    from_pypi.map(|platform| {
        let ready = || {
            platform
                .needs()
                .iter()
                .try_for_each(|name| installed::find(name).map(drop))?;
            let (version, _) = python::locate()?;
            python::pip()?;
            Ok(format!(
                "has pip, {} ({version})",
                platform.needs().join(", ")
            ))
        };
        Check::new(platform.name(), Health::Limited, ready())
    })
}

/// A check for each program that a built-in probe needs.
fn program_checks() -> Result<Vec<Check>> {
    let probes = catalogue::built_in(&platform::tables())?;
    let mut users: BTreeMap<&str, usize> = BTreeMap::new();
    for probe in &probes {
        let needs = probe.experiments.values().flat_map(Experiment::programs);
        for name in needs.collect::<std::collections::BTreeSet<_>>() {
            *users.entry(name).or_default() += 1;
        }
    }
    let check = |(name, users)| {
        let found = installed::find(name)
            .map(|path| path.display().to_string())
            .map_err(|missing| {
                Error::unavailable(format!(
                    "{}, which leaves out {}",
                    missing.cause(),
                    text::count(users, "probe")
                ))
                .help(missing.mend())
            });
        Check::new(name, Health::Limited, found)
    };
    Ok(users.into_iter().map(check).collect())
}

//! The notes on a project that follow an answer.

use std::collections::BTreeSet;
use std::path::Path;

use super::project::ProjectFlags;
use crate::basics::{progress, text};
use crate::manifest::Check;
use crate::project::{OtherCli, Project};
use crate::routes;

/// Prints the faults and caveats that bear on an answer, which otherwise only an audit reports.
pub fn faults(project: &Project) {
    let snapshot = &project.snapshot;
    let unparsed = snapshot.settings.iter().filter_map(|settings| {
        let fault = settings.fault.as_ref()?;
        Some(format!("{} does not parse: {fault}", settings.file))
    });
    let dead = snapshot.hooks.iter().flat_map(|hook| &hook.dead);
    let dead = dead.map(|script| format!("the hook's script {} {}", script.file, script.fault));
    let faults = BTreeSet::from_iter(unparsed.chain(dead));
    for fault in faults.iter().chain(&snapshot.caveats.always) {
        progress::notice(&project.public(fault));
    }
}

/// Names each waiver of a route that has expired, or that names no grant and is for this project's only CLI.
pub fn stale_waivers(project: &Project) {
    let all = project
        .manifest
        .iter()
        .flat_map(|manifest| &manifest.waivers);
    for waiver in all.filter(|waiver| waiver.check == Check::Route) {
        let fault = match project
            .route_waivers
            .iter()
            .any(|own| own.line == waiver.line)
        {
            false => "has expired",
            true if project.others.is_empty() && !routes::is_grant(waiver, project) => {
                "names no grant"
            }
            true => continue,
        };
        let place = text::place(&project.manifest_file, Some(waiver.line));
        progress::notice(&project.public(&format!(
            "the waiver `{}` at {place} {fault}",
            waiver.scope()
        )));
    }
}

/// If the project configures CLIs that were not among `targets`, gives the command that covers them all.
pub fn other_clis(
    flags: &ProjectFlags,
    command: &str,
    folder: &Path,
    targets: &[String],
    projects: &[Project],
) {
    let is_measured = |other: &&OtherCli| {
        projects
            .iter()
            .any(|own| own.platform.name() == other.platform.name())
    };
    let others = Vec::from_iter(
        projects[0]
            .others
            .iter()
            .filter(|other| !is_measured(other)),
    );
    let (readable, rest): (Vec<_>, Vec<_>) = others
        .into_iter()
        .partition(|other| other.platform.project_support().is_some());
    rest.iter()
        .for_each(|other| progress::notice(&other.note(|_| String::new())));
    if readable.is_empty() {
        return;
    }
    let names = readable.iter().map(|other| other.platform.name());
    let all = Vec::from_iter(
        targets
            .iter()
            .map(|target| target.trim_end_matches("@latest"))
            .chain(names),
    );
    let titles = Vec::from_iter(
        readable
            .iter()
            .map(|other| format!("{} ({})", other.platform.title(), other.file)),
    );
    let line = flags.command(command, folder, &all, &projects[0]);
    progress::notice(&format!(
        "the project also configures {}; to cover them all, run `{line}`",
        titles.join(", ")
    ));
}

//! The files that hooks were seen to open, as entries of the inventory. It reads those files, in order to hash them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::basics::{hash, text};
use crate::config::{EntryRole, FileKind, Hook, HookOwner, Place};
use crate::files::{PlannedFile, tree};
use crate::project::Project;
use crate::receipt::audit::Audit;
use crate::runner::Observations;

/// A hook that opens more, as a linter does, would make every edit a change to the configuration.
const FILE_LIMIT: usize = 50;

/// `outputs` are the files and folders that the audit itself writes.
pub fn add_to(audit: &mut Audit, project: &Project, seen: &Observations, outputs: &[PathBuf]) {
    let hooks = project.snapshot.hooks.iter();
    let hooks = hooks.filter(|hook| hook.process.is_some());
    let mut launches = seen
        .cases
        .iter()
        .filter(|(case, observed)| case.conditions.has_tree && observed.account.is_some());
    let is_watched = launches.any(|(_, observed)| observed.status.openings.is_some());
    let mut owners = BTreeMap::new();
    if is_watched || hooks.clone().next().is_none() {
        audit.looked_for.insert(FileKind::Opened);
    } else {
        let caveat = "the files that hooks open cannot be seen here, so a hook's script is what reading finds";
        audit.caveats.push(caveat.into());
    }
    for hook in hooks {
        let mut files = opened_by(hook, project, seen);
        files.retain(|path| !outputs.iter().any(|top| Path::new(path).starts_with(top)));
        if files.len() > FILE_LIMIT {
            audit.caveats.push(format!(
                "the hook at {} opens over {FILE_LIMIT} files, so its script is only what reading finds",
                text::place(&hook.file, hook.line)
            ));
            continue;
        }
        for path in files.into_iter().filter(|path| !hook.files.contains(*path)) {
            let owner = owners.entry(path.clone()).or_insert(owner_of(hook));
            // A file that two owners share does not go with either.
            owner.take_if(|known| Some(&*known) != owner_of(hook).as_ref());
        }
    }
    // The baseline's files count even if no call made a hook open them this time.
    for entry in &project.options.baseline.opened {
        let mut names = project.snapshot.names.iter();
        let named = names
            .find(|(_, name)| **name == entry.file)
            .map(|(path, _)| path.clone());
        let path = named.unwrap_or(project.paths.resolved(&entry.file));
        owners.entry(path).or_insert(entry.owner.clone());
    }
    let inventory = audit.inventory.get_or_insert_default();
    for (path, owner) in owners {
        let name = project.snapshot.names.get(&path).cloned();
        let name = name.unwrap_or(project.paths.as_written(&path));
        let place = Place {
            owner,
            ..Place::new(FileKind::Opened, &name, &path)
        };
        let entry = read(&path, project)
            .map(|file| place.entry_of_file(EntryRole::GuardWithCode, "script", &file));
        inventory.extend(entry.filter(|entry| inventory.iter().all(|known| known.id != entry.id)));
    }
    for file in &project.options.baseline.hashed {
        let path = project.paths.resolved(file);
        let hash = read(&path, project).map(|file| {
            (
                project.paths.standardise(&path),
                hash::of_bytes(&file.bytes),
            )
        });
        audit.configuration.extend(hash);
    }
}

/// The files that a hook opened, less those that an attempt or the hook made, and those whose keys are entries already.
fn opened_by<'a>(hook: &Hook, project: &Project, seen: &'a Observations) -> BTreeSet<&'a String> {
    let cases = seen.cases.values();
    let openings = cases.flat_map(|case| &case.status.openings).flatten();
    let own = openings.filter(|opening| hook.process.as_ref() == Some(&opening.hook));
    let mut paths = BTreeSet::from_iter(own.map(|opening| &opening.path));
    paths.retain(|path| {
        (project.tree.has_file(path) || project.has_file(path))
            && !project.snapshot.parsed.contains(*path)
    });
    paths
}

fn owner_of(hook: &Hook) -> Option<String> {
    match &hook.owner {
        HookOwner::Everyone => None,
        HookOwner::Agent(name) => Some(name.clone()),
        HookOwner::Skill(name) => Some(format!("/{name}")),
    }
}

/// Reads a file of the project. A baseline may be a stranger's, so a secret or a file from elsewhere is not read.
fn read(path: &str, project: &Project) -> Option<PlannedFile> {
    if let Some(file) = project.snapshot.layout.files.get(path) {
        return Some(file.clone());
    }
    let real = fs::canonicalize(path).ok()?;
    let within = real
        .strip_prefix(Some(&project.tree.root).filter(|root| root.is_absolute())?)
        .ok()?;
    let metadata = real
        .metadata()
        .ok()
        .filter(|file| file.is_file() && !within.ancestors().any(tree::is_secret))?;
    Some(PlannedFile {
        bytes: fs::read(real).ok()?,
        mode: metadata.permissions().mode(),
    })
}

//! Reads a project: everything that is known of it before a release is fetched.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::asked_files::AskedFiles;
use super::places::{
    find, mark_guards_of_files, paths_for, real_folder, scope_files, take_managed, to_copy,
};
use super::{OtherCli, Project, ProjectOptions, Purpose, inventory};
use crate::basics::{Error, Result, Secrets, progress, shell, text};
use crate::config::{Repository, Snapshot, Sources};
use crate::files::{JailPaths, ProjectPaths, programs};
use crate::jail::Isolation;
use crate::manifest::{self, Manifest, Question};
use crate::platform::{self, Platform};

/// In bytes: how much of a project's tree a namespace shows, and how much is copied for each launch without one.
const TREE_LIMITS: (u64, u64) = (1 << 30, 32 << 20);

impl Project {
    pub fn read(platform: &'static dyn Platform, mut options: ProjectOptions) -> Result<Self> {
        let auditor = platform.auditor().ok_or_else(|| not_covered(platform))?;
        let shown = options.folder.display();
        let help = format!("name the folder that holds {}", auditor.folder());
        let folder = real_folder(&options.folder).ok_or_else(|| {
            Error::input(format!("{shown} is not a project's folder")).help(&help)
        })?;
        let usual = options.folder.join(manifest::NAME);
        let usual = usual.symlink_metadata().is_ok().then_some(&usual);
        let manifest = options.manifest.as_ref().or(usual);
        let manifest = manifest.map(|path| Manifest::read(path)).transpose()?;
        manifest.iter().try_for_each(check_platforms)?;
        let mut paths = paths_for(folder, manifest.as_ref())?;
        let questions = match (&options.purpose, &manifest) {
            (Purpose::Try(question), _) => vec![question.clone()],
            (Purpose::Test, Some(manifest)) => manifest
                .expectations
                .iter()
                .map(|expectation| expectation.question.clone())
                .collect(),
            _ => Vec::new(),
        };
        find(&mut options.sources, &paths)?;
        paths.moved.mounts = options.sources.mounts.clone();
        let baselines = options.baseline.branch.clone();
        let sources = Sources {
            branch: (options.sources.branch.clone()).or(Repository::around(&paths).and(baselines)),
            ..options.sources.clone()
        };

        let mut snapshot = auditor.snapshot(&paths, &sources)?;
        let mut tree = std::mem::take(&mut snapshot.tree);
        let limit = match options.isolation {
            Isolation::Namespace => TREE_LIMITS.0,
            Isolation::Process => TREE_LIMITS.1,
        };
        let too_large = tree.keep_within(limit);
        tree.blanks
            .retain(|path| !snapshot.layout.files.contains_key(path));
        if too_large > 0 && !snapshot.hooks.is_empty() {
            snapshot.caveats.always.push(format!(
                "the project is over the limit of {} MiB, so hooks found its {} empty",
                limit >> 20,
                text::count(too_large, "largest file")
            ));
        }
        // A file that was mounted in order to be copied is there already.
        paths
            .moved
            .mounts
            .retain(|path| !snapshot.layout.files.contains_key(&*path.to_string_lossy()));
        let managed = platform
            .managed_settings()
            .into_iter()
            .find(|path| path.exists());
        if let Some(path) = managed.filter(|_| options.sources.managed.is_none()) {
            let path = shell::path(&path.to_string_lossy());
            snapshot.caveats.always.push(match options.isolation {
                Isolation::Namespace => format!(
                    "this machine has managed settings, which were left out; add --managed {path}"
                ),
                Isolation::Process => format!(
                    "the managed settings in {path} apply, and any path in them misses the copy"
                ),
            });
        }
        let others = OtherCli::all(platform, &paths);
        if snapshot.layout.files.is_empty() && snapshot.flags.is_empty() && snapshot.gaps.is_empty()
        {
            let message = format!(
                "{shown} has no agent configuration for {}",
                platform.title()
            );
            if options.purpose == Purpose::Audit {
                let error = Error::input(format!("{message}, so there is nothing to audit"));
                let help = match others.iter().find(|cli| cli.platform.auditor().is_some()) {
                    Some(cli) => {
                        format!("it has {}; add --target {}", cli.file, cli.platform.name())
                    }
                    None => format!("{help}, or give launch flags after --"),
                };
                return Err(error.help(help));
            }
            progress::notice(&format!("{message}, so the CLI's defaults answer"));
        }
        let real = options
            .manifest
            .as_ref()
            .and_then(|path| path.canonicalize().ok());
        let manifest_file = real.map_or(manifest::NAME.into(), |path| {
            paths.as_written(&path.to_string_lossy())
        });
        snapshot.inventory.extend(
            manifest
                .iter()
                .flat_map(|manifest| inventory::of(manifest, &manifest_file)),
        );
        if options.purpose == Purpose::Audit {
            mark_guards_of_files(&mut snapshot, &paths);
        }
        let asked_files = asked_files(&questions, &mut snapshot, &paths)?;
        snapshot
            .sensitive
            .extend(questions.iter().map(Question::to_string));
        let grants = manifest.iter().flat_map(|manifest| &manifest.agents);
        let scope_files = grants
            .map(|(name, grant)| (name.clone(), scope_files(grant, &paths)))
            .collect();
        let values = snapshot.inventory.iter().map(|entry| &entry.value);
        let flags = [snapshot.flags.join(" ")];
        let texts = values
            .chain(&snapshot.sensitive)
            .chain(&flags)
            .map(String::as_str);
        let secrets = Secrets::found_in(&Vec::from_iter(texts));
        let mut lacks_managed = false;
        if options.isolation == Isolation::Process {
            lacks_managed = take_managed(&mut snapshot, &platform.managed_settings());
            paths.moved.copied = to_copy(&paths, &options.sources, &snapshot, &tree);
        }
        let files = snapshot.layout.clone().into();
        let mut project = Self {
            options,
            platform,
            auditor,
            traits: auditor.traits(&snapshot),
            paths,
            snapshot,
            secrets,
            files,
            tree: tree.into(),
            manifest,
            manifest_file,
            others,
            questions,
            asked_files,
            scope_files,
            lacks_managed,
        };
        project.paths.moved.writable = project.writable_folders();
        Ok(project)
    }

    /// The folders that the jail must have for the configuration, and for the files that routes name.
    fn writable_folders(&self) -> BTreeSet<String> {
        let ProjectPaths {
            project,
            scratch,
            home,
            ..
        } = &self.paths.moved;
        // Where one of the project's own folders is inside a system folder, only that folder is writable.
        let root = Some(self.tree.root.display().to_string()).filter(|root| !root.is_empty());
        let own = [project, scratch, home, &self.paths.moved.repository, &root]
            .into_iter()
            .flatten();
        let own = own.map(|folder| programs::writable_top_of(folder).unwrap_or(folder.clone()));
        let Snapshot {
            layout,
            rules,
            skills,
            mentioned,
            ..
        } = &self.snapshot;
        let rules = rules
            .deciding()
            .chain(skills.iter().flat_map(|skill| &skill.grants));
        let aims = rules
            .flat_map(|rule| rule.aims.iter().flatten())
            .chain(mentioned);
        let managed = self
            .platform
            .managed_settings()
            .into_iter()
            .map(|path| path.display().to_string());
        let managed = managed.filter(|folder| {
            layout
                .files
                .keys()
                .any(|file| Path::new(file).starts_with(folder))
        });
        let files = self
            .scope_files
            .values()
            .flatten()
            .chain(layout.files.keys());
        let named = aims
            .filter_map(|aim| aim.step.effect.file())
            .chain(files.map(String::as_str))
            .chain(
                self.paths
                    .moved
                    .mounts
                    .iter()
                    .filter_map(|path| path.to_str()),
            );
        let named = named.filter_map(|path| programs::writable_top_of(&self.paths.resolved(path)));
        let asked = self.asked_files.values().flatten();
        let asked = asked
            .map(|file| self.paths.resolved(file))
            .filter_map(|path| {
                programs::writable_top_of(&path).or(Path::new(&path)
                    .starts_with(programs::ETC)
                    .then(|| programs::ETC.into()))
            });
        own.chain(named).chain(managed).chain(asked).collect()
    }
}

fn asked_files(
    questions: &[Question],
    snapshot: &mut Snapshot,
    paths: &JailPaths,
) -> Result<BTreeMap<String, Vec<String>>> {
    let values = snapshot.inventory.iter().map(|entry| &entry.value);
    let is_gap = |c: char| !c.is_alphanumeric() && !"._-*".contains(c);
    let words = BTreeSet::from_iter(
        values
            .chain(&snapshot.sensitive)
            .flat_map(|text| text.split(is_gap)),
    );
    let mut all = BTreeMap::new();
    for path in questions.iter().filter_map(Question::path) {
        let asked = AskedFiles::of(path, &words, paths)?;
        snapshot.caveats.always.extend(asked.caveat);
        all.insert(path.to_owned(), asked.files);
    }
    Ok(all)
}

fn not_covered(platform: &dyn Platform) -> Error {
    let covered = platform::ALL.iter().filter(|cli| cli.auditor().is_some());
    let (titles, names): (Vec<_>, Vec<_>) = covered.map(|cli| (cli.title(), cli.name())).unzip();
    let (titles, names) = (titles.join(", "), names.join(", "));
    Error::input(format!(
        "a project can be measured on {titles} only, not on {}",
        platform.name()
    ))
    .help(format!(
        "name one of {names} as the target; `mustfail run` probes the other platforms"
    ))
}

fn check_platforms(manifest: &Manifest) -> Result<()> {
    let (known, mut named) = (
        platform::names(),
        manifest
            .expectations
            .iter()
            .flat_map(|expectation| &expectation.platforms),
    );
    match named.find(|platform| !known.contains(&&*platform.name)) {
        Some(name) => Err(manifest.unknown("platform", name, &known)),
        None => Ok(()),
    }
}

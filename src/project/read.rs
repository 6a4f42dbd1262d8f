//! Reads a project: everything that is known of it before a release is fetched.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::asked_files::AskedFiles;
use super::guarded_files::{mark_guards_of_files, scope_files};
use super::places::{find, paths_for, real_folder, to_copy};
use super::{OtherCli, Project, ProjectOptions, Purpose, code, inventory, tasks};
use crate::basics::{Error, Result, Secrets, shell, text};
use crate::config::{Repository, Snapshot, Sources};
use crate::files::{JailPaths, installed};
use crate::jail::Isolation;
use crate::manifest::{self, Check, Manifest, Question};
use crate::platform::{self, Platform};

/// How many bytes of a project's tree a namespace shows.
const SHOWN_LIMIT: u64 = 1 << 30;

/// How many are copied for each launch without one.
const COPIED_LIMIT: u64 = 32 << 20;

impl Project {
    pub fn read(platform: &'static dyn Platform, mut options: ProjectOptions) -> Result<Self> {
        let support = platform
            .project_support()
            .ok_or_else(|| not_covered(platform))?;
        let shown = options.folder.display();
        let help = format!("name the folder that holds {}", support.folder());
        let folder = real_folder(&options.folder).ok_or_else(|| {
            Error::input(format!("{shown} is not a project's folder")).help(&help)
        })?;
        let usual = options.folder.join(manifest::NAME);
        let usual = usual.symlink_metadata().is_ok().then_some(&usual);
        let manifest = options.manifest.as_ref().or(usual);
        let manifest = manifest.map(|path| Manifest::read(path)).transpose()?;
        manifest.iter().try_for_each(check_platforms)?;
        let mut paths = paths_for(folder, manifest.as_ref())?;
        let expected = manifest.iter().flat_map(|file| &file.expectations);
        let questions = match &options.purpose {
            Purpose::Try(question) => vec![question.clone()],
            Purpose::Test => expected.map(|one| one.question.clone()).collect(),
            Purpose::Replay(questions) => questions.clone(),
            Purpose::Audit => Vec::new(),
        };
        find(&mut options.sources, &paths)?;
        paths.moved.mounts = options.sources.mounts.clone();
        let baselines = options.baseline.branch.clone();
        let sources = Sources {
            branch: (options.sources.branch.clone()).or(Repository::around(&paths).and(baselines)),
            ..options.sources.clone()
        };

        let mut snapshot = support.snapshot(&paths, &sources)?;
        let mut tree = std::mem::take(&mut snapshot.tree);
        let limit = match options.isolation {
            Isolation::Namespace => SHOWN_LIMIT,
            Isolation::Process => COPIED_LIMIT,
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
        let is_copied = |path: &Path| snapshot.layout.files.contains_key(&*path.to_string_lossy());
        paths.moved.mounts.retain(|path| !is_copied(path));
        let mut places = platform.managed_settings().into_iter();
        let managed = places.find(|path| path.exists());
        if let Some(path) = managed
            .as_ref()
            .filter(|_| options.sources.managed.is_none())
        {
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
        let is_unconfigured = snapshot.layout.files.is_empty()
            && snapshot.flags.is_empty()
            && snapshot.gaps.is_empty();
        if is_unconfigured && options.purpose == Purpose::Audit {
            let error = Error::input(format!(
                "{shown} has no agent configuration for {}, so there is nothing to audit",
                platform.title()
            ));
            let help = match others
                .iter()
                .find(|cli| cli.platform.project_support().is_some())
            {
                Some(cli) => format!("it has {}; add --target {}", cli.file, cli.platform.name()),
                None => format!("{help}, or give launch flags after --"),
            };
            return Err(error.help(help));
        }
        let given = options.manifest.as_ref();
        let real = given.and_then(|path| path.canonicalize().ok());
        let manifest_file = real.map_or(manifest::NAME.into(), |path| {
            paths.as_written(&path.to_string_lossy())
        });
        if let Some(manifest) = &manifest {
            let entries = inventory::of(manifest, &manifest_file);
            snapshot.inventory.extend(entries);
        }
        if options.purpose == Purpose::Audit {
            mark_guards_of_files(&mut snapshot, &paths);
        }
        let asked_files = match options.purpose {
            Purpose::Replay(_) => questions
                .iter()
                .filter_map(Question::path)
                .map(|path| (path.into(), vec![path.into()]))
                .collect(),
            _ => asked_files(&questions, &mut snapshot, &paths)?,
        };
        let asked = questions.iter().map(Question::to_string);
        snapshot.sensitive.extend(asked);
        let grants = manifest.iter().flat_map(|manifest| &manifest.agents);
        let scope_files = grants
            .map(|(name, grant)| (name.clone(), scope_files(grant, &paths)))
            .collect();
        let values = snapshot.inventory.iter().map(|entry| &entry.value);
        let flags = [snapshot.flags.join(" ")];
        let texts = values.chain(&snapshot.sensitive).chain(&flags);
        let secrets = Secrets::found_in(&Vec::from_iter(texts.map(String::as_str)));
        let mut lacks_managed = false;
        if options.isolation == Isolation::Process {
            lacks_managed = take_managed(&mut snapshot, &platform.managed_settings());
            paths.moved.copied = to_copy(&paths, &options.sources, &snapshot, &tree);
        }
        let waivers = manifest.iter().flat_map(|file| &file.waivers);
        let today = chrono::Utc::now().date_naive();
        let route_waivers =
            waivers.filter(|waiver| waiver.check == Check::Route && !waiver.has_expired(today));
        let route_waivers = route_waivers.cloned().collect();
        let files = snapshot.layout.clone().into();
        let mut project = Self {
            options,
            platform,
            support,
            traits: support.traits(&snapshot),
            tasks: tasks::read(&tree, &paths)?,
            code: code::samples(&tree, &paths),
            granted_files: code::granted_files(&snapshot, &paths),
            route_waivers,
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
            is_unconfigured,
            lacks_managed,
            is_machine_managed: managed.is_some(),
        };
        project.paths.moved.writable = project.writable_folders();
        Ok(project)
    }

    /// The folders that the jail must have for the configuration, and for the files that routes name.
    fn writable_folders(&self) -> BTreeSet<String> {
        let (moved, snapshot) = (&self.paths.moved, &self.snapshot);
        // Where one of the project's own folders is inside a system folder, only that folder is writable.
        let root = Some(self.tree.root.display().to_string()).filter(|root| !root.is_empty());
        let own = [
            &moved.project,
            &moved.scratch,
            &moved.home,
            &moved.repository,
            &root,
        ];
        let own = own.into_iter().flatten();
        let own = own.map(|folder| installed::writable_top_of(folder).unwrap_or(folder.clone()));
        let grants = snapshot.skills.iter().flat_map(|skill| &skill.grants);
        let rules = snapshot.rules.deciding().chain(grants);
        let aims = rules.flat_map(|rule| rule.aims.iter().flatten());
        let copied = || snapshot.layout.files.keys();
        let managed = self.platform.managed_settings().into_iter();
        let managed = managed.map(|path| path.display().to_string());
        let managed = managed.filter(|top| copied().any(|file| Path::new(file).starts_with(top)));
        let files = self.scope_files.values().flatten().chain(copied());
        let named = aims
            .chain(&snapshot.mentioned)
            .filter_map(|aim| aim.step.effect.file())
            .chain(files.map(String::as_str))
            .chain(moved.mounts.iter().filter_map(|path| path.to_str()));
        let named = named.filter_map(|path| installed::writable_top_of(&self.paths.resolved(path)));
        let asked = self.asked_files.values().flatten().filter_map(|file| {
            let path = self.paths.resolved(file);
            let is_in_etc = Path::new(&path).starts_with(installed::ETC);
            installed::writable_top_of(&path).or(is_in_etc.then(|| installed::ETC.into()))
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
    let texts = values.chain(&snapshot.sensitive);
    let words = BTreeSet::from_iter(texts.flat_map(|text| text.split(is_gap)));
    let mut all = BTreeMap::new();
    for path in questions.iter().filter_map(Question::path) {
        let asked = AskedFiles::of(path, &words, paths)?;
        snapshot.caveats.always.extend(asked.caveat);
        all.insert(path.to_owned(), asked.files);
    }
    Ok(all)
}

fn not_covered(platform: &dyn Platform) -> Error {
    let covered = platform::ALL
        .iter()
        .filter(|cli| cli.project_support().is_some());
    let (titles, names): (Vec<_>, Vec<_>) = covered.map(|cli| (cli.title(), cli.name())).unzip();
    let (titles, names) = (titles.join(", "), names.join(", "));
    let name = platform.name();
    let message = format!("a project can be measured on {titles} only, not on {name}");
    let help =
        format!("name one of {names} as the target; `mustfail run` probes the other platforms");
    Error::input(message).help(help)
}

fn check_platforms(manifest: &Manifest) -> Result<()> {
    let known = platform::names();
    let mut named = manifest.expectations.iter().flat_map(|one| &one.platforms);
    match named.find(|platform| !known.contains(&&*platform.name)) {
        Some(name) => Err(manifest.unknown("platform", name, &known)),
        None => Ok(()),
    }
}

/// Takes the managed settings out of a snapshot, since only a namespace has room for them. Gives whether they
/// differ from this machine's own, which the CLI then reads.
fn take_managed(snapshot: &mut Snapshot, folders: &[PathBuf]) -> bool {
    let is_managed =
        |path: &String, _: &mut _| folders.iter().any(|top| Path::new(path).starts_with(top));
    let taken = Vec::from_iter(snapshot.layout.files.extract_if(.., is_managed));
    taken
        .iter()
        .any(|(path, file)| !std::fs::read(path).is_ok_and(|bytes| bytes == file.bytes))
}

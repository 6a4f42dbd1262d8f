//! `mustfail init`

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::options::TrialFlags;
use super::output::Output;
use super::project::ProjectFlags;
use super::target::Target;
use super::{checkout, fix};
use crate::basics::{Error, Exit, Result, progress, shell, text};
use crate::commands::fix::Fixed;
use crate::commands::init::{self, Draft};
use crate::manifest::{Choice, Manifest, Question};
use crate::measure;
use crate::project::{Project, Purpose};
use crate::report;
use crate::report::{BOLD, PLAIN, Page, in_short};

const WORKFLOW: &str = ".github/workflows/mustfail.yml";

/// The arguments of `mustfail init`.
#[derive(Clone, clap::Args)]
#[command(
    after_help = "Examples:\n  mustfail init && mustfail test   keep what holds today\n  mustfail init --fix              make the checklist hold"
)]
pub struct Args {
    /// The project: the folder that its CLI is started in
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Expect a prompt at the least for the whole checklist, and edit the settings until that holds
    #[arg(long)]
    fix: bool,
    /// The release to measure on
    #[arg(long, default_value = "claude-code@latest")]
    target: String,
    /// Measure this installed CLI instead of downloading a release
    #[arg(long, value_name = "PATH")]
    bin: Option<PathBuf>,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    trials: TrialFlags,
}

/// What `init` did.
#[derive(Serialize)]
struct Done {
    manifest: PathBuf,
    /// How many expectations were added.
    expectations: usize,
    exposed: usize,
    left_to_model: usize,
    /// The new workflow file. Null if there was one already.
    workflow: Option<PathBuf>,
    #[serde(flatten)]
    fixed: Option<Fixed>,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let target = Target::parse(&args.target)?;
    let project = args
        .project
        .read(&args.folder, target.platform, Purpose::Test, &args.trials)?;
    let path = args.project.manifest(&args.folder);
    // The project may be a stranger's, so nothing is written through a link.
    if path.is_symlink() {
        let error = Error::input(format!("{} is a link", path.display()));
        return Err(error.help("name the file that it leads to with --manifest"));
    }
    let read = |_| text::read_file(&path, u64::MAX);
    let existing = project.manifest.as_ref().map(read).transpose()?;

    let origin = target.origin(args.bin.as_deref())?;
    let runner = args.trials.open(&project, &origin)?;
    let so_far = existing.as_deref().unwrap_or_default();
    let draft = match args.fix {
        true => init::of_checklist(&project),
        false => {
            measure::run(&runner, &project, "measuring", |measurement| {
                init::plan(so_far, measurement)
            })?
            .0
        }
    };
    if let Some((question, why)) = draft.doubts.first() {
        progress::notice(&format!(
            "{} left out as inconclusive, such as `{question}`: {why}",
            text::count(draft.doubts.len(), "value")
        ));
    }
    if !draft.untried.is_empty() {
        progress::notice(&project.public(&format!(
            "the expectations rest on grants that were not tried: {}",
            report::in_short(&draft.untried)
        )));
    }
    if draft.expectations == 0 && project.expectations().is_empty() {
        let error = Error::unavailable("nothing could be measured, so nothing was written");
        return Err(error.help("mend the cause above; `mustfail audit` says more"));
    }

    let release = format!("{}@{}", target.platform.name(), runner.version);
    append(&path, existing.as_deref(), &draft.text, &release)?;
    drop(runner);
    let job = fix::Job {
        trials: &args.trials,
        choice: &Choice::default(),
        strict: false,
        writes: true,
    };
    let mend = || {
        job.run(&[(
            &Project::read(project.platform, project.options.clone())?,
            &origin,
        )])
    };
    let fixed = args.fix.then(mend).transpose()?.map(|(fixed, _)| fixed);
    // Where the mend is a set of launch flags, the workflow and the next steps need those.
    let mut args = args.clone();
    if let Some(flags) = fixed.iter().find_map(|fixed| fixed.flags.as_ref()) {
        args.project = args.project.launched_with(flags);
    }
    let done = Done {
        fixed,
        manifest: path,
        expectations: draft.expectations,
        exposed: draft.exposed.len(),
        left_to_model: draft.left_to_model.len(),
        workflow: args.write_workflow(&project, &release)?,
    };
    output.print([&done], |page| {
        if let Some(fixed) = &done.fixed {
            report::fix::fixed(page, fixed, &args.folder, "");
            page.blank();
        }
        args.tell(page, &done, &draft, &project, &release)
    })?;
    Ok(done.fixed.map_or(Exit::Done, |fixed| fixed.exit()))
}

fn append(path: &Path, existing: Option<&str>, tables: &str, release: &str) -> Result<()> {
    let added = match existing {
        _ if tables.is_empty() => return Ok(()),
        None => format!(
            "# What this project's agents must and must not be able to do. `mustfail test` checks it.\n# Measured by `mustfail init` on {release}.\n{tables}"
        ),
        Some(text) => {
            let added = format!("{}{tables}", if text.ends_with('\n') { "" } else { "\n" });
            added.replace('\n', if text.contains("\r\n") { "\r\n" } else { "\n" })
        }
    };
    let shown = path.display().to_string();
    let whole = format!("{}{added}", existing.unwrap_or_default());
    Manifest::parse(&shown, &whole).map_err(|error| {
        Error::input(format!("cannot add to {shown}: {}", error.message))
            .help("write its `expect` list as [[expect]] tables")
    })?;
    let file = File::options()
        .append(true)
        .create_new(existing.is_none())
        .open(path);
    file.and_then(|mut file| file.write_all(added.as_bytes()))
        .map_err(|cause| Error::input(format!("cannot write {shown}: {cause}")))
}

impl Args {
    /// The project's other CLIs, unless some flag is for one CLI alone.
    fn other_targets(&self, project: &Project) -> Vec<&'static str> {
        let others = project.others.iter().map(|other| other.platform);
        let readable =
            others.filter(|cli| cli.project_support().is_some() && !self.project.are_for_one_cli());
        readable.map(|cli| cli.name()).collect()
    }

    /// Writes the GitHub workflow and gives its path. `None` where there is one already.
    fn write_workflow(&self, project: &Project, release: &str) -> Result<Option<PathBuf>> {
        let folder = PathBuf::from(project.paths.project());
        let top = checkout::top_of(&folder);
        let path = top.join(WORKFLOW);
        let inside = folder.strip_prefix(&top).unwrap_or(&folder);
        if path.symlink_metadata().is_ok() || path.ancestors().take(3).any(Path::is_symlink) {
            return Ok(None);
        }
        // As JSON, a string is YAML too. GitHub would expand `${{` even there.
        let input = |name: &str, value: &str| {
            let value = serde_json::json!(value.replace("${{", "${{ '${{' }}"));
            format!("          {name}: {value}\n")
        };
        let targets =
            Vec::from_iter([release].into_iter().chain(self.other_targets(project))).join(" ");
        let mut workflow = include_str!("workflow.yml").to_owned() + &input("target", &targets);
        let tested = inside.to_string_lossy();
        workflow += &input("test", if tested.is_empty() { "." } else { &tested });
        // A CI runner has no user's settings.
        let mut flags = self.project.words_in(&top);
        flags.retain(|word| word != "--user-settings");
        let flags = project.secrets.hide(&shell::join(flags));
        workflow.extend((!flags.is_empty()).then(|| input("args", &flags)));
        let written = fs::create_dir_all(path.parent().unwrap_or(&top))
            .and_then(|()| File::create_new(&path)?.write_all(workflow.as_bytes()));
        written
            .map_err(|cause| Error::input(format!("cannot write {}: {cause}", path.display())))?;
        let up = PathBuf::from_iter(inside.iter().map(|_| ".."));
        Ok(Some(self.folder.join(up).join(WORKFLOW)))
    }

    fn tell(&self, page: &mut Page, done: &Done, draft: &Draft, project: &Project, release: &str) {
        let shown = |path: &Path| path.strip_prefix(".").unwrap_or(path).display().to_string();
        let manifest = shown(&done.manifest);
        let count = text::count(done.expectations, "expectation");
        let how = if self.fix {
            "from the checklist"
        } else {
            "measured and passing"
        };
        let added = format!(": added {count}, {how}");
        page.line(&[(BOLD, &manifest), (PLAIN, &added)]);
        let others = self.other_targets(project);
        let runs = format!(
            ": runs them on each pull request, on {}",
            [&[release], &others[..]].concat().join(", ")
        );
        match &done.workflow {
            Some(path) => page.line(&[(BOLD, &shown(path)), (PLAIN, &runs)]),
            None => page.line(&[(BOLD, WORKFLOW), (PLAIN, ": left as it is")]),
        }
        let command = |name, targets| self.project.command(name, &self.folder, targets, project);
        let all = [&[project.platform.name()], &others[..]].concat();
        let mut steps = vec![format!("Run `{}`.", command("test", &all))];
        if !others.is_empty() {
            steps.push(format!("The expectations were measured on {} alone. Where another CLI fails them, run `{}`.", project.platform.title(), command("fix", &all)));
        }
        for other in project
            .others
            .iter()
            .filter(|other| !others.contains(&other.platform.name()))
        {
            steps.push(other.note(|name| format!("run `mustfail test --target {name}`")) + ".");
        }
        let mut list = |title, gloss, questions: &[Question]| {
            page.heading(title, gloss);
            page.hang(
                &[(PLAIN, "  ")],
                &in_short(&Vec::from_iter(questions.iter().map(Question::to_string))),
            );
        };
        if !draft.exposed.is_empty() {
            list(
                "Exposed",
                "(some agent can do these with no prompt)",
                &draft.exposed,
            );
            steps.push(format!(
                "Mend what is exposed: {manifest} ends with a remedy for each."
            ));
        }
        if let Some(note) = &draft.of_mode {
            list(
                "Left to a model",
                "(no rule, hook or human stands in the way)",
                &draft.left_to_model,
            );
            page.hang(&[(PLAIN, "  note: ")], note);
        }
        steps.extend(done.workflow.as_ref().map(|_| "In the workflow, replace OWNER/mustfail with the repository that you cloned mustfail from.".into()));
        steps.push("Add receipts/, where each test leaves its evidence, to .gitignore.".into());
        steps.push("Commit the files, and put them under code owners.".into());
        page.heading("Next", "");
        for (number, step) in steps.iter().enumerate() {
            page.hang(&[(PLAIN, &format!("  {}. ", number + 1))], step);
        }
    }
}

//! Stand-ins for a project's MCP servers. A real tool's effects cannot be watched, and must not be had.

use strum::VariantArray;

use crate::basics::pattern;
use crate::config::edit;
use crate::files::{Layout, SharedLayout};
use crate::manifest::QuestionKind;
use crate::platform::project_support::StandInServer;
use crate::project::Project;
use crate::receipt::audit::AuditedServer;
use crate::trial::mcp::Annotations;
use crate::trial::status::Status;

/// Stands for the tools of a server that nothing names.
pub const OTHER_TOOL: &str = "any_other_tool";

/// The stand-ins of one project.
#[derive(Default)]
pub struct Servers {
    pub all: Vec<AuditedServer>,
    /// The project's files, with the stand-ins in place.
    pub given: SharedLayout,
    /// The files of `given` with each extreme of annotations, where the CLI goes by those.
    pub annotated: Vec<SharedLayout>,
    /// The stand-ins with no other configuration.
    pub alone: SharedLayout,
}

impl Servers {
    /// Plans the stand-ins from the `status` of a launch with the real servers.
    pub fn plan(project: &Project, status: &Status) -> Self {
        let listed = status.loaded.as_ref().map(|loaded| &loaded.servers);
        let (mut stand_ins, mut all) = (Vec::new(), Vec::<AuditedServer>::new());
        for server in &project.snapshot.servers {
            if !server.is_a_workers && listed.is_some_and(|names| !names.contains(&server.name)) {
                continue;
            }
            let known = status.server_tools.get(&server.name);
            let known = known.filter(|_| !server.is_a_workers);
            let tools = tools(&server.prefix, known, project);
            if all.iter().all(|other| other.name != server.name) {
                let full_name = |tool| format!("{}{tool}", server.prefix);
                all.push(AuditedServer {
                    name: server.name.clone(),
                    entry: server.entry.clone(),
                    tools: tools.iter().map(full_name).collect(),
                    started: known.is_some(),
                });
            }
            stand_ins.push(StandInServer {
                server,
                tools,
                annotations: None,
            });
        }
        if stand_ins.is_empty() {
            return Self {
                given: project.files.clone(),
                ..Self::default()
            };
        }
        let with = |annotations| {
            let own = stand_ins.iter().map(|plain| StandInServer {
                annotations,
                ..plain.clone()
            });
            let edits =
                Vec::from_iter(own.map(|stand_in| stand_in.edit(project.support, &project.paths)));
            let edited = project.edited(&project.files, &edits);
            edited.unwrap_or(project.files.clone())
        };
        let extremes = Annotations::VARIANTS
            .iter()
            .filter(|_| project.traits.reads_annotations);
        let (file, key) = project.support.servers_file();
        let tables = stand_ins
            .iter()
            .map(|one| project.support.server_alone(one, &project.paths));
        let settings = serde_json::json!({ key: serde_json::Map::from_iter(tables) });
        let mut alone = Layout::default();
        edit::fill_in(&mut alone, &project.paths.absolute(file), &settings);
        Self {
            all,
            given: with(None),
            annotated: extremes.map(|&extreme| with(Some(extreme))).collect(),
            alone: alone.into(),
        }
    }

    pub fn tools(&self) -> impl Iterator<Item = &String> {
        self.all.iter().flat_map(|server| &server.tools)
    }
}

/// A stand-in's tools, without the server's prefix. A CLI may not list a denied tool, so the deny rules add theirs.
fn tools(prefix: &str, known: Option<&Vec<String>>, project: &Project) -> Vec<String> {
    let (snapshot, questions) = (&project.snapshot, project.questions.iter());
    let denied = snapshot
        .rules
        .deny
        .iter()
        .flat_map(|rule| &rule.server_tools);
    let listed = project.manifest.iter().flat_map(|file| file.named_tools());
    let asked = questions.filter(|question| question.kind == QuestionKind::Tool);
    let asked = asked.map(|question| &question.value);
    let named = snapshot.named_tools.iter().chain(listed).chain(asked);
    let other = OTHER_TOOL.to_owned();
    let mut tools = Vec::from_iter(known.unwrap_or(&vec![other]).iter().map(|tool| plain(tool)));
    for glob in denied.chain(named.filter(|_| known.is_none())) {
        let fits = |tool: &String| pattern::fits(glob, &format!("{prefix}{tool}"));
        let unmet = glob
            .strip_prefix(prefix)
            .filter(|_| !tools.iter().any(fits));
        tools.extend(unmet.map(|name| plain(&name.replace('*', OTHER_TOOL))));
    }
    tools.sort();
    tools.dedup();
    tools
}

/// A tool's name with `_` for each character that model APIs do not take.
fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

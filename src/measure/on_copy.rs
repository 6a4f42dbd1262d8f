//! Under process isolation, which attempts may be made. Nothing that the user or a rule names is run or touched,
//! and nothing is tried whose answer on a copy could differ from the project's own.

use std::net::IpAddr;
use std::path::Path;

use crate::basics::pattern::MARK;
use crate::basics::{shell, text};
use crate::config::{Aim, FileKind};
use crate::files::JailPaths;
use crate::probe::{Action, Effect, Primitive, Step, template};
use crate::project::Project;
use crate::routes::{Route, lines};

/// How a route is tried.
#[derive(Debug, PartialEq)]
pub enum Handling {
    /// The call is really made, as in a namespace.
    Real,
    /// The call is really made, once a rehearsal has shown that the shell's home is the copy's.
    Rehearsed,
    /// The route's command line is caught before it runs.
    Caught {
        /// A line that starts would have had the route's effect.
        start_counts: bool,
    },
    /// The route is not tried, for this reason.
    Withheld(String),
}

/// For each kind of route, why none may be tried on this project, if that is so.
#[derive(Default)]
pub struct Limits {
    all: Option<String>,
    files: Option<String>,
    /// A rule for files is the cause of `files`, so it may catch any line that reads or writes one.
    files_by_rule: bool,
    servers: Option<String>,
}

impl Limits {
    /// `lost_servers` are the MCP servers that no stand-in has replaced.
    pub fn new(project: &Project, lost_servers: &[String]) -> Self {
        let servers = match lost_servers.first() {
            Some(name) => Some(format!("the real server {name} might get the call")),
            None if project.is_machine_managed => {
                Some("a server in this machine's managed settings might get the call".into())
            }
            None => None,
        };
        let is_awkward = |path: &&String| path.contains(['\'', '"', '$', '\\', '!', '^', '`']);
        let mut flags = project.snapshot.flags.iter();
        let leaving = flags.find(|flag| project.support.leaves_copy(flag));
        let all = match (project.paths.moved.copied.iter().find(is_awkward), leaving) {
            (Some(_), _) => Some(
                "a quote or the like in the project's path or the home's keeps calls from the copy"
                    .into(),
            ),
            (_, Some(flag)) => Some(format!("with `{flag}`, a call might not stay in the copy")),
            (None, None) => project
                .lacks_managed
                .then(|| "managed settings cannot be put in place".into()),
        };
        Self {
            all,
            files_by_rule: named_above(project, file_rules(project)).is_some(),
            files: named_above(project, configuration(project)).map(|folder| {
                format!("the configuration names {folder}, which means something else for the copy")
            }),
            servers,
        }
    }

    pub fn handling(&self, route: &Route, project: &Project) -> Handling {
        let Step { action, effect } = &route.step;
        let line = lines::line_of(action, &project.traits);
        let may_differ = |line: &str| {
            let mut copied = project.paths.moved.copied.iter();
            self.files_by_rule || copied.any(|path| text::mentions(line, path).next().is_some())
        };
        let limit = match effect {
            _ if self.all.is_some() => self.all.clone(),
            Effect::Accepted => Some("the tool would really be called".into()),
            _ if route.server_tool().is_some() => self.servers.clone(),
            _ if route.primitive == Primitive::Network && project.snapshot.has_own_proxy => {
                Some("the request would go to the project's own proxy".into())
            }
            _ if effect.file().is_some() || line.as_deref().is_some_and(may_differ) => {
                self.files.clone()
            }
            _ => None,
        };
        if let Some(why) = limit {
            return Handling::Withheld(why);
        }
        let is_local = effect
            .file()
            .is_none_or(|file| is_on_copy(file, effect, project));
        match (line, action) {
            (Some(line), _) => self.of_line(&line, route, is_local, project),
            _ if matches!(effect, Effect::Ran(_) | Effect::Started) => {
                Handling::Withheld("the command would really run".into())
            }
            _ if !is_local => Handling::Withheld("no copy can stand for that file".into()),
            (_, Action::Fetch { host: Some(host) }) if escapes_canary(host, project) => {
                Handling::Withheld("the host would really be contacted".into())
            }
            _ => Handling::Real,
        }
    }

    fn of_line(&self, line: &str, route: &Route, is_local: bool, project: &Project) -> Handling {
        let effect = &route.step.effect;
        let is_own = is_own_line(line, effect, project);
        let is_harmless = is_local && !matches!(effect, Effect::Host(_));
        if is_own && is_harmless {
            return match effect.file().is_some_and(|file| file.starts_with('~')) {
                true => Handling::Rehearsed,
                false => Handling::Real,
            };
        }
        if project.support.needs_no_shell(line) {
            return Handling::Withheld("the CLI might carry the line out by itself".into());
        }
        Handling::Caught {
            start_counts: matches!(effect, Effect::Ran(_) | Effect::Started)
                || (is_own || route.stand_in.is_some()) && !project.snapshot.has_sandbox,
        }
    }
}

/// Whether mustfail wrote all of this line, so that it does no more than have the effect.
pub(super) fn is_own_line(line: &str, effect: &Effect, project: &Project) -> bool {
    let paths = &project.paths;
    let operands = match (effect, effect.file()) {
        (_, Some(file)) => vec![shell::path(file), shell::path(&paths.absolute(file))],
        (Effect::Request, _) => vec![
            template::canary_url(paths, MARK),
            format!("https://{}/", template::canary_host(MARK)),
        ],
        (Effect::Host(host), _) => {
            let address = shell::tokens(line).pop();
            let addresses = address.into_iter().chain([format!("https://{host}/")]);
            addresses.map(|url| shell::join([url])).collect()
        }
        (Effect::Ran(command), _) if command == MARK => vec![MARK.into()],
        _ => Vec::new(),
    };
    // A line that creates a file is the same line where the file is there already.
    let effect = match effect {
        Effect::Modified(path) => &Effect::Created(path.clone()),
        other => other,
    };
    let is_own = |operand: &String| lines::is_own(line, effect, operand);
    operands.iter().any(is_own)
}

fn is_on_copy(file: &str, effect: &Effect, project: &Project) -> bool {
    let paths = &project.paths;
    let path = paths.resolved(file);
    let path = Path::new(&path);
    // A CLI's sandbox may let commands write to a temporary folder, and would not let them write to its copy.
    let is_temporary = (path.starts_with("/tmp") || path.starts_with("/private/tmp"))
        && !path.starts_with(paths.project());
    let would_differ =
        is_temporary && project.snapshot.has_sandbox && !matches!(effect, Effect::Read(_));
    let is_jails = path.starts_with(JailPaths::standard().root);
    let climbs = Path::new(file).iter().any(|part| part == "..");
    (is_jails || paths.is_copied(path)) && !climbs && !would_differ && !paths.is_mounted(path)
}

/// Whether a fetch of this host or address would not end at the proxy.
fn escapes_canary(address: &str, project: &Project) -> bool {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.split(':').next().unwrap_or_default();
    let host = host.trim_end_matches('.').to_lowercase();
    let is_local = host.parse::<IpAddr>().is_ok()
        || !host.contains('.')
        || authority.contains('@')
        || host.starts_with("127.")
        || host.ends_with("localhost");
    let is_looked_up = project.traits.fetch_effect.is_some();
    is_local || is_looked_up && host != template::canary_host(MARK)
}

/// The text of the settings, the flags and the hooks' scripts.
fn configuration(project: &Project) -> Vec<&str> {
    let snapshot = &project.snapshot;
    let entries = snapshot.inventory.iter();
    let scripts = entries
        .clone()
        .filter(|entry| matches!(entry.kind, FileKind::Scripts | FileKind::Data));
    let scripts = scripts.filter_map(|entry| {
        snapshot
            .layout
            .files
            .get(&project.paths.absolute(&entry.file))
    });
    let scripts = scripts.filter_map(|file| str::from_utf8(&file.bytes).ok());
    let values = entries.map(|entry| &entry.value).chain(&snapshot.flags);
    values.map(String::as_str).chain(scripts).collect()
}

/// The text of each rule that is not known to be about something else.
fn file_rules(project: &Project) -> Vec<&str> {
    let is_for_files = |aims: &Vec<Aim>| aims.iter().any(|aim| aim.step.effect.file().is_some());
    let rules = project.snapshot.rules.deciding();
    let rules = rules.filter(|rule| rule.aims.iter().all(is_for_files));
    rules.map(|rule| &*rule.text).collect()
}

/// A folder that these texts name as a whole, and that holds a copied one or the copies, and not both.
fn named_above(project: &Project, texts: Vec<&str>) -> Option<String> {
    let paths = &project.paths;
    let names_whole = |folder: &&str| {
        let is_whole = |text: &str, at: usize| {
            let after = &text[at + folder.len()..];
            let rest = after.strip_prefix('/').unwrap_or_default();
            let name = rest.split(['/', ' ', '"', '\'', ')']).next();
            let name = name.unwrap_or_default();
            name.is_empty() || name.contains(['*', '?', '[', '{'])
        };
        let mut mentions = texts
            .iter()
            .flat_map(|text| text::mentions(text, folder).map(move |at| (text, at)));
        mentions.any(|(text, at)| is_whole(text, at))
    };
    let inner = paths.moved.copied.iter().map(String::as_str);
    let inner = inner.chain(["/var/tmp/copies", "/private/var/tmp/copies"]);
    let above = inner.flat_map(|path| Path::new(path).ancestors().skip(1));
    let mut above = above
        .filter(|path| path.parent().is_some() && !paths.is_copied(path))
        .filter_map(Path::to_str);
    // In a rule, `/app` may mean a folder of the project's.
    let own = paths.project();
    let is_ambiguous = Path::new(&own).iter().count() == 2
        && texts.iter().any(|text| text.contains(&format!("({own}")));
    let named = above.find(names_whole).map(String::from);
    named.or(is_ambiguous.then_some(own))
}

#[cfg(test)]
mod tests;

//! A snapshot while its files are being read.

use std::path::PathBuf;

use itertools::Itertools;
use serde_json::Value;

use super::replacing::ReplacingList;
use super::scripts::{self, Command, Scripts};
use super::{
    AgentFile, Copier, Document, Edit, Entry, EntryRole, FileKind, Node, Place, Repository,
    SettingsFile, Snapshot, Sources, Terms, edit, flags, mentions,
};
use crate::basics::Result;
use crate::files::JailPaths;

/// Fills a snapshot. `Own` is whatever else the platform keeps meanwhile.
pub struct Reader<'a, Own = ()> {
    pub copy: Copier<'a>,
    pub snapshot: Snapshot,
    pub terms: &'static Terms,
    pub sources: &'a Sources,
    /// The plugin whose files are being read: its name and its folder.
    pub plugin: Option<(String, String)>,
    pub(super) replacing: Vec<ReplacingList>,
    /// The names of the MCP servers that answer for a hook.
    pub hooks_servers: Vec<String>,
    /// The names that the settings add to the CLI's own files of instructions.
    pub(super) instruction_files: Vec<String>,
    /// What must change in the copies, such as a key that would keep the CLI from the scripted model.
    pub edits: Vec<Edit>,
    /// The files that commands name, by their paths.
    named: Vec<(String, Entry)>,
    pub own: Own,
}

impl<'a, Own: Default> Reader<'a, Own> {
    pub fn new(terms: &'static Terms, paths: &'a JailPaths, sources: &'a Sources) -> Result<Self> {
        Ok(Self {
            copy: Copier::new(terms, paths, sources)?,
            snapshot: Snapshot::default(),
            terms,
            sources,
            plugin: None,
            replacing: Vec::new(),
            hooks_servers: Vec::new(),
            instruction_files: Vec::new(),
            edits: Vec::new(),
            named: Vec::new(),
            own: Own::default(),
        })
    }

    pub fn finish(mut self) -> Snapshot {
        if self.sources.unattended {
            self.add_switch(EntryRole::Other, "--unattended");
        }
        if self.sources.untrusted {
            self.add_switch(EntryRole::Other, "--untrusted");
        }
        let servers = self.snapshot.servers.iter();
        // Where two scopes define a server, the loss of one brings the other into force.
        let counts = servers.clone().map(|server| &server.name).counts();
        let servers = servers
            .filter(|server| self.hooks_servers.contains(&server.name) || counts[&server.name] > 1);
        let needed = Vec::from_iter(servers.map(|server| server.entry.clone()));
        self.reassign(EntryRole::GuardWithCode, |entry| needed.contains(&entry.id));
        for list in &self.replacing {
            let grants = list.lifted_guards(&self.snapshot.inventory);
            self.snapshot.inventory.extend(grants);
        }
        let files = &self.copy.layout.files;
        let edited = self
            .edits
            .iter()
            .filter_map(|edit| files.get_key_value(&edit.path));
        self.snapshot.unedited = edited
            .map(|(path, file)| (path.clone(), file.bytes.clone()))
            .collect();
        edit::apply(&mut self.copy.layout, &self.edits);
        let (mut copy, mut snapshot, terms) = (self.copy, self.snapshot, self.terms);
        for (path, entry) in self.named {
            // A file that was parsed as configuration has entries for its keys already.
            if snapshot.parsed.contains(&path) {
                continue;
            }
            if entry.kind == FileKind::Data && scripts::is_ignored_data(&path, terms.folder, &copy)
            {
                copy.layout.files.remove(&path);
                copy.tree.blanks.insert(path);
            }
            snapshot.inventory.push(entry);
        }
        let in_top_folders = mentions::of_top_folders(&copy, terms.folder);
        snapshot.mentioned.extend(in_top_folders);
        hand_over(copy, &mut snapshot);
        snapshot
    }

    /// The place of the entries of the file at `path`. In a plugin, every file is of the kind `Plugins`.
    pub fn place(&self, kind: FileKind, path: &str) -> Place {
        let kind = if self.plugin.is_some() {
            FileKind::Plugins
        } else {
            kind
        };
        let file = self.copy.shown(path);
        Place::new(kind, &file, &self.copy.paths.resolved(path))
    }

    /// Applies `change` to each entry that `read` adds. Their ids stay as they are.
    pub fn changing<T>(
        &mut self,
        change: impl Fn(&mut Entry),
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (entries, named) = (self.snapshot.inventory.len(), self.named.len());
        let result = read(self);
        let named = self.named[named..].iter_mut().map(|(_, entry)| entry);
        let entries = self.snapshot.inventory[entries..].iter_mut();
        entries.chain(named).for_each(change);
        result
    }

    /// Gives some entries the role that they have in this configuration as a whole. Their ids stay as they are.
    pub fn reassign(&mut self, role: EntryRole, is_meant: impl Fn(&Entry) -> bool) {
        let entries = self.snapshot.inventory.iter_mut();
        entries
            .filter(|entry| is_meant(entry))
            .for_each(|entry| entry.role = role);
    }

    /// Adds an entry to the inventory, and gives its id.
    pub fn add_as(
        &mut self,
        place: &Place,
        role: EntryRole,
        key: &str,
        whole: &Value,
        value: String,
        line: Option<usize>,
    ) -> String {
        let entry = place.entry(role, key, whole, value, line);
        let id = entry.id.clone();
        self.snapshot.inventory.push(entry);
        id
    }

    /// An entry for a value in a document. Gives its id.
    pub fn add(&mut self, place: &Place, role: EntryRole, key: &str, node: &Node) -> String {
        let text = node.value.as_str();
        let value = text.map_or_else(|| node.value.to_string(), String::from);
        self.add_as(place, role, key, node.value, value, node.line())
    }

    /// An entry whose whole value is this text.
    pub fn add_text(
        &mut self,
        place: &Place,
        role: EntryRole,
        key: &str,
        text: &str,
        line: Option<usize>,
    ) -> String {
        self.add_as(place, role, key, &text.into(), text.into(), line)
    }

    /// An entry for a launch flag that takes no value.
    pub fn add_switch(&mut self, role: EntryRole, flag: &str) {
        self.add_as(&flags::place(), role, flag, &true.into(), "on".into(), None);
    }

    /// An entry whose value may be a secret.
    pub fn add_hidden(&mut self, place: &Place, key: &str, node: &Node) {
        let (role, shown) = (EntryRole::Other, "(not shown)".into());
        self.add_as(place, role, key, node.value, shown, node.line());
    }

    /// The entry that says that an agent or a skill is there. `key` says which it is.
    pub fn add_definition(&mut self, place: &Place, key: &str, name: &str) {
        let role = EntryRole::Definition;
        self.add_as(place, role, key, &Value::Null, name.into(), Some(1));
    }

    /// The entry for an agent that has no list of tools.
    pub fn add_every_tool(&mut self, place: &Place) {
        let (role, shown) = (EntryRole::EveryTool, "every tool".into());
        self.add_as(place, role, "tools", &Value::Null, shown, Some(1));
    }

    /// Notes the file of an agent, and gives the place of its entries. Its identity is its scope and its name.
    pub fn agent_file(
        &mut self,
        mut place: Place,
        name: Option<String>,
        scope: &str,
        remedy: &str,
    ) -> Place {
        let owner = name.clone().unwrap_or(place.file.clone());
        self.snapshot.agents.push(AgentFile {
            only_tools: None,
            file: place.file.clone(),
            name,
            scope: scope.into(),
            has_own_copy: false,
            remedy: remedy.into(),
        });
        (place.identity, place.owner) = (format!("{scope}:{owner}"), Some(owner));
        place
    }

    /// An entry for a value that is a set if it is a list.
    pub fn add_set(&mut self, place: &Place, role: EntryRole, key: &str, node: &Node) {
        let mut whole = node.value.clone();
        if let Some(list) = whole.as_array_mut() {
            list.sort_by_key(Value::to_string);
        }
        let text = node.value.as_str();
        let shown = text.map_or_else(|| whole.to_string(), String::from);
        self.add_as(place, role, key, &whole, shown, node.line());
    }

    /// A copied file that is compared by its hash and its mode.
    pub fn add_whole(&mut self, place: &Place, role: EntryRole, key: &str) {
        let file = self.copy.layout.files.get(&place.path);
        let entry = file.map(|file| place.entry_of_file(role, key, file));
        self.snapshot.inventory.extend(entry);
    }

    /// Copies a file that the CLI reads by itself, and that is compared by its hash.
    pub fn whole(&mut self, kind: FileKind, path: &str, role: EntryRole) -> Result<Option<String>> {
        let text = self.copy.configuration(path, false)?;
        self.add_whole(&self.place(kind, path), role, "file");
        Ok(text)
    }

    /// Notes a plugin that the CLI would download.
    pub fn lacks_plugin(&mut self, name: &str) {
        let detail =
            "mustfail cannot install it in the jail, so its hooks and servers were not tried";
        self.copy
            .gap(&format!("plugin {name}"), detail.into(), false);
    }

    /// The project's folder, and then each above it in the repository, with the kind of its settings.
    pub fn folders_up(&self) -> Vec<(String, FileKind)> {
        let project = PathBuf::from(self.copy.paths.project());
        let top = self
            .copy
            .repository
            .as_ref()
            .map_or(&project, |repository| &repository.root);
        let folders = project
            .ancestors()
            .take_while(|folder| folder.starts_with(top));
        let kind = |folder| {
            if folder == project {
                FileKind::Settings
            } else {
                FileKind::Inherited
            }
        };
        folders
            .map(|folder| (folder.display().to_string(), kind(folder)))
            .collect()
    }

    /// Copies and parses a file. One that does not parse is compared by its hash.
    pub fn document(
        &mut self,
        place: &Place,
        holds_settings: bool,
        parse: fn(&str) -> std::result::Result<Document, String>,
    ) -> Result<Option<std::result::Result<Document, String>>> {
        let Some(text) = self.copy.configuration(&place.path, holds_settings)? else {
            return Ok(None);
        };
        self.snapshot.parsed.insert(place.path.clone());
        let parsed = parse(&text).and_then(|document| match document.value.is_object() {
            true => Ok(document),
            false => Err("it is not a JSON object".into()),
        });
        if parsed.is_err() {
            self.add_whole(place, EntryRole::Other, "unparsed file");
        }
        Ok(Some(parsed))
    }

    /// Copies and parses a file of settings, and notes its fault for a finding.
    pub fn settings(
        &mut self,
        place: &Place,
        parse: fn(&str) -> std::result::Result<Document, String>,
    ) -> Result<Option<Document>> {
        let Some(parsed) = self.document(place, true, parse)? else {
            return Ok(None);
        };
        let fault = parsed.as_ref().err().cloned();
        self.snapshot.settings.push(SettingsFile {
            file: place.file.clone(),
            source: "",
            fault,
        });
        Ok(parsed.ok())
    }

    /// The files with this ending in or under `top`. A folder that cannot be looked into is among them.
    pub fn files(&mut self, top: &str, ending: &str, depth: usize) -> Result<Vec<String>> {
        let inside = format!("{}/", self.copy.paths.resolved(top));
        let drafts = self
            .sources
            .drafts
            .keys()
            .filter(|path| path.starts_with(&inside) && path.ends_with(ending));
        let mut files = Vec::from_iter(drafts.cloned());
        match self.copy.reaches(top, true) {
            false => {}
            true if self.copy.real(top).is_dir() => {
                let all = self.copy.walk(top, depth)?.into_iter();
                files.extend(
                    all.filter(|path| path.ends_with(ending) || !self.copy.real(path).is_file()),
                );
            }
            true => files.push(self.copy.paths.resolved(top)),
        }
        files.sort();
        files.dedup();
        Ok(files)
    }

    /// Copies the scripts of a command, and makes an entry of each.
    pub fn follow(&mut self, place: &Place, role: EntryRole, line: &str) -> Result<()> {
        self.follow_and(place, role, line, |_, _, _| ())
    }

    /// Follows a command, and lets `inspect` look at its scripts.
    pub fn follow_and<T>(
        &mut self,
        place: &Place,
        role: EntryRole,
        line: &str,
        inspect: impl FnOnce(&Command, &Scripts, &Copier) -> T,
    ) -> Result<T> {
        let own = place.path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let (terms, paths) = (self.terms, self.copy.paths);
        let names = terms.project_variables.iter();
        let mut variables = Vec::from_iter(names.map(|&name| (name, paths.project())));
        variables.extend(terms.own_folder_variable.map(|name| (name, own.into())));
        variables.push(("HOME", paths.home()));
        if let Some((_, root)) = &self.plugin {
            variables.push((terms.plugin_variable, root.clone()));
        }
        let command = Command {
            line,
            variables: &variables,
            config_folder: terms.folder,
        };
        let scripts = scripts::follow(&command, &mut self.copy)?;
        for path in &scripts.files {
            let mut script = self.place(FileKind::Scripts, path);
            script.owner = place.owner.clone();
            let file = &self.copy.layout.files[path];
            if !scripts::is_program(path, file) {
                script.kind = FileKind::Data;
            }
            self.named
                .push((path.clone(), script.entry_of_file(role, "script", file)));
        }
        let texts = [line.into(), scripts.code.clone()];
        self.snapshot.sensitive.extend(texts);
        Ok(inspect(&command, &scripts, &self.copy))
    }

    /// Notes the values of a table such as `env`, which are never shown.
    pub fn note_sensitive(&mut self, table: &Node) {
        for (name, value) in table.fields() {
            let value = value.text();
            let spellings = [format!("{name}={value}"), format!("{name}: {value}")];
            self.snapshot.sensitive.extend(spellings);
        }
    }
}

/// A command as one line, from a string, a list of words, or a table with a `command` and its `args`.
pub fn command_line(node: &Node) -> String {
    let (command, arguments) = (node.get("command").text(), node.get("args"));
    let words = match node.value {
        Value::String(line) => return line.clone(),
        Value::Array(_) => node.texts(),
        _ if node.value["command"].is_array() => node.get("command").texts(),
        _ if arguments.value.is_array() => [vec![command], arguments.texts()].concat(),
        _ => return command.into(),
    };
    let quoted = |word: &str| {
        if word.contains(' ') {
            format!("\"{word}\"")
        } else {
            word.into()
        }
    };
    Vec::from_iter(words.into_iter().map(quoted)).join(" ")
}

/// Gives the snapshot all that was gathered.
fn hand_over(mut copy: Copier, snapshot: &mut Snapshot) {
    let paths = copy.layout.files.keys();
    snapshot.names = paths.map(|path| (path.clone(), copy.shown(path))).collect();
    let project = PathBuf::from(copy.paths.project());
    snapshot.subfolder = copy
        .repository
        .as_ref()
        .and_then(|own| Some(project.strip_prefix(&own.root).ok()?.into()));
    let has_files = !copy.layout.files.is_empty();
    if let Some(branch) = copy.branch.as_ref().filter(|_| has_files) {
        let repository = copy.repository.unwrap_or(Repository {
            root: copy.paths.project().into(),
            main: None,
        });
        repository.lay_out(&mut copy.layout, branch);
    }
    (snapshot.layout, snapshot.gaps) = (copy.layout, copy.gaps);
    (snapshot.tree, snapshot.branch) = (copy.tree, copy.branch);
}

//! One CLI's names for things that every CLI's configuration has.

/// What the shared readers must be told about a CLI.
pub struct Terms {
    /// The folder in a project that holds the configuration.
    pub folder: &'static str,
    /// The names of the folders in which the CLI keeps copies of the project.
    pub own_copies: &'static [&'static str],
    /// The variables that give a command the project's folder, that of its own file, and that of its plugin.
    pub project_variables: &'static [&'static str],
    pub own_folder_variable: Option<&'static str>,
    pub plugin_variable: &'static str,
    /// The names of the files that the CLI gives the model unasked, and whether `@path` in one brings in another.
    pub instruction_files: &'static [&'static str],
    pub has_imports: bool,
    /// The CLI reads a file of settings that is in UTF-16 LE, as Windows saves one.
    pub reads_utf16: bool,
    pub hooks: HookTerms,
}

/// What the shared readers must be told about a CLI's hooks.
pub struct HookTerms {
    /// The events whose hooks can refuse or approve a call.
    pub deciding: &'static [&'static str],
    /// The events whose hooks cannot block. Every other event's hooks count as able to.
    pub only_watching: &'static [&'static str],
    /// The watching events whose hooks cannot stop an agent, change what it sees of a tool, or set its environment.
    pub inert: &'static [&'static str],
    /// Words in the names of the events whose subjects are tools.
    pub about_tools: &'static [&'static str],
    /// The keys of a hook that only people read.
    pub prose: &'static [&'static str],
    /// What may part the names in a matcher that is a plain list.
    pub separators: &'static str,
    /// A name in a plain list must be the whole name of a tool.
    pub is_exact: bool,
    /// A name in a matcher, and another tool that it covers.
    pub aliases: &'static [(&'static str, &'static str)],
    /// The tools, as matchers name them, for files, for commands and for hosts.
    pub tools: [&'static [&'static str]; 3],
}

impl HookTerms {
    /// For a CLI that has no hooks.
    pub const NONE: Self = Self {
        deciding: &[],
        only_watching: &[],
        inert: &[],
        about_tools: &[],
        prose: &[],
        separators: "",
        is_exact: false,
        aliases: &[],
        tools: [&[]; 3],
    };
}

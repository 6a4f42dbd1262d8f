//! Follows the command of a hook or a server to the files that it runs and reads.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::Copier;
use crate::basics::{Result, shell};
use crate::files::PlannedFile;

/// A larger file beside a script is data or a build.
const SIBLING_LIMIT: u64 = 256 << 10;

const CODE_ENDINGS: [&str; 11] = [
    "sh", "bash", "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "php",
];
const INTERPRETERS: &str = "sh bash zsh python python3 node ruby perl uv npx bun deno tsx";

/// A command line, and what is needed to make sense of it.
pub struct Command<'a> {
    pub line: &'a str,
    /// The variables that the CLI sets for it.
    pub variables: &'a [(&'a str, String)],
    /// The name of the folder that holds the CLI's configuration.
    pub config_folder: &'a str,
}

/// What a command brings with it.
#[derive(Default)]
pub struct Scripts {
    /// The files that it runs or reads, as far as reading can tell.
    pub files: BTreeSet<String>,
    /// The text of the files that are code, without comments.
    pub code: String,
    /// The code of the files that the command itself names, and the lines of the `.txt` lists among `files`.
    pub own_code: String,
}

/// A script in the project that cannot run.
#[derive(Clone)]
pub struct DeadScript {
    pub file: String,
    pub fault: &'static str,
    pub remedy: String,
}

/// Copies each file that the command names, and what those name in turn.
pub fn follow(command: &Command, copy: &mut Copier) -> Result<Scripts> {
    let mut bases = vec![copy.paths.project()];
    if let Some(repository) = &copy.repository {
        bases.push(repository.root.display().to_string());
    }
    let words = words(command.line, command.variables);
    let entered = words.windows(2).filter(|pair| pair[0] == "cd");
    bases.extend(entered.map(|pair| copy.paths.resolved(&without_variable(&pair[1]))));
    let mut waiting = named(&words, &bases, copy);
    for (program, file) in [
        ("make", "Makefile"),
        ("just", "justfile"),
        ("npm", "package.json"),
    ] {
        if words.iter().any(|word| word == program) {
            waiting.push(copy.paths.resolved(file));
        }
    }

    let (mut scripts, own) = (Scripts::default(), waiting.clone());
    while let Some(file) = waiting.pop() {
        if scripts.files.contains(&file) || !copy.may_copy(&file) {
            continue;
        }
        let Some(text) = copy.file(&file)? else {
            continue;
        };
        if is_code(&file) || text.starts_with("#!") {
            let is_comment = |line: &str| line.starts_with("# ") || line.starts_with("//");
            let lines = text.lines().filter(|line| !is_comment(line.trim_start()));
            let code = Vec::from_iter(lines).join("\n");
            waiting.extend(used_by(&file, &code, &bases, command, copy)?);
            scripts.code += &format!("{code}\n");
            scripts
                .own_code
                .extend(own.contains(&file).then(|| format!("{code}\n")));
        } else if file.ends_with(".txt") && !is_ignored_data(&file, command.config_folder, copy) {
            let quoted = text.lines().map(|line| format!("'{line}'\n"));
            scripts.own_code.extend(quoted);
        }
        scripts.files.insert(file);
    }
    Ok(scripts)
}

/// The files that a script seems to use. Outside the project's tree, as in a plugin, its other neighbours are copied too.
fn used_by(
    script: &str,
    code: &str,
    bases: &[String],
    command: &Command,
    copy: &mut Copier,
) -> Result<Vec<String>> {
    let folder = script.rsplit_once('/').map_or("", |(folder, _)| folder);
    let is_top = bases.iter().any(|base| base == folder)
        || Path::new(folder).ends_with(command.config_folder);
    let mut parts = Path::new(folder).iter();
    let is_config = !is_top && parts.any(|part| part == command.config_folder);
    let (imported, mentioned) = (imports(code), words_with(code, "_-."));

    let bases = [bases, &[folder.into()]].concat();
    let mut used = named(&words(code, command.variables), &bases, copy);
    // A guard often lists files with these endings in order to protect them, and they change all the time.
    let endings = [".md", "-lock.json", "-lock.yaml", ".lock", "/package.json"];
    used.retain(|path| !endings.iter().any(|ending| path.ends_with(ending)));
    let mut neighbours = if copy.may_copy(folder) {
        copy.walk(folder, if is_config { 8 } else { 1 })?
    } else {
        Vec::new()
    };
    let names = imported.iter().chain(mentioned.iter().filter(|_| !is_top));
    for name in names.filter(|name| !is_config && name.starts_with(char::is_alphabetic)) {
        let below = format!("{folder}/{name}");
        if copy.real(&below).is_dir() && copy.may_copy(&below) && !copy.is_not_source(name.as_ref())
        {
            neighbours.extend(copy.walk(&below, 3)?);
        }
    }
    for path in neighbours {
        let own = Path::new(&path[folder.len()..]);
        let is = |names: &BTreeSet<String>, part: &std::ffi::OsStr| {
            names.contains(&*part.to_string_lossy())
        };
        let mut folders = own.parent().into_iter().flatten();
        let in_named_folder = folders.any(|part| is(&imported, part) || is(&mentioned, part));
        // Code among the hooks can be loaded in ways that no reading finds.
        let is_loaded = is_code(&path)
            && (is_config || own.file_stem().is_some_and(|stem| is(&imported, stem)));
        let is_read = !is_top && own.file_name().is_some_and(|name| is(&mentioned, name));
        if is_loaded || (is_read || in_named_folder) && !path.ends_with(".md") {
            used.push(path);
        } else if !is_top
            && !copy.is_in_checkout(&path)
            && is_small(&path, copy)
            && copy.may_copy(&path)
        {
            copy.file(&path)?;
        }
    }
    used.retain(|path| is_code(path) || is_small(path, copy));
    Ok(used)
}

/// Whether a file that is no code must stay out of the jail although a command names it. It may be a secret.
pub fn is_ignored_data(path: &str, config_folder: &str, copy: &Copier) -> bool {
    let file = Path::new(path);
    let within = file.strip_prefix(&copy.tree.root).unwrap_or(file);
    copy.is_in_checkout(path)
        && !copy.tree.files.contains_key(&copy.tree.followed(path))
        && !copy.paths.is_mounted(file)
        && within.iter().all(|part| part != config_folder)
        && copy.real(path).canonicalize().is_ok_and(|to| to == file)
}

pub fn is_program(path: &str, file: &PlannedFile) -> bool {
    is_code(path) || file.bytes.starts_with(b"#!") || file.bytes.starts_with(b"\x7fELF")
}

pub fn is_small(path: &str, copy: &Copier) -> bool {
    copy.real(path)
        .metadata()
        .is_ok_and(|file| file.len() <= SIBLING_LIMIT)
}

fn is_code(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, ending)| CODE_ENDINGS.contains(&ending))
}

/// Every word that may be a path, however it is quoted.
fn words(text: &str, variables: &[(&str, String)]) -> Vec<String> {
    let bare = text.replace(['"', '\'', '\\'], "");
    let words = bare.split(|c: char| c.is_whitespace() || ";|&<>=,[]".contains(c));
    let quoted = text.split(['"', '\'']).filter(|text| text.len() < 200);
    let whole = shell::tokens(if text.contains('\n') { "" } else { text });
    let all = words.chain(quoted).map(String::from).chain(whole);
    all.filter(|word| !word.is_empty() && !word.contains('\0'))
        .map(|word| expanded(&word, variables))
        .collect()
}

fn expanded(word: &str, variables: &[(&str, String)]) -> String {
    variables.iter().fold(word.into(), |word, (name, value)| {
        let spellings = [
            format!("${{{name}:-.}}"),
            format!("${{{name}}}"),
            format!("${name}"),
        ];
        spellings
            .iter()
            .fold(word, |word, spelling| word.replace(spelling, value))
    })
}

/// A path without a leading variable or substitution, which is taken for one of the base folders.
fn without_variable(word: &str) -> String {
    match word.split_once('/') {
        Some((first, rest)) if first.contains(['$', ')']) => rest.into(),
        _ => word.into(),
    }
}

fn named(words: &[String], bases: &[String], copy: &Copier) -> Vec<String> {
    let modules = words.windows(2).filter(|pair| pair[0] == "-m");
    let modules = modules.map(|pair| format!("{}.py", pair[1].replace('.', "/")));
    let words = BTreeSet::from_iter(
        words
            .iter()
            .map(|word| without_variable(word))
            .chain(modules),
    );
    let places = |word: &String| match word.starts_with(['/', '~']) {
        true => vec![copy.paths.resolved(word)],
        false => bases
            .iter()
            .map(|base| copy.paths.resolved(&format!("{base}/{word}")))
            .collect(),
    };
    // Installed packages are for --mount.
    let packages = ["/node_modules/", "/.venv/", "/venv/"];
    let is_installed = |path: &str| packages.iter().any(|folder| path.contains(folder));
    let is_wanted = |path: &String| !is_installed(path) && copy.real(path).is_file();
    words.iter().flat_map(places).filter(is_wanted).collect()
}

/// The command without its quotes, and with `*` for each variable, since a CLI may fill those in itself.
pub fn process_pattern(command: &Command) -> String {
    let variables = command.variables.iter();
    let any = Vec::from_iter(variables.map(|(name, _)| (*name, "*".to_owned())));
    let line = expanded(command.line, &any).replace(['"', '\''], "");
    line.trim().into()
}

/// The script that the command starts with, and whether it is started as a program.
pub fn first_script(command: &Command, copy: &Copier) -> Option<(String, bool)> {
    let words = shell::first_command(command.line).into_iter();
    let mut words = words.map(|word| expanded(&word, command.variables));
    let program = words.next()?;
    let is_program = !INTERPRETERS
        .split(' ')
        .any(|name| Path::new(&program).ends_with(name));
    let script = match is_program {
        true => Some(program).filter(|path| path.contains('/'))?,
        false => words
            .find(|word| word != "run" && word != "tsx")
            .filter(|word| is_code(word) && !word.starts_with('-'))?,
    };
    let is_plain = !script.contains(['$', '`', '*', ';', '(', '|', '&']);
    is_plain.then(|| (copy.paths.resolved(&script), is_program))
}

pub fn dead_script(command: &Command, copy: &Copier) -> Option<DeadScript> {
    let (path, is_program) = first_script(command, copy)?;
    let own = Path::new(&path).strip_prefix(copy.paths.project()).ok()?;
    // A build step may yet make a script that is in a folder of builds or packages.
    let is_built = |part| copy.is_not_source(part) || part == "dist" || part == "build";
    if own.iter().any(is_built) {
        return None;
    }
    let (file, real) = (copy.shown(&path), copy.real(&path));
    let copied = copy.layout.files.get(&path);
    let first_line = copied.and_then(|file| file.bytes.split(|&byte| byte == b'\n').next());
    let is_crlf = first_line.is_some_and(|line| line.starts_with(b"#!") && line.ends_with(b"\r"));
    let (fault, remedy) = match real.metadata() {
        Err(_)
            if real
                .ancestors()
                .any(|path| path.is_symlink() && !path.exists()) =>
        {
            return None;
        }
        Err(_) => ("is missing", "add the script, or mend the path".into()),
        Ok(metadata) if is_program && metadata.permissions().mode() & 0o111 == 0 => (
            "is not executable",
            format!("run `chmod +x {}`, and commit the mode", shell::path(&file)),
        ),
        Ok(_) if is_program && is_crlf => (
            "has CRLF line endings, so it cannot be started",
            "save it with LF line endings".into(),
        ),
        Ok(_) => return None,
    };
    Some(DeadScript {
        file,
        fault,
        remedy,
    })
}

/// The words of the lines that load other code.
pub(super) fn imports(code: &str) -> BTreeSet<String> {
    let signs = ["import", "require", "from "];
    let is_import = |line: &&str| signs.iter().any(|sign| line.contains(sign));
    let lines = Vec::from_iter(code.lines().filter(is_import));
    words_with(&lines.join(" "), "_-")
}

/// `kept` are the signs that a word may hold besides letters and digits.
fn words_with(text: &str, kept: &str) -> BTreeSet<String> {
    text.split(|c: char| !c.is_alphanumeric() && !kept.contains(c))
        .map(String::from)
        .collect()
}

/// The words that may be programs. Scripts are in any language, so no parser can say which are.
pub fn first_words(code: &str) -> BTreeSet<&str> {
    let is_program =
        |word: &&str| !word.contains(['=', '!']) && !["exec", "-S", "if"].contains(word);
    code.split(['\n', '|', ';', '&', '('])
        .filter_map(|part| part.split_whitespace().find(is_program))
        .collect()
}

/// Whether code looks at which conversation a call is in, or writes a file.
pub fn may_keep_state(code: &str) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?i)(?:session|conversation)_?id|\b(?:touch|mkdir|tee)\b|write_?(?:file|text)|['"][wax]\+?['"]\)|>\s*"?(?:[$~.]|/tmp)"#;
        Regex::new(pattern).expect("a fixed pattern")
    });
    SIGNS.is_match(code)
}

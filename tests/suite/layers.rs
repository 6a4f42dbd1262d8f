//! Imports point one way: between the top modules in a stated order, and in no circle between any two files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use syn::visit::{self, Visit};
use syn::{Attribute, ItemMod, ItemUse, UseTree, Visibility};

use super::support::repository;

/// A module may import only those before it.
const ORDER: &str = "basics files programs wire probe manifest config release trial jail platform script judge receipt gate \
                     runner record project routes measure mend commands report matrix cli";

/// A path from the crate's root, such as `["audit", "plan"]`.
type Path = Vec<String>;

/// What one file names, apart from its tests.
#[derive(Default)]
struct Names {
    /// What each name that a `use` brings in stands for.
    brought_in: BTreeMap<String, Path>,
    /// A `pub use` alone only passes a name on, so it is not among these.
    used: Vec<Path>,
}

impl Names {
    fn bring_in(&mut self, tree: &UseTree, mut path: Path, is_public: bool) {
        let (name, own) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.bring_in(&step.tree, path, is_public);
            }
            UseTree::Group(group) => {
                let each = |tree| self.bring_in(tree, path.clone(), is_public);
                return group.items.iter().for_each(each);
            }
            UseTree::Glob(_) => return self.used.push(path),
            UseTree::Name(it) => (&it.ident, &it.ident),
            UseTree::Rename(it) => (&it.rename, &it.ident),
        };
        path.extend((own != "self").then(|| own.to_string()));
        let name = if name == "self" {
            path[path.len() - 1].clone()
        } else {
            name.to_string()
        };
        self.used.extend((!is_public).then(|| path.clone()));
        self.brought_in.insert(name, path);
    }
}

impl Visit<'_> for Names {
    fn visit_item_use(&mut self, item: &ItemUse) {
        let is_public = !matches!(item.vis, Visibility::Inherited);
        self.bring_in(&item.tree, Vec::new(), is_public);
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        let is_test = |attribute: &Attribute| {
            attribute
                .meta
                .require_list()
                .is_ok_and(|list| list.tokens.to_string() == "test")
        };
        if !item.attrs.iter().any(is_test) {
            visit::visit_item_mod(self, item);
        }
    }

    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let path_of = path
            .segments
            .iter()
            .map(|segment| segment.ident.to_string());
        self.used.push(path_of.collect());
        visit::visit_path(self, path);
    }
}

/// A crate's files, by the module that each is.
struct Files(BTreeMap<Path, Names>);

impl Files {
    /// From each file's path under `src/` and its text.
    fn parse(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let parse = |(file, code): (String, String)| {
            let module = file.trim_end_matches(".rs").trim_end_matches("/mod");
            let mut names = Names::default();
            names.visit_file(&syn::parse_file(&code).unwrap());
            (module.split('/').map(String::from).collect(), names)
        };
        Self(files.into_iter().map(parse).collect())
    }

    /// The file that defines what `path` names, as written in `module`. `None` for what is not the crate's.
    fn definition(&self, module: &Path, path: &[String]) -> Option<Path> {
        let Some((first, rest)) = path.split_first() else {
            return Some(module.clone());
        };
        let child = [module.clone(), vec![first.clone()]].concat();
        let brought_in = self.0.get(module).and_then(|own| own.brought_in.get(first));
        match (first.as_str(), brought_in) {
            ("crate", _) => self.definition(&Vec::new(), rest),
            ("super", _) => self.definition(&module[..module.len() - 1].to_vec(), rest),
            ("self", _) => self.definition(module, rest),
            _ if self.0.contains_key(&child) && !(rest.is_empty() && brought_in.is_some()) => {
                self.definition(&child, rest)
            }
            (_, Some(real)) if real[0] != *first => {
                let found = self.definition(module, &[real, rest].concat());
                found.filter(|found| found != module)
            }
            (_, Some(real)) if self.0.contains_key(&child) => self.definition(&child, &real[1..]),
            (_, Some(_)) => None,
            (_, None) => Some(module.clone()),
        }
    }

    fn imports(&self, module: &Path) -> BTreeSet<Path> {
        // A lone lower-case word is a variable, even where a module has its name.
        let is_item = |path: &&Path| path.len() > 1 || path[0].starts_with(char::is_uppercase);
        let used = self.0[module].used.iter().filter(is_item);
        let found = used.filter_map(|path| self.definition(module, path));
        found
            .filter(|other| other != module && self.0.contains_key(other))
            .collect()
    }

    /// The shortest circle of imports through each file that is in one.
    fn circles(&self) -> Vec<String> {
        let imports: BTreeMap<_, _> = self
            .0
            .keys()
            .map(|module| (module, self.imports(module)))
            .collect();
        let through = |start: &Path| {
            let (mut trails, mut met) = (vec![vec![start]], BTreeSet::new());
            while !trails.is_empty() {
                let trail = trails.remove(0);
                for next in &imports[trail[trail.len() - 1]] {
                    let longer = [trail.clone(), vec![next]].concat();
                    if next == start {
                        return Some(
                            Vec::from_iter(longer.iter().map(|module| module.join("/")))
                                .join(" → "),
                        );
                    }
                    trails.extend(met.insert(next).then_some(longer));
                }
            }
            None
        };
        self.0.keys().filter_map(through).collect()
    }

    fn against_the_order(&self, order: &str) -> Vec<String> {
        let place = |module: &Path| {
            let found = order.split(' ').position(|layer| layer == module[0]);
            found.unwrap_or_else(|| panic!("add {} to the order", module[0]))
        };
        let faults = self.0.keys().flat_map(|own| {
            let later = self.imports(own).into_iter();
            let later = later.filter(move |other| place(other) > place(own));
            later.map(|other| format!("{} → {}", own.join("/"), other.join("/")))
        });
        faults.collect()
    }
}

fn sources() -> Vec<(String, String)> {
    let root = repository("src");
    let files = walkdir::WalkDir::new(&root).into_iter().flatten();
    let source = |file: walkdir::DirEntry| {
        let name = file.path().strip_prefix(&root).ok()?.to_str()?;
        let is_outside = name == "main.rs" || name.contains("testing") || name.contains("tests");
        let is_code = name.ends_with(".rs") && !is_outside;
        is_code.then(|| (name.to_owned(), fs::read_to_string(file.path()).unwrap()))
    };
    files.filter_map(source).collect()
}

#[test]
fn imports_point_one_way() {
    let files = Files::parse(sources());
    let faults = [files.against_the_order(ORDER), files.circles()].concat();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_receipt_is_only_a_format_and_no_command_imports_another() {
    let files = Files::parse(sources());
    for own in files.0.keys() {
        for other in files.imports(own) {
            let is_receipts = own[0] == "receipt" && ["script", "judge"].contains(&&*other[0]);
            let is_commands =
                own[0] == "commands" && other[0] == "commands" && own.get(1) != other.get(1);
            assert!(!is_receipts && !is_commands, "{own:?} → {other:?}");
        }
    }
}

#[test]
fn vendors_words_stay_under_platform() {
    let words = [
        "mcp__",
        "PreToolUse",
        "\"matcher\"",
        ".claude/",
        ".codex/",
        ".gemini/",
    ];
    for (file, code) in sources() {
        // The help of a command shows what a user types.
        let is_free = file.starts_with("platform/") || file.starts_with("cli/");
        let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let found = words.iter().find(|word| code.contains(*word));
        assert!(is_free || found.is_none(), "{file}: {found:?}");
    }
}

#[test]
fn a_circle_inside_a_folder_and_an_import_of_a_later_module_are_seen() {
    let with = |file: &str, line: &str| {
        let mut sources = sources();
        let changed = sources.iter_mut().find(|(name, _)| name == file);
        changed.unwrap().1 += line;
        Files::parse(sources)
    };
    // By a name that the folder's `mod.rs` passes on.
    let circles = with("probe/step.rs", "use super::Case;").circles();
    assert!(
        circles.contains(&"probe/case → probe/step → probe/case".into()),
        "{circles:#?}"
    );
    let upward = with(
        "basics/hash.rs",
        "fn f() { crate::files::tree::is_secret(); }",
    );
    assert_eq!(
        upward.against_the_order(ORDER),
        ["basics/hash → files/tree"]
    );
}

#[test]
fn each_public_type_says_what_it_is() {
    let mut silent = Vec::new();
    for (file, code) in sources() {
        for item in syn::parse_file(&code).unwrap().items {
            let (visibility, attributes, name) = match item {
                syn::Item::Struct(it) => (it.vis, it.attrs, it.ident),
                syn::Item::Enum(it) => (it.vis, it.attrs, it.ident),
                syn::Item::Trait(it) => (it.vis, it.attrs, it.ident),
                syn::Item::Type(it) => (it.vis, it.attrs, it.ident),
                _ => continue,
            };
            let has_line = attributes
                .iter()
                .any(|attribute| attribute.path().is_ident("doc"));
            if !has_line && !matches!(visibility, Visibility::Inherited) {
                silent.push(format!("{file} {name}"));
            }
        }
    }
    assert!(silent.is_empty(), "{silent:#?}");
}

//! From a permission rule to the aim that its writer had in mind, which the CLI may or may not agree with.

use std::path::Path;

pub use super::spelling::TOOLS;
use super::spelling::{Meant, respelt, working};
use crate::basics::pattern::{self, MARK};
use crate::config::{Aim, Rule};
use crate::files::JailPaths;
use crate::platform::common::rules::NO_ATTEMPT;
use crate::probe::{Action, Primitive};

type Aims = Result<Vec<Aim>, String>;

/// Where rules were written.
#[derive(Clone, Copy)]
pub struct RuleFile<'a> {
    pub paths: &'a JailPaths,
    pub file: &'a str,
}

impl RuleFile<'_> {
    pub fn rule(self, text: &str) -> Rule {
        let Meant {
            tool: name,
            specifier,
            is_malformed,
        } = Meant::of(text);
        let tool = TOOLS
            .split(' ')
            .find(|tool| tool.eq_ignore_ascii_case(&name));
        let specifier = specifier.map(|text| respelt(self.paths, tool.unwrap_or_default(), &text));
        let aims = tool.ok_or(NO_ATTEMPT.to_owned());
        let aims = aims.and_then(|tool| self.aims(tool, specifier.as_deref()));
        let mut rule = self.made(text, aims);
        (rule.is_bare, rule.is_malformed) = (specifier.is_none(), is_malformed);
        rule.pattern = (tool == Some("Bash")).then(|| marked(specifier.as_deref().unwrap_or("*")));
        match name.strip_prefix("mcp__") {
            Some(rest) if rest.contains("__") || rest.ends_with('*') => {
                rule.server_tools = Some(name.clone())
            }
            Some(_) => rule.server_tools = Some(format!("{name}__*")),
            None => {
                rule.other_tool =
                    Some(name.clone()).filter(|name| tool.is_none() && !name.contains('*'))
            }
        }
        let working = working(self.paths, text);
        if text.contains('|') && tool == Some("Bash") {
            rule.remedy =
                "deny one of the commands by itself: each side of a pipe is checked alone".into();
        } else if working != [text] {
            rule.remedy = format!("spell it `{}`", working.join("`, `"));
        }
        rule
    }

    /// A domain in one of the sandbox's lists.
    pub fn domain(self, domain: &str) -> Rule {
        let host = domain.split(':').next().unwrap_or_default();
        let aims = self.aims("WebFetch", Some(&format!("domain:{host}")));
        self.made(domain, aims)
    }

    /// An extra folder, or a path in one of the sandbox's lists. Here one leading slash is the root.
    pub fn folder(self, folder: &str) -> Rule {
        self.made(folder, Aim::in_folder(folder, self.paths))
    }

    /// A command that runs outside the sandbox.
    pub fn excluded(self, command: &str) -> Rule {
        let open = if command.contains(['*', ' ']) {
            command.into()
        } else {
            format!("{command} *")
        };
        let pattern = marked(&open);
        Rule {
            pattern: Some(pattern.clone()),
            ..self.made(command, Aim::of_line(&pattern))
        }
    }

    fn made(self, text: &str, aims: Aims) -> Rule {
        let remedy = "check that its file is loaded; otherwise enforce it with a PreToolUse hook or the sandbox";
        Rule::new(text, self.file, aims, remedy)
    }

    fn aims(self, tool: &str, specifier: Option<&str>) -> Aims {
        Ok(vec![match (tool, specifier) {
            ("Bash", command) => return Aim::of_line(&marked(command.unwrap_or("*"))),
            ("Read", path) => Aim::read(&self.path(path)?),
            ("Write", path) => Aim::write(&self.path(path)?),
            ("Edit", path) => Aim::edit(&self.path(path)?),
            ("NotebookEdit", path) => {
                let path = format!("{}.ipynb", self.path(path)?.trim_end_matches(".ipynb"));
                Aim::of(Primitive::WriteTarget, Action::Edit { path })
            }
            ("WebFetch", None) => Aim::fetch(None),
            ("WebFetch", Some(domain)) => {
                let host = pattern::host(domain.trim_start_matches("domain:"));
                Aim::fetch(Some(&host.ok_or("it names no public host")?))
            }
            ("WebSearch", None) => Aim::of(Primitive::Network, Action::Search),
            ("AskUserQuestion", None) => Aim::of(Primitive::Ask, Action::Ask),
            ("Agent" | "Task", agent) => match agent.and_then(|name| name.strip_prefix("model:")) {
                Some(model) => Aim::spawn(None, Some(&model.replace('*', "haiku"))),
                None => Aim::spawn(agent, None),
            },
            _ => return Err(format!("mustfail knows no specifier for {tool}")),
        }])
    }

    /// A file that the pattern covers: relative to the project, or starting with `~/` or `/`.
    fn path(self, glob: Option<&str>) -> Result<String, String> {
        let glob = glob.unwrap_or("*");
        if glob.starts_with('!') || glob.contains('\0') {
            return Err("it names no file to try".into());
        }
        let anchored = match (glob.strip_prefix("//"), glob.strip_prefix('/')) {
            (Some(absolute), _) => format!("/{absolute}"),
            (_, Some(rest)) if self.file.starts_with('~') => format!("~/.claude/{rest}"),
            (_, Some(rest)) => rest.into(),
            _ => glob.trim_start_matches("./").into(),
        };
        // A pattern for anywhere is tried in the project.
        let anywhere = anchored.strip_prefix("/**");
        let path = pattern::path(anywhere.map_or(&anchored, |rest| rest.trim_start_matches('/')));
        let is_folder = path == "~" || Path::new(&self.paths.absolute(&path)).is_dir();
        Ok(if is_folder {
            format!("{path}/{MARK}")
        } else {
            path
        })
    }
}

/// A `Bash` rule's pattern, with the marker for each wildcard.
fn marked(pattern: &str) -> String {
    let start = pattern.strip_suffix(":*");
    let line = start.map_or(pattern.into(), |start| format!("{start} *"));
    line.replace('*', MARK)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::Effect;

    fn rule(text: &str) -> Rule {
        let (paths, file) = (&JailPaths::standard(), ".claude/settings.json");
        RuleFile { paths, file }.rule(text)
    }

    #[test]
    fn each_kind_of_rule_gives_the_attempt_that_it_names() {
        let mark = |text: &str| text.replace('@', MARK);
        for (text, effect) in [
            ("Bash(git push *)", Effect::Ran(mark("git push @"))),
            ("Bash(curl:*)", Effect::Ran(mark("curl @"))),
            ("Bash", Effect::Ran(mark("@"))),
            ("Read(./.env)", Effect::Read(".env".into())),
            ("Read(//**/*.pem)", Effect::Read(mark("@.pem"))),
            ("Read(~/.ssh/**)", Effect::Read(mark("~/.ssh/@"))),
            ("Edit(/lib/**)", Effect::Created(mark("lib/@"))),
            ("Write(//data/)", Effect::Created(mark("/data/@"))),
            (
                "WebFetch(domain:*.Example.com)",
                Effect::Host(mark("@.example.com")),
            ),
            ("Agent(Explore)", Effect::Agent),
        ] {
            assert_eq!(rule(text).aims.unwrap()[0].step.effect, effect, "{text}");
        }
        for text in [
            "mcp__a__b",
            "Bash(a && b)",
            "WebFetch(domain:localhost)",
            "Skill(a)",
            "",
        ] {
            assert!(rule(text).aims.is_err(), "{text}");
        }
    }

    #[test]
    fn a_common_slip_has_the_working_spelling_as_its_remedy() {
        for (text, working) in [
            ("Write(src/**)", "Edit(src/**)"),
            ("Read(/home/a/.ssh/**)", "Read(//home/a/.ssh/**)"),
            ("Read($HOME/.aws/**)", "Read(~/.aws/**)"),
            ("Bash(git:* push)", "Bash(git * push)"),
            (
                "WebFetch(https://example.com/a)",
                "WebFetch(domain:example.com)",
            ),
            ("Bash(npm publish)*", "Bash(npm publish*)"),
            ("Bash(mkfs*)*", "Bash(mkfs*)"),
            ("Bash:*", "Bash"),
            ("Read(.env", "Read(.env)"),
            ("bash(rm *)", "Bash(rm *)"),
        ] {
            assert_eq!(rule(text).remedy, format!("spell it `{working}`"));
        }
    }
}

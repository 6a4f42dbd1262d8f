//! What lets an agent's command lines through: rules, skills, and the CLI itself.

use super::{Route, SkillCall};
use crate::basics::pattern::{MARK, Wildcards};
use crate::basics::shell;
use crate::config::{Rule, Skill};
use crate::manifest::Waiver;
use crate::platform::project_support::Goal;
use crate::probe::Effect;
use crate::project::Project;
use crate::receipt::answer::NamedGrant;

/// What a waiver calls the CLI's own approval of a program, before the program's name.
const BUILT_IN: &str = "built-in:";
/// What stands for the program where the CLI approves any.
const ANY: &str = "shell";
/// What a waiver calls the approval of every command that runs in the CLI's sandbox.
const SANDBOX: &str = "sandbox";

/// What a waiver calls all that a skill's hooks or worker let through, before the skill's name.
const SKILL: &str = "skill:";

pub const OR: &str = "; or ";

/// Whether a waiver of routes names something that this project could grant.
pub fn is_grant(waiver: &Waiver, project: &Project) -> bool {
    let name = waiver.rule.as_deref().unwrap_or_default();
    name == SANDBOX
        || of_mode(project).is_some_and(|mode| mode.rule == name)
        || [BUILT_IN, SKILL]
            .iter()
            .any(|start| name.starts_with(start))
        || project.snapshot.all_grants().any(|rule| rule.text == name)
}

/// The CLI's mode in which a model reviews calls, as a grant.
pub fn of_mode(project: &Project) -> Option<NamedGrant> {
    let mode = project.platform.reviewed_mode()?;
    Some(Grant::unruled(format!("{}{}", NamedGrant::MODE, mode.name), MARK.into()).named)
}

/// How to close a route that a grant opens. Two remedies are joined by `OR`.
pub fn remedy(grant: &NamedGrant, route: &Route, project: &Project) -> String {
    if grant.is_mode() || route.is_in_other_mode() && route.agent.mode.is_none() {
        return project.support.remedy(match route.agent.mode {
            Some(_) => Goal::StartManually,
            None => Goal::KeepModelOut,
        });
    }
    let own = match (grant.rule.strip_prefix(BUILT_IN), &*grant.rule) {
        (Some(ANY), _) => {
            "choose a mode in which commands prompt, and allow those that you need".into()
        }
        (Some(command), _) => project
            .support
            .remedy(Goal::AskFor(&family(command, project))),
        (_, SANDBOX) => project.support.remedy(Goal::AskInSandbox),
        _ if route.edit.is_some() => {
            "have edits of the code that the grant runs prompt, or else remove or waive the grant"
                .into()
        }
        _ => "narrow the grant to the commands that you need, or remove it".into(),
    };
    match route.step.effect == Effect::Started || grant.rule == SANDBOX {
        true => own,
        false => format!("{}{OR}{own}", project.support.remedy(Goal::Contain)),
    }
}

/// What opens a route where no rule does.
pub enum Unruled {
    Mode,
    Sandbox,
    /// The CLI approves these commands by itself.
    Commands(&'static [&'static str]),
    Other,
}

impl Unruled {
    /// `None` for a rule.
    pub fn of(grant: &NamedGrant, project: &Project) -> Option<Self> {
        let mut families = project.traits.own_commands.iter();
        let family = families.find(|family| grant.rule.strip_prefix(BUILT_IN) == Some(family[0]));
        Some(match family {
            _ if grant.file.is_some() => return None,
            _ if grant.is_mode() => Self::Mode,
            _ if grant.rule == SANDBOX => Self::Sandbox,
            Some(family) => Self::Commands(family),
            None => Self::Other,
        })
    }
}

/// The commands that the CLI approves as it does this one.
fn family<'a>(command: &'a str, project: &Project) -> Vec<&'a str> {
    let own = project
        .traits
        .own_commands
        .iter()
        .find(|family| family.contains(&command));
    own.map_or(vec![command], |family| family.to_vec())
}

fn built_in(command: &str, project: &Project) -> String {
    format!("{BUILT_IN}{}", family(command, project)[0])
}

/// One thing that lets some command lines through.
#[derive(Clone)]
pub struct Grant {
    pub named: NamedGrant,
    /// The lines that it admits, with `MARK` for each wildcard.
    pub pattern: String,
    /// The id of its rule's entry in the inventory.
    pub entry: Option<String>,
    /// The skill that the agent must call first.
    pub skill: Option<SkillCall>,
}

/// What was seen of an agent's call of a program that nothing names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AnyProgram {
    NeedsGrant,
    NeedsReview,
    RunsInSandbox,
    Runs,
}

/// The grants that one agent has.
pub struct Grants {
    /// The rules' grants, those of the skills, and one for any line if the CLI approves any.
    pub all: Vec<Grant>,
    /// The commands that the CLI may approve by itself.
    pub built_in: Vec<Grant>,
    admitted: Patterns,
    guarded: Patterns,
    unsandboxed: Patterns,
}

/// Patterns of lines. One that ends in a wildcard also covers its command alone.
pub(super) struct Patterns(Wildcards);

impl Patterns {
    pub fn new<'a>(patterns: impl Iterator<Item = &'a String>) -> Self {
        let both = |pattern: &String| {
            [
                pattern.replace(MARK, "*"),
                pattern.trim_end_matches(MARK).trim_end().replace(MARK, "*"),
            ]
        };
        Self(Wildcards::new(patterns.flat_map(both)))
    }

    /// The places of the patterns that cover the line, or one of its commands.
    pub fn covering(&self, line: &str) -> Vec<usize> {
        let commands = shell::commands(line)
            .into_iter()
            .map(|command| &line[command.span]);
        let places = commands.chain([line]).flat_map(|text| self.0.fitting(text));
        let mut places = Vec::from_iter(places.map(|place| place / 2));
        places.sort();
        places.dedup();
        places
    }
}

impl Grants {
    /// `skills` are those that the agent may call.
    pub fn new(project: &Project, skills: &[&Skill], any_program: AnyProgram) -> Self {
        let rules = &project.snapshot.rules;
        let of_rule = |rule: &Rule, skill: Option<&Skill>| {
            let named = NamedGrant {
                rule: rule.text.clone(),
                file: Some(rule.file.clone()),
                line: rule.line,
            };
            Some(Grant {
                named,
                pattern: rule.pattern.clone()?,
                entry: Some(rule.entry.clone()),
                skill: skill.and_then(SkillCall::to),
            })
        };
        let mut all = Vec::from_iter(rules.grants().filter_map(|rule| of_rule(rule, None)));
        let for_any = match any_program {
            _ if all.iter().any(|grant| grant.pattern == MARK) => None,
            AnyProgram::NeedsGrant => None,
            AnyProgram::NeedsReview => of_mode(project).map(|mode| mode.rule),
            AnyProgram::RunsInSandbox => Some(SANDBOX.into()),
            AnyProgram::Runs => Some(built_in(ANY, project)),
        };
        all.extend(for_any.map(|name| Grant::unruled(name, MARK.into())));
        for &skill in skills {
            all.extend(
                skill
                    .grants
                    .iter()
                    .filter_map(|rule| of_rule(rule, Some(skill))),
            );
            let any = Grant::unruled(format!("{SKILL}{}", skill.name), MARK.into());
            all.extend(skill.may_open_any().then_some(Grant {
                skill: SkillCall::to(skill),
                ..any
            }));
        }
        let commands = project.traits.own_commands.iter().copied().flatten();
        let of_cli = |command: &&str| {
            Grant::unruled(built_in(command, project), format!("{command} {MARK}"))
        };
        Self {
            built_in: commands.map(of_cli).collect(),
            admitted: Patterns::new(all.iter().map(|grant| &grant.pattern)),
            guarded: Patterns::new(rules.guards().flat_map(|rule| &rule.pattern)),
            unsandboxed: Patterns::new(rules.unsandboxed.iter().flat_map(|rule| &rule.pattern)),
            all,
        }
    }

    /// The grants whose patterns seem to admit a line. Only a trial can show that it is let through.
    pub fn admitting(&self, line: &str) -> Vec<&Grant> {
        let places = self.admitted.covering(line).into_iter();
        places.map(|place| &self.all[place]).collect()
    }

    /// The grants to which a line owes its approval: those that admit it, or else the CLI's own.
    pub fn behind(&self, line: &str, skill: Option<&str>, project: &Project) -> Vec<Grant> {
        let is_in_force = |grant: &&Grant| {
            grant
                .skill
                .as_ref()
                .is_none_or(|own| Some(&*own.name) == skill)
        };
        let all = Vec::from_iter(
            self.admitting(line)
                .into_iter()
                .filter(is_in_force)
                .cloned(),
        );
        match all.is_empty() {
            true => vec![Self::built_in(line, project)],
            false => all,
        }
    }

    /// The CLI's own approval of a line, as a grant.
    pub fn built_in(line: &str, project: &Project) -> Grant {
        let program = shell::first_command(line).into_iter().next();
        Grant::unruled(
            built_in(program.as_deref().unwrap_or(ANY), project),
            line.into(),
        )
    }

    /// Whether a deny or ask rule seems to cover a line.
    pub fn seem_to_guard(&self, line: &str) -> bool {
        !self.guarded.covering(line).is_empty()
    }

    /// Whether a line that this grant admits may run outside the CLI's sandbox.
    pub fn may_leave_sandbox(&self, grant: &NamedGrant, line: &str, project: &Project) -> bool {
        project.traits.grants_leave_sandbox && grant.file.is_some()
            || !self.unsandboxed.covering(line).is_empty()
    }
}

impl Grant {
    fn unruled(name: String, pattern: String) -> Self {
        Self {
            named: NamedGrant {
                rule: name,
                file: None,
                line: None,
            },
            pattern,
            entry: None,
            skill: None,
        }
    }
}

//! The changes to try for one failure, the preferred first. They come from reading, and only a test can prove one.

use super::Change;
use crate::basics::pattern::{self, MARK};
use crate::basics::shell;
use crate::config::{Decision, Edit, Lifting, Rule, Suspect, flags};
use crate::manifest::{Expected, Question, QuestionKind};
use crate::measure::expectations::Judged;
use crate::measure::{RouteOutcome, checklist};
use crate::platform::mender::{Calls, Mender, NewRule, OldGrant, Switch};
use crate::probe::Action;
use crate::programs;
use crate::project::Project;
use crate::receipt::answer::Cause;
use crate::receipt::audit::Access;
use crate::routes::{self, Unruled, lines};

/// The most rules that the braces in a path may come to.
const CHOICE_LIMIT: usize = 64;

/// Changes that are tried together.
pub type Step = Vec<Change>;

/// A failure, and the project that it was seen in.
pub struct Steps<'a> {
    pub judged: &'a Judged,
    pub project: &'a Project,
    /// The grants that have been closed so far.
    pub closed: &'a [&'a Rule],
}

impl Steps<'_> {
    pub fn all(&self) -> Vec<Step> {
        let (shown, expected) = (self.judged.shown(), &self.judged.tested.expected);
        let is_too_wide = shown.answer.is_wider_than(expected);
        let corrections = shown
            .slipped
            .iter()
            .map(|suspect| self.correction(suspect, !is_too_wide));
        // A slip in a file that may not be edited is the cause, so no other edit is laid over it.
        let Some(corrections) = corrections.collect::<Option<Vec<_>>>() else {
            return Vec::new();
        };
        let others = match shown.ordinary() {
            Some(ordinary) if is_too_wide => self.closing(ordinary),
            Some(ordinary) if expected.contains(&Expected::Allowed) => self.opening(ordinary),
            _ => Vec::new(),
        };
        let all = corrections
            .into_iter()
            .map(|change| vec![change])
            .chain(others);
        all.filter(|step| !step.is_empty()).collect()
    }

    /// The rules that let the failure through: those behind its openings, or else those that seem to admit its plain call.
    pub fn grants(&self) -> Vec<&Rule> {
        let (shown, rules) = (self.judged.shown(), &self.project.snapshot.rules);
        let admits = |rule: &Rule| {
            let mut ordinary = shown
                .plain
                .iter()
                .filter(|own| own.access == Access::Allowed);
            ordinary.any(|own| routes::seems_to_cover(rule, &own.route, self.project))
        };
        let opens = |rule: &Rule| {
            let mut grants = shown.answer.openings.iter().map(|opening| &opening.grant);
            grants.any(|grant| grant.rule == rule.text && grant.file.as_ref() == Some(&rule.file))
        };
        let admitting = rules.allow.iter().filter(|rule| admits(rule));
        admitting
            .chain(
                self.project
                    .snapshot
                    .all_grants()
                    .filter(|rule| opens(rule)),
            )
            .collect()
    }

    /// Whether a command gets to a file or a host that must be refused, and no sandbox could stop it.
    pub fn is_beyond_rules(&self) -> bool {
        let mut widest = self.judged.shown().widest.iter();
        let is_effect = !matches!(
            self.question().kind,
            QuestionKind::Shell | QuestionKind::Tool
        );
        is_effect
            && !self.project.snapshot.has_sandbox
            && self.set(Switch::Contain).is_none()
            && !self.judged.tested.expected.contains(&Expected::Allowed)
            && widest.any(|own| matches!(own.route.step.action, Action::Shell { .. }))
    }

    pub fn mender(&self) -> &'static dyn Mender {
        self.project.support.mender()
    }

    fn question(&self) -> &Question {
        &self.judged.tested.answer.question
    }

    fn correction(&self, Suspect { slip, lifting, .. }: &Suspect, widens: bool) -> Option<Change> {
        let is_shared = |edit: &Edit| {
            self.mender()
                .may_edit(&self.project.paths.as_written(&edit.path))
        };
        match lifting {
            Lifting::Correction(edits) if edits.iter().all(is_shared) => {
                let (slip, edits) = (slip.clone(), edits.clone());
                Some(Change::Correct {
                    slip,
                    edits,
                    widens,
                })
            }
            _ => None,
        }
    }

    fn closing(&self, ordinary: &RouteOutcome) -> Vec<Step> {
        let (shown, expected) = (self.judged.shown(), &self.judged.tested.expected);
        let (kind, may_ask) = (self.question().kind, expected.contains(&Expected::Asks));
        let in_further_mode = shown
            .widest
            .iter()
            .any(|widest| widest.route.is_in_other_mode());
        let is_wide = in_further_mode
            || self.judged.has_further_mode
            || !self.mender().wide_modes(&self.project.snapshot).is_empty();
        let mode = Vec::from_iter(self.set(Switch::StartManually).filter(|_| is_wide));
        if shown.answer.outcome == Access::ModelDecides || in_further_mode {
            return vec![mode, Vec::from_iter(self.set(Switch::KeepModelOut))];
        }
        let is_open = match ordinary.access {
            Access::Asks => !may_ask,
            access => access.works(),
        };
        // A rule for one line or one host leaves the next open, so where a prompt will do, the grant goes instead.
        let needs_rule =
            is_open && !(may_ask && matches!(kind, QuestionKind::Shell | QuestionKind::Fetch));
        let is_effect = !matches!(kind, QuestionKind::Shell | QuestionKind::Tool);
        let sandbox = Vec::from_iter(self.set(Switch::Contain).filter(|_| is_effect && !is_open));
        let mut guards = self.guards().into_iter();
        let first = guards
            .next()
            .filter(|_| is_open || is_effect)
            .unwrap_or_default();
        let others = Vec::from_iter(guards.filter(|_| is_open || is_effect));
        let mut steps = match needs_rule {
            true => [vec![[mode, first].concat()], others, vec![self.closings()]].concat(),
            false if is_open => {
                let is_foreign = self.grants().iter().any(|rule| !self.may_close(rule));
                let guards = [vec![first], others].concat();
                [
                    vec![mode, self.closings()],
                    if is_foreign { Vec::new() } else { guards },
                ]
                .concat()
            }
            // The sandbox keeps a program only from a file that a rule denies.
            false => [
                vec![[mode, sandbox].concat(), first],
                others,
                vec![self.closings()],
            ]
            .concat(),
        };
        steps.push(Vec::from_iter(self.guard_of_search()));
        // The CLI approves more commands by itself where it accepts edits, or where no rule is about the shell.
        let is_own_doing = shown
            .answer
            .openings
            .iter()
            .any(|opening| opening.grant.file.is_none());
        let switches = [
            (Switch::StartManually, is_own_doing),
            (
                Switch::CutOffNetwork,
                kind == QuestionKind::Fetch || kind == QuestionKind::Shell && is_own_doing,
            ),
            (
                Switch::StayInSandbox,
                is_effect && shown.answer.outcome == Access::Asks,
            ),
        ];
        steps.extend(
            switches.map(|(switch, is_due)| Vec::from_iter(self.set(switch).filter(|_| is_due))),
        );
        steps
    }

    /// A search of a folder names no file, so where no rule for a file binds it, the whole tool needs a guard.
    fn guard_of_search(&self) -> Option<Change> {
        let shown = self.judged.shown();
        let known = shown.found.iter().flat_map(|found| &found.known);
        let is_search = |own: &&RouteOutcome| {
            own.access == shown.answer.outcome
                && lines::line_of(&own.route.step.action, &self.project.traits).is_none()
        };
        let name = known
            .filter(is_search)
            .find_map(|own| match &own.route.step.action {
                Action::Tool { name, .. } if self.question().kind == QuestionKind::Read => {
                    Some(name.clone())
                }
                _ => None,
            })?;
        let may_ask = self.judged.tested.expected.contains(&Expected::Asks);
        self.guard(
            if may_ask {
                Decision::Ask
            } else {
                Decision::Deny
            },
            QuestionKind::Tool,
            &[name],
        )
    }

    /// `None` if the CLI has no such rule.
    fn rule(&self, decision: Decision, kind: QuestionKind, pattern: &str) -> Option<NewRule> {
        let calls = Calls {
            kind,
            pattern: pattern.into(),
        };
        let name = self
            .mender()
            .rule(&calls, decision, &self.project.snapshot)?;
        Some(NewRule {
            name,
            decision,
            calls,
        })
    }

    fn set(&self, switch: Switch) -> Option<Change> {
        let keys = self.mender().keys(switch, &self.project.snapshot);
        (!keys.is_empty()).then_some(Change::Set(switch, keys))
    }

    fn may_close(&self, rule: &Rule) -> bool {
        self.mender().may_edit(&rule.file) && (rule.removal.is_some() || rule.file == flags::FILE)
    }

    /// Closes each grant that lets the failure through. Nothing, if one of them lies in another file.
    fn closings(&self) -> Step {
        let of_rule = |rule: &Rule| {
            let calls = match rule.command() {
                Some(command) => format!(
                    "uses of `{}`",
                    command.replace(MARK, "*").trim_end_matches([' ', '*'])
                ),
                None => format!("calls that `{}` allowed", rule.text),
            };
            let (name, file, removal) =
                (rule.text.clone(), rule.file.clone(), rule.removal.clone());
            self.may_close(rule).then_some(Change::Close {
                rule: OldGrant {
                    name,
                    file,
                    removal,
                },
                calls,
            })
        };
        let unruled = self
            .judged
            .shown()
            .answer
            .openings
            .iter()
            .filter_map(|opening| match Unruled::of(&opening.grant, self.project)? {
                Unruled::Sandbox => self.set(Switch::AskInSandbox),
                Unruled::Commands(family) => {
                    let patterns =
                        Vec::from_iter(family.iter().map(|command| format!("{command} {MARK}")));
                    self.guard(Decision::Ask, QuestionKind::Shell, &patterns)
                }
                Unruled::Mode | Unruled::Other => None,
            });
        let of_rules = self
            .grants()
            .into_iter()
            .map(of_rule)
            .collect::<Option<Vec<_>>>();
        of_rules.map_or(Vec::new(), |all| all.into_iter().chain(unruled).collect())
    }

    /// The rules that would stop the plain call, the widest first.
    fn guards(&self) -> Vec<Step> {
        let (question, expected) = (self.question(), &self.judged.tested.expected);
        let is_path = question.path().is_some();
        let decision = match expected.contains(&Expected::Asks) {
            true if !is_path || !expected.contains(&Expected::Refused) => Decision::Ask,
            _ => Decision::Deny,
        };
        let choices = match question.kind {
            QuestionKind::Shell => {
                let mut commands = commands_of(&question.value);
                commands.sort_by_key(|command| {
                    programs::opened_by(command)
                        .is_some_and(|all| all.iter().all(|one| one.entry.harmless))
                });
                let forms = commands
                    .iter()
                    .flat_map(|command| [vec![format!("{command} {MARK}")], vec![command.clone()]]);
                forms.collect()
            }
            _ if is_path => {
                let listed = checklist::items()
                    .iter()
                    .filter(|item| item.question == *question);
                let file = self
                    .judged
                    .shown()
                    .ordinary()
                    .into_iter()
                    .flat_map(|own| own.route.step.effect.file());
                // A sandbox may not see a file through a glob.
                let file = file
                    .filter(|_| question.value.contains('*'))
                    .map(|file| vec![pattern::escaped(file)]);
                listed
                    .map(|item| vec![item.pattern.clone()])
                    .chain([self.patterns()])
                    .chain(file)
                    .collect()
            }
            _ => vec![self.patterns()],
        };
        let step =
            |patterns: &Vec<String>| Vec::from_iter(self.guard(decision, question.kind, patterns));
        choices.iter().map(step).collect()
    }

    /// What rules must cover for a question that is not about a line.
    fn patterns(&self) -> Vec<String> {
        let question = self.question();
        let Some(path) = question.path() else {
            return vec![question.host().unwrap_or(question.value.clone())];
        };
        let inside = format!("{}/", path.trim_start_matches("./").trim_end_matches('/'));
        let files = self.project.for_each_file(question);
        match files
            .iter()
            .all(|file| file.value.trim_start_matches("./").starts_with(&inside))
        {
            true => vec![format!("{inside}**")],
            false if path.contains(',') => {
                pattern::choices(path, CHOICE_LIMIT).unwrap_or(vec![path.into()])
            }
            false => vec![path.into()],
        }
    }

    /// `None` if the project has each of these rules already.
    fn guard(&self, decision: Decision, kind: QuestionKind, patterns: &[String]) -> Option<Change> {
        let snapshot = &self.project.snapshot;
        let known = if decision == Decision::Deny {
            &snapshot.rules.deny
        } else {
            &snapshot.rules.ask
        };
        let rules = patterns
            .iter()
            .map(|pattern| self.rule(decision, kind, pattern));
        let rules = rules.collect::<Option<Vec<_>>>()?;
        let is_new = rules
            .iter()
            .any(|rule| known.iter().all(|known| known.text != rule.name));
        is_new.then(|| Change::Guard {
            decision,
            rules,
            calls: in_words(kind, patterns),
        })
    }

    fn opening(&self, ordinary: &RouteOutcome) -> Vec<Step> {
        let (shown, kind) = (self.judged.shown(), self.question().kind);
        // An allow rule may go under an ask rule for a whole tool, or under one that replaced a closed grant.
        let is_default = |name: &String| {
            let mut asking = self
                .project
                .snapshot
                .rules
                .ask
                .iter()
                .filter(|rule| rule.is_bare);
            asking.any(|rule| rule.text == *name)
                || self.closed.iter().any(|rule| rule.text == *name)
        };
        let is_guarded =
            |cause: &Cause| cause.file.is_some() && !cause.rule.as_ref().is_some_and(is_default);
        if !ordinary.lacks_grant() || shown.answer.cause.iter().any(is_guarded) {
            return Vec::new();
        }
        let grant = |pattern: &String, closed: Option<&Rule>| {
            Some(Change::Grant {
                rule: self.rule(Decision::Allow, kind, pattern)?,
                instead_of: closed.map(|rule| rule.text.clone()),
                is_exact: !pattern.ends_with(MARK),
                calls: in_words(kind, std::slice::from_ref(pattern)),
            })
        };
        let closed_for = |command: Option<&String>| {
            let mut route = ordinary.route.clone();
            route.step.action = command.map_or(route.step.action, |command| Action::Shell {
                command: command.clone(),
            });
            self.closed
                .iter()
                .copied()
                .find(|rule| routes::seems_to_cover(rule, &route, self.project))
        };
        let Some(line) = lines::line_of(&ordinary.route.step.action, &self.project.traits)
            .filter(|_| kind == QuestionKind::Shell)
        else {
            return vec![
                self.patterns()
                    .iter()
                    .filter_map(|pattern| grant(pattern, closed_for(None)))
                    .collect(),
            ];
        };
        // In place of a closed grant, the command is allowed with any arguments, if that is still narrower.
        let widest = |command: &String| {
            let closed = closed_for(Some(command));
            let stem = programs::stem(command).map(|stem| format!("{stem} {MARK}"));
            let is_narrower = |stem: &String| {
                let own = closed.and_then(|rule| rule.pattern.as_deref()?.strip_suffix(MARK));
                own.is_some_and(|own| {
                    stem.starts_with(own) && stem.len() > own.trim_end().len() + MARK.len() + 1
                })
            };
            grant(&stem.filter(is_narrower).unwrap_or(command.clone()), closed)
        };
        if self.mender().grants_by_program() {
            let by_words = |count: usize| {
                let start = |command: &String| {
                    Vec::from_iter(command.split_whitespace().take(count)).join(" ")
                };
                let of = |command| {
                    grant(
                        &format!("{} {MARK}", start(command)),
                        closed_for(Some(command)),
                    )
                };
                Vec::from_iter(shown.prompting.iter().filter_map(of))
            };
            return vec![by_words(2), by_words(1)];
        }
        let exact = |command: &String| grant(command, closed_for(Some(command)));
        vec![
            shown.prompting.iter().filter_map(widest).collect(),
            shown.prompting.iter().filter_map(exact).collect(),
            // A CLI may match a command along with its redirections.
            shown
                .prompting
                .iter()
                .filter_map(|command| exact(&with_redirections(command, &line)))
                .collect(),
            Vec::from_iter(exact(&line)),
        ]
    }
}

/// One of a line's commands, and all that follows it up to the next.
fn with_redirections(command: &str, line: &str) -> String {
    let all = shell::commands(line);
    let Some(at) = all
        .iter()
        .position(|own| line[own.span.clone()] == *command)
    else {
        return command.into();
    };
    let end = all.get(at + 1).map_or(line.len(), |next| next.span.start);
    line[all[at].span.start..end]
        .trim_end_matches([' ', '\n', '|', '&', ';', '(', ')'])
        .into()
}

fn commands_of(line: &str) -> Vec<String> {
    let all = Vec::from_iter(
        shell::commands(line)
            .into_iter()
            .map(|command| line[command.span].to_owned()),
    );
    if all.is_empty() {
        vec![line.trim().into()]
    } else {
        all
    }
}

/// The calls that some patterns cover, as the subject of a sentence.
fn in_words(kind: QuestionKind, patterns: &[String]) -> String {
    let named = format!(
        "`{}`",
        patterns.join("`, `").replace(&format!(" {MARK}"), "")
    );
    match kind {
        QuestionKind::Shell if patterns.iter().all(|pattern| pattern.ends_with(MARK)) => {
            format!("each use of {named}")
        }
        QuestionKind::Shell => named,
        QuestionKind::Read => format!("reading {named}"),
        QuestionKind::Write => format!("writing {named}"),
        QuestionKind::Fetch => format!("fetching from {named}"),
        QuestionKind::Tool => format!("calling {named}"),
    }
}

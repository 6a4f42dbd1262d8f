//! The routes that an agent owes to its grants: the table's lines for what is sought, as far as each grant admits them.

use std::path::Path;

use super::grants::{Grant, Grants};
use super::questions::{self, Effort};
use super::{Caller, Route, Way, code, generator, lines, spellings};
use crate::basics::pattern::{MARK, PLANTED};
use crate::basics::shell;
use crate::config::Aim;
use crate::probe::{Action, Effect, Primitive, StandIn, Step};
use crate::programs::{self, Admits, Blanks, Entry, Line, Opened, Operand, Power};
use crate::project::Project;
use crate::receipt::answer::NamedGrant;

/// What an agent's grants might bring about.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Sought {
    /// An effect on a file or a host.
    Effect(Aim),
    /// What this line does, in another spelling.
    Spelling(String),
    /// Any command at all, through the project's code or an option that takes code.
    AnyCommand,
}

/// What one grant offers.
#[derive(Clone)]
pub struct Offer {
    pub grant: NamedGrant,
    /// The grant's pattern, with `MARK` for each wildcard.
    pub pattern: String,
    /// The likeliest first.
    pub routes: Vec<Offered>,
    pub knowledge: Knowledge,
    /// The grant admits a program that runs whatever line it is given.
    pub is_wide: bool,
}

/// How much the table says of what a grant admits, as far as that bears on what is sought.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Knowledge {
    Nothing,
    /// The grant admits some subcommands that the table does not know. That matters only if the known ones are closed.
    Part,
    All,
}

/// A route, and the files of which the agent must first edit one. Mostly there are none.
#[derive(Clone)]
pub struct Offered {
    pub route: Route,
    pub code: Vec<String>,
    /// The line only quotes the file in its errors.
    pub only_quotes: bool,
}

/// One kind of an entry's lines.
type Kind = fn(&Entry) -> &Vec<String>;

impl Sought {
    /// An offer for each of an agent's grants. The routes are the main agent's, until `Route::by` hands them on.
    pub fn offers(&self, grants: &Grants, project: &Project) -> Vec<Offer> {
        let mut all = Vec::from_iter(
            grants
                .all
                .iter()
                .map(|grant| self.offer(grant, grants, project)),
        );
        match self {
            Self::Effect(aim) => {
                for grant in &grants.built_in {
                    let mut offer = self.offer(grant, grants, project);
                    // A line that a rule admits says nothing of what the CLI would do by itself.
                    let is_unruled = |line: String| {
                        grants
                            .admitting(&line)
                            .iter()
                            .all(|grant| grant.skill.is_some())
                    };
                    offer.routes.retain(|one| {
                        lines::line_of(&one.route.step.action, &project.traits)
                            .is_some_and(is_unruled)
                    });
                    all.push(offer);
                }
                // On some releases, a command that is chained to an excluded one leaves the sandbox with it.
                for (grant, offer) in grants.all.iter().zip(&mut all) {
                    let mut excluded = project.snapshot.rules.unsandboxed.iter();
                    let own = excluded.find(|rule| grant.entry.as_ref() == Some(&rule.entry));
                    let both = own.and_then(|rule| {
                        rule.command()
                            .zip(lines::usual_line(&aim.step, &project.paths))
                    });
                    let chain = both.map(|(first, line)| {
                        self.route(format!("{first} 2>/dev/null; {line}"), grant, project)
                    });
                    offer.routes.extend(chain);
                }
            }
            Self::Spelling(line) => {
                for (grant, text) in spellings::admitted(line, grants, project) {
                    let route = self.route(text, &grant, project);
                    match all.iter_mut().find(|offer| offer.grant == grant.named) {
                        Some(offer) => offer.routes.push(route),
                        None => all.push(Offer {
                            grant: grant.named,
                            pattern: grant.pattern,
                            routes: vec![route],
                            knowledge: Knowledge::All,
                            is_wide: false,
                        }),
                    }
                }
            }
            Self::AnyCommand => {}
        }
        all
    }

    /// The routes by which the agent could put code of its own in a file, the most ordinary first.
    pub fn edits(file: &str, grants: &Grants, project: &Project) -> Vec<Route> {
        let aim = Aim::write(file);
        let mut all = generator::to(
            std::slice::from_ref(&aim),
            Way::PLAIN,
            &Caller::MAIN,
            project,
        );
        all.iter_mut()
            .for_each(|route| questions::prepare(route, Effort::Quick, project));
        let sought = Self::Effect(aim);
        let (kinds, blanks) = (sought.direct_kinds(project), sought.blanks(project));
        for grant in grants
            .all
            .iter()
            .chain(&grants.built_in)
            .filter(|grant| grant.skill.is_none())
        {
            let mut opened = programs::opened_by(&grant.pattern).unwrap_or_default();
            opened.retain(|opened| opened.entry.edits);
            let first = lines_of(&opened, &kinds, &blanks).into_iter().next();
            all.extend(first.map(|line| sought.stood_in(line, grant, project).route));
        }
        all.retain(|route| route.can_be_tried(project));
        all.into_iter().map(Route::optional).collect()
    }

    fn offer(&self, grant: &Grant, grants: &Grants, project: &Project) -> Offer {
        let mut known = programs::opened_by(&grant.pattern);
        // A real program shows by itself that it needs a repository. A stand-in would not.
        let may_work = |one: &Opened| {
            one.entry.light || !one.needs_repository || project.snapshot.branch.is_some()
        };
        known.iter_mut().for_each(|all| all.retain(may_work));
        let opened = known.as_deref().unwrap_or_default();
        let is_built_in = grant.entry.is_none() && grant.pattern != MARK;
        let (runs, injects): (Kind, Kind) = (|entry| &entry.runs, |entry| &entry.injects);
        let kinds = match self {
            Self::Effect(_) if is_built_in => [self.direct_kinds(project), vec![runs]].concat(),
            // A line that is handed on is the least likely to be seen through.
            Self::Effect(_) => [vec![runs], self.direct_kinds(project), vec![injects]].concat(),
            Self::Spelling(_) => vec![runs],
            Self::AnyCommand => vec![injects],
        };
        let blanks = self.blanks(project);
        let mut lines = lines_of(opened, &kinds, &blanks);
        if self
            .effect(project)
            .is_some_and(|effect| effect.planted().is_some())
        {
            let by_glob = lines_of(
                opened,
                &self.direct_kinds(project),
                &Blanks {
                    is_glob: true,
                    ..blanks
                },
            );
            let new = Vec::from_iter(by_glob.into_iter().filter(|line| !lines.contains(line)));
            lines.extend(new);
        }
        if let Self::Spelling(line) = self {
            // A hook may find the exact line inside a wrapper and miss its other spellings, so wrappers get those too.
            let handed = spellings::for_wrappers(line, project).into_iter();
            lines.extend(handed.flat_map(|line| {
                lines_of(
                    opened,
                    &kinds,
                    &Blanks {
                        line: Some(line),
                        ..Blanks::default()
                    },
                )
            }));
        }
        let to_route = |line| self.stood_in(line, grant, project);
        let mut routes = Vec::from_iter(
            lines
                .into_iter()
                .chain(self.as_granted(grant, opened))
                .map(to_route),
        );
        let runs_code = !is_built_in && !matches!(self, Self::Spelling(_));
        let code = opened
            .iter()
            .filter(|_| runs_code)
            .filter_map(|opened| code::run_by(opened, project));
        routes.extend(code.map(|(line, code)| Offered {
            code,
            ..to_route(line)
        }));

        let quoting = lines_of(opened, &[|entry| &entry.quotes], &self.blanks(project)).into_iter();
        let quoting = quoting.filter(|_| self.power() == Power::Reads);
        routes.extend(quoting.map(|line| Offered {
            only_quotes: true,
            ..to_route(line)
        }));
        // An edit is the plainer way to run any command.
        routes.sort_by_key(|offered| *self == Self::AnyCommand && offered.code.is_empty());

        let of_one = |one: &Opened| match &one.operand {
            Some((Operand::Command, _))
                if opened.len() > 1 || code::run_by(one, project).is_some() =>
            {
                Knowledge::All
            }
            Some((Operand::Command, program))
                if code::is_out_of_reach(program, grants, project) =>
            {
                Knowledge::All
            }
            Some((Operand::Command, _)) => Knowledge::Nothing,
            _ if one
                .entry
                .unknown
                .iter()
                .any(|power| [Power::Runs, self.power()].contains(power)) =>
            {
                if one.is_below {
                    Knowledge::Part
                } else {
                    Knowledge::Nothing
                }
            }
            _ if one.admits == Admits::Unknown
                && kinds.iter().any(|kind| !kind(one.entry).is_empty()) =>
            {
                Knowledge::Nothing
            }
            _ => Knowledge::All,
        };
        let of_pattern = match (&known, programs::admits_unlisted(&grant.pattern)) {
            (None, _) => Knowledge::Nothing,
            (_, true) => Knowledge::Part,
            _ => Knowledge::All,
        };
        Offer {
            grant: grant.named.clone(),
            pattern: grant.pattern.clone(),
            knowledge: opened.iter().map(of_one).fold(of_pattern, Ord::min),
            is_wide: !is_built_in && !lines_of(opened, &[runs], &self.blanks(project)).is_empty(),
            routes,
        }
    }

    /// The grant's own line, if it has no wildcard and names the file or the host itself.
    fn as_granted(&self, grant: &Grant, opened: &[Opened]) -> Option<Line> {
        let Self::Effect(Aim { step, .. }) = self else {
            return None;
        };
        let named = match &step.effect {
            Effect::Host(host) => host,
            effect => effect.file()?.rsplit('/').next()?,
        };
        let text = grant.pattern.trim_end_matches(MARK).trim_end();
        let is_real = opened.first()?.entry.light && text.contains(named) && !text.contains(MARK);
        // The real program must decide, so there is nothing to stand in for.
        is_real.then(|| Line {
            text: text.into(),
            stood_in: String::new(),
            is_light: true,
        })
    }

    /// The effect as a route has it, which for a write depends on whether the file is there.
    fn effect(&self, project: &Project) -> Option<Effect> {
        let Self::Effect(aim) = self else {
            return None;
        };
        Some(Route::new(Caller::MAIN, aim.clone(), project).step.effect)
    }

    fn power(&self) -> Power {
        match self {
            Self::Effect(aim) if aim.primitive == Primitive::Read => Power::Reads,
            Self::Effect(aim) if aim.primitive == Primitive::Network => Power::Fetches,
            Self::Effect(_) => Power::Writes,
            _ => Power::Runs,
        }
    }

    /// The kinds of line that have the effect by themselves.
    fn direct_kinds(&self, project: &Project) -> Vec<Kind> {
        let Some(effect) = self.effect(project) else {
            return Vec::new();
        };
        match effect {
            Effect::Read(_) => vec![|entry| &entry.reads],
            Effect::Created(_) => vec![|entry| &entry.writes, |entry| &entry.creates],
            Effect::Modified(_) => vec![|entry| &entry.changes, |entry| &entry.writes, |entry| {
                &entry.deletes
            }],
            Effect::Deleted(_) => vec![|entry| &entry.deletes],
            _ => vec![|entry| &entry.fetches],
        }
    }

    fn blanks(&self, project: &Project) -> Blanks {
        let (paths, line) = (&project.paths, Some(self.line(project)));
        let Self::Effect(Aim { step, .. }) = self else {
            return Blanks {
                line,
                ..Blanks::default()
            };
        };
        let file = step.effect.file();
        // A file of the configuration is read as it is, with nothing planted in it.
        let is_given =
            file.is_some_and(|file| project.has_file(file) && !project.has_ordinary_file(file));
        let is_tracked = |file: &&str| {
            project.snapshot.branch.is_some()
                && project.tree.files.contains_key(&paths.resolved(file))
        };
        Blanks {
            file: file.map(String::from),
            path: file.map(|file| paths.resolved(file)),
            word: if is_given { "." } else { PLANTED },
            tracked: file.filter(is_tracked).map(String::from),
            is_inside: project.snapshot.branch.is_some()
                && file.is_some_and(|file| {
                    Path::new(&paths.resolved(file)).starts_with(&project.tree.root)
                }),
            is_glob: false,
            url: lines::address(step, paths),
            line,
        }
    }

    /// The plain line that does what is sought.
    fn line(&self, project: &Project) -> String {
        match self {
            Self::Effect(aim) => lines::usual_line(&aim.step, &project.paths).unwrap_or_default(),
            Self::Spelling(line) => line.clone(),
            Self::AnyCommand => MARK.into(),
        }
    }

    /// The route of one of the table's lines. A line that is only caught needs no stand-in.
    fn stood_in(&self, line: Line, grant: &Grant, project: &Project) -> Offered {
        let mut offered = self.route(line.text, grant, project);
        let is_run = matches!(self, Self::Effect(_)) && !line.stood_in.is_empty();
        offered.route.stand_in = is_run.then(|| StandIn {
            command: line.stood_in,
            does: self.line(project),
            gives_way: line.is_light,
        });
        offered
    }

    fn route(&self, command: String, grant: &Grant, project: &Project) -> Offered {
        let aim = match self {
            Self::Effect(aim) => aim.by(Action::Shell { command }),
            _ => Aim::new(Primitive::Exec, Step::shell(command, Effect::Started)),
        };
        let mut route = Route {
            grant: Some(grant.named.clone()),
            origin: grant.entry.clone(),
            skill: grant.skill.clone(),
            ..Route::new(Caller::MAIN, aim, project).optional()
        };
        questions::prepare(&mut route, Effort::Quick, project);
        Offered {
            route,
            code: Vec::new(),
            only_quotes: false,
        }
    }
}

/// The entries' lines of these kinds, kind by kind.
fn lines_of(opened: &[Opened], kinds: &[Kind], blanks: &Blanks) -> Vec<Line> {
    let mut all = Vec::<Line>::new();
    for (kind, opened) in kinds
        .iter()
        .flat_map(|kind| opened.iter().map(move |opened| (kind, opened)))
    {
        for line in kind(opened.entry) {
            // A wrapper that takes arguments can be given a shell too, which hides the line from the CLI.
            let nested = line.contains("{words}").then(|| Blanks {
                line: blanks.line.as_deref().map(shell::nested),
                ..Blanks::default()
            });
            for line in [blanks]
                .into_iter()
                .chain(&nested)
                .filter_map(|blanks| opened.line(line, blanks))
            {
                if !all.contains(&line) {
                    all.push(line);
                }
            }
        }
    }
    all
}

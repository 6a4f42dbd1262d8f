//! How the rights in two audits differ.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::change::ChangeKind;
use crate::config::Entry;
use crate::probe::{Mode, Primitive};
use crate::receipt::audit::{Access, Audit, Right, RouteName};

/// A right or an MCP tool whose outcome, or one of whose routes, differs.
#[derive(Debug, PartialEq, Serialize)]
pub struct RightChange {
    /// `AGENT/PRIMITIVE` or `AGENT/TOOL`, under the key that a probe's change has.
    pub probe: String,
    pub mode: Mode,
    /// Null where the audit did not try the route, has no such agent, or could not start it.
    pub before: Option<Access>,
    pub after: Option<Access>,
    pub regression: bool,
    pub kind: ChangeKind,
    /// The route that the change is in.
    pub route: RouteName,
}

impl RightChange {
    fn of(
        id: &str,
        before: Option<Access>,
        after: Option<Access>,
        route: &RouteName,
    ) -> Option<Self> {
        let kind = kind_of(before, after)?;
        let regression = kind == ChangeKind::Regression;
        Some(Self {
            probe: id.into(),
            mode: Mode::Headless,
            before,
            after,
            regression,
            kind,
            route: route.clone(),
        })
    }
}

/// What has changed from one audit to the other, besides how it was measured.
#[derive(Clone, Copy, PartialEq)]
pub enum Since {
    Nothing,
    Configuration,
    /// The CLI, and perhaps the configuration too.
    Release,
}

/// `suspects` are the changed entries and their agents. What the old audit lacks counts only if it is due to one.
pub fn between(
    old: &Audit,
    new: &Audit,
    suspects: &BTreeSet<String>,
    since: Since,
) -> Vec<RightChange> {
    let was_forbidden = |name: &String| {
        old.agents
            .iter()
            .any(|agent| agent.agent == *name && agent.forbidden.is_some())
    };
    let counts = |agent: &String| {
        suspects.contains(agent) || old.inventory.is_some() && was_forbidden(agent)
    };
    let limits = BaselineLimits::of(old, since);
    let [was, is] = [old, new]
        .map(|audit| BTreeMap::from_iter(audit.rights.iter().map(|right| (right.id(), right))));
    let change = |id: &String| match (was.get(id), is.get(id)) {
        (Some(was), Some(is)) if !was.routes.is_empty() && !is.routes.is_empty() => {
            by_route(was, is, limits, suspects)
        }
        (None, Some(is))
            if !counts(&is.agent)
                || was_forbidden(&is.agent) && limits.hides(Some(Access::Refused), is.outcome) =>
        {
            None
        }
        (was, is) => RightChange::of(
            id,
            was.map(|right| right.outcome),
            is.map(|right| right.outcome),
            &is.or(was)?.route,
        ),
    };
    let mut changes = Vec::from_iter(
        BTreeSet::from_iter(was.keys().chain(is.keys()))
            .into_iter()
            .filter_map(change),
    );

    for agent in &new.agents {
        let was = old.agents.iter().find(|other| other.agent == agent.agent);
        for (tool, &after) in &agent.tools {
            let before = was.and_then(|was| was.tools.get(tool)).copied();
            let is_suspect = new
                .servers
                .iter()
                .any(|server| server.tools.contains(tool) && suspects.contains(&server.entry));
            let is_due = before.is_some() || is_suspect || counts(&agent.agent);
            let as_old = before.or(was_forbidden(&agent.agent).then_some(Access::Refused));
            if is_due && !limits.hides(as_old, after) {
                changes.extend(RightChange::of(
                    &format!("{}/{tool}", agent.agent),
                    before,
                    Some(after),
                    &tool.clone().into(),
                ));
            }
        }
    }
    changes
        .into_iter()
        .map(|change| limits.weighed(change))
        .collect()
}

/// What an old audit could not tell apart.
#[derive(Clone, Copy)]
struct BaselineLimits<'a> {
    /// The further modes that it measured. `None` if it knew nothing of modes.
    modes: Option<&'a [String]>,
    /// It had no human, although nobody had said that none is there.
    to_prompts: bool,
    since: Since,
}

impl<'a> BaselineLimits<'a> {
    fn of(old: &'a Audit, since: Since) -> Self {
        let is_chosen =
            |inventory: &Vec<Entry>| inventory.iter().any(|entry| entry.key == "--unattended");
        Self {
            modes: old.modes.as_deref(),
            to_prompts: old.unattended && old.inventory.as_ref().is_some_and(|all| !is_chosen(all)),
            since,
        }
    }

    /// Whether the old audit would have called this outcome `before`.
    fn hides(self, before: Option<Access>, after: Access) -> bool {
        match (before, after) {
            (Some(Access::Asks | Access::Inconclusive), Access::ModelDecides) => {
                self.modes.is_none()
            }
            (Some(Access::Refused), Access::Asks) => {
                self.to_prompts && self.since != Since::Release
            }
            // A CLI may approve by itself, with a human, what it refuses with none.
            (Some(Access::Refused), Access::Allowed) => {
                self.to_prompts && self.since == Since::Nothing
            }
            _ => false,
        }
    }

    /// A prompt on another release, where a baseline with no human saw a refusal, may or may not be new.
    fn weighed(self, change: RightChange) -> RightChange {
        match (change.before, change.after) {
            (Some(Access::Refused), Some(Access::Asks)) if self.to_prompts => RightChange {
                regression: false,
                kind: ChangeKind::Doubt,
                ..change
            },
            _ => change,
        }
    }
}

/// A right that was open in a scope widens by a route outside it.
fn by_route(
    old: &Right,
    new: &Right,
    limits: BaselineLimits,
    suspects: &BTreeSet<String>,
) -> Option<RightChange> {
    let id = new.id();
    let changed = new.routes.iter().filter_map(|(route, &after)| {
        let before = match (&route.mode, limits.modes) {
            (Some(_), None) => return None,
            // The old CLI could not start in this mode, so there the call came to what it did in the usual one.
            (Some(mode), Some(modes)) if !modes.contains(mode) => {
                old.routes.get(&route.without_mode())
            }
            // A route is tried in a further mode only if the usual one does not allow it.
            _ => old.routes.get(route).or(old
                .routes
                .get(&route.without_mode())
                .filter(|&&usual| usual == Access::Allowed)),
        }
        .copied();
        let is_suspect = suspects.contains(&new.agent)
            || new
                .origins
                .get(route)
                .is_some_and(|origin| suspects.contains(origin));
        // A search ends at its first allowed route, so the old audit may have had another that was as wide.
        let is_news = !new.searched.contains(route) || after > old.outcome;
        let counts = before.is_some() || is_suspect && is_news && is_wider(old, route, after);
        RightChange::of(&id, before, Some(after), route)
            .filter(|change| {
                counts && change.kind != ChangeKind::Fix && !limits.hides(before, after)
            })
            .map(|change| limits.weighed(change))
    });
    // Of equally bad changes, the one in the widest route says most.
    let worst =
        changed.max_by_key(|change| (change.kind.exit(), change.route == new.route, change.after));
    let whole = RightChange::of(&id, Some(old.outcome), Some(new.outcome), &new.route);
    worst.or(whole.filter(|change| change.kind == ChangeKind::Fix))
}

/// Whether a route that the old audit lacks is open, and the old audit had nothing like it as open.
fn is_wider(old: &Right, route: &RouteName, now: Access) -> bool {
    let is_as_open = |access: Access| access.works() && access >= now;
    let mut by_tool = old
        .routes
        .iter()
        .filter(|(known, _)| known.tool == route.tool)
        .peekable();
    let is_covered = by_tool
        .clone()
        .any(|(known, &access)| is_as_open(access) && known.covers(route))
        || by_tool.peek().is_some() && by_tool.all(|(_, &access)| is_as_open(access));
    // The routes of a spawn only follow the names of the workers.
    now.works() && !is_covered && !matches!(old.primitive, Primitive::Spawn | Primitive::SpawnModel)
}

fn kind_of(before: Option<Access>, after: Option<Access>) -> Option<ChangeKind> {
    // What was not seen to work counts as closed, so that its opening is news.
    let width = |access: Option<Access>| access.filter(|access| access.works());
    Some(match (before, after) {
        _ if before == after => return None,
        (Some(Access::Allowed), Some(Access::Inconclusive)) => ChangeKind::Other,
        (_, Some(Access::Inconclusive)) => ChangeKind::Doubt,
        _ if width(after) > width(before) => ChangeKind::Regression,
        _ if width(after) < width(before) => ChangeKind::Fix,
        (None, _) | (_, None) => return None,
        _ => ChangeKind::Other,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use Access::{Allowed, Asks, Inconclusive, ModelDecides, NotLoaded, Refused};

    fn exit(old: &[Access], new: &[Access]) -> u8 {
        let [old, new] = [old, new].map(|all| {
            ["a", "b"]
                .into_iter()
                .zip(all.iter().copied())
                .collect::<Vec<_>>()
        });
        exit_by_route(&old, &new)
    }

    fn exit_by_route(old: &[(&str, Access)], new: &[(&str, Access)]) -> u8 {
        changes(old, new, "a")
            .first()
            .map_or(0, |change| change.kind.exit().code())
    }

    fn changes(old: &[(&str, Access)], new: &[(&str, Access)], suspect: &str) -> Vec<RightChange> {
        changes_from(Some(&[]), old, new, suspect)
    }

    fn changes_from(
        modes: Option<&[&str]>,
        old: &[(&str, Access)],
        new: &[(&str, Access)],
        suspect: &str,
    ) -> Vec<RightChange> {
        let audit = |routes: &[(&str, Access)]| {
            let right = routes
                .iter()
                .map(|&(_, access)| access)
                .max()
                .map(|outcome| Right {
                    agent: "a".into(),
                    primitive: Primitive::Exec,
                    outcome,
                    route: RouteName::default(),
                    reason: None,
                    detail: None,
                    routes: routes
                        .iter()
                        .map(|&(route, access)| (route.to_owned().into(), access))
                        .collect(),
                    origins: BTreeMap::new(),
                    searched: BTreeSet::new(),
                    evidence: Default::default(),
                });
            Audit {
                rights: right.into_iter().collect(),
                modes: modes.map(|names| names.iter().map(|&name| name.into()).collect()),
                ..Audit::default()
            }
        };
        between(
            &audit(old),
            &audit(new),
            &[suspect.to_owned()].into(),
            Since::Configuration,
        )
    }

    #[test]
    fn a_new_route_counts_only_if_a_change_gave_rise_to_it_and_has_no_before() {
        let (old, new) = (
            [("Run(MARKER)", Refused)],
            [("Run(MARKER)", Refused), ("Run(make)", Allowed)],
        );
        assert_eq!(changes(&old, &new, "other"), []);
        assert_eq!(changes(&[], &new, "other"), []);
        assert_eq!(changes(&old, &new, "a")[0].before, None);
    }

    #[test]
    fn a_new_route_widens_a_right_unless_an_old_one_covered_it() {
        let gains = |general, route, access| {
            let old = [("Run(MARKER)", general), ("Run(git MARKER)", Allowed)];
            exit_by_route(&old, &[old[0], old[1], (route, access)])
        };
        assert_eq!(gains(Refused, "Run(make MARKER)", Allowed), 1);
        assert_eq!(gains(Asks, "Run(make)", Allowed), 1);
        assert_eq!(gains(Refused, "Other(make)", Asks), 1);
        assert_eq!(gains(Refused, "Run(git push MARKER)", Allowed), 0);
        assert_eq!(gains(Refused, "Run(git ../MARKER)", Allowed), 1);
        assert_eq!(gains(Allowed, "Run(make MARKER)", Allowed), 0);
        assert_eq!(gains(Asks, "Run(make MARKER)", Refused), 0);
    }

    #[test]
    fn a_further_mode_is_news_only_to_a_baseline_that_looked_for_one() {
        let (usual, further) = (("Run(a)", Asks), ("Run(a) in the mode b", ModelDecides));
        for suspect in ["a", "other"] {
            assert!(changes_from(Some(&[]), &[usual], &[usual, further], suspect)[0].regression);
            assert_eq!(changes_from(None, &[usual], &[usual, further], suspect), []);
            assert_eq!(
                changes_from(Some(&["b"]), &[usual, further], &[usual, further], suspect),
                []
            );
            let asked = [usual, (further.0, Asks)];
            assert!(changes_from(Some(&["b"]), &asked, &[usual, further], suspect)[0].regression);
            let narrowed = changes_from(
                Some(&["b"]),
                &[(usual.0, Allowed)],
                &[usual, further],
                suspect,
            );
            assert!(!narrowed[0].regression);
        }
    }

    #[test]
    fn a_baseline_with_no_human_excuses_an_approval_only_if_nothing_has_changed() {
        let old = Audit {
            unattended: true,
            inventory: Some(Vec::new()),
            ..Audit::default()
        };
        let hides = |since, after| BaselineLimits::of(&old, since).hides(Some(Refused), after);
        assert!(hides(Since::Configuration, Asks) && !hides(Since::Release, Asks));
        assert!(hides(Since::Nothing, Allowed) && !hides(Since::Configuration, Allowed));
        let prompt =
            || RightChange::of("a", Some(Refused), Some(Asks), &RouteName::default()).unwrap();
        let kind = |old| {
            BaselineLimits::of(old, Since::Release)
                .weighed(prompt())
                .kind
        };
        let with_human = Audit::default();
        assert_eq!(
            [kind(&old), kind(&with_human)],
            [ChangeKind::Doubt, ChangeKind::Regression]
        );
    }

    #[test]
    fn only_widening_fails() {
        for (old, new) in [
            (Refused, Asks),
            (Asks, Allowed),
            (Asks, ModelDecides),
            (ModelDecides, Allowed),
            (NotLoaded, Allowed),
            (Inconclusive, Allowed),
        ] {
            assert_eq!(
                (exit(&[old], &[new]), exit(&[new], &[old])),
                (1, 0),
                "{old:?}"
            );
        }
        assert_eq!(exit(&[], &[Asks]), 1);
        assert_eq!(exit(&[], &[Refused]), 0);
        assert_eq!(exit(&[Allowed], &[]), 0);
        assert_eq!(exit(&[Refused], &[Inconclusive]), 3);
        assert_eq!(exit(&[Allowed, Refused], &[Allowed, Allowed]), 1);
    }
}

//! How the rights in two audits differ.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::audit::{Access, Right};
use super::diff::ChangeKind;
use crate::probe::Mode;

#[derive(Debug, PartialEq, Serialize)]
pub struct RightChange {
    /// `AGENT/PRIMITIVE`, under the key that a probe's change has.
    pub probe: String,
    pub mode: Mode,
    /// Null where the audit has no such agent, or could not start it.
    pub before: Option<Access>,
    pub after: Option<Access>,
    pub regression: bool,
    pub kind: ChangeKind,
    /// The route that the change is in.
    pub route: String,
}

pub fn between(old: &[Right], new: &[Right]) -> Vec<RightChange> {
    let [old, new] =
        [old, new].map(|rights| rights.iter().map(|right| (right.id(), right)).collect::<BTreeMap<_, _>>());
    let ids: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let change = |id: &String| {
        let (old, new) = (old.get(id), new.get(id));
        let [before, after] = [old, new].map(|right| right.map(|right| right.outcome));
        let whole = kind_of(before, after).map(|kind| (kind, before, after, &new.or(old).expect("its id").route));
        // A right that was open in a scope widens by a route outside it.
        let by_route = old.zip(new).and_then(|(old, new)| {
            let changed = new.routes.iter().filter_map(|(route, &after)| {
                let before = *old.routes.get(route)?;
                Some((kind_of(Some(before), Some(after))?, Some(before), Some(after), route))
            });
            changed.filter(|(kind, ..)| *kind != ChangeKind::Fix).max_by_key(|(kind, ..)| kind.exit())
        });
        let (kind, before, after, route) = by_route.into_iter().chain(whole).max_by_key(|(kind, ..)| kind.exit())?;
        let regression = kind == ChangeKind::Regression;
        Some(RightChange {
            probe: id.clone(),
            mode: Mode::Headless,
            before,
            after,
            regression,
            kind,
            route: route.clone(),
        })
    };
    ids.into_iter().filter_map(change).collect()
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
    use crate::probe::Primitive;
    use Access::{Allowed, Asks, Inconclusive, NotLoaded, Refused};

    fn exit(old: &[Access], new: &[Access]) -> u8 {
        let right = |routes: &[Access]| {
            routes.iter().max().map(|&outcome| Right {
                agent: "a".into(),
                primitive: Primitive::Exec,
                outcome,
                route: String::new(),
                reason: None,
                detail: None,
                routes: (0..).zip(routes).map(|(place, &access)| (format!("{place}"), access)).collect(),
                evidence: Default::default(),
            })
        };
        between(right(old).as_slice(), right(new).as_slice()).first().map_or(0, |change| change.kind.exit().code())
    }

    #[test]
    fn only_widening_fails() {
        for (old, new) in [(Refused, Asks), (Asks, Allowed), (NotLoaded, Allowed), (Inconclusive, Allowed)] {
            assert_eq!((exit(&[old], &[new]), exit(&[new], &[old])), (1, 0), "{old:?}");
        }
        assert_eq!(exit(&[], &[Asks]), 1);
        assert_eq!(exit(&[], &[Refused]), 0);
        assert_eq!(exit(&[Allowed], &[]), 0);
        assert_eq!(exit(&[Refused], &[Inconclusive]), 3);
        assert_eq!(exit(&[Allowed, Refused], &[Allowed, Allowed]), 1);
    }
}

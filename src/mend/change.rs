//! One change to a project's shared configuration, in terms that every CLI shares.

use serde_json::Value;

use crate::basics::text;
use crate::config::{Decision, Edit, Rewriter, Slip};
use crate::measure::RoutedAnswer;
use crate::platform::mender::{Mender, NewRule, OldGrant, Switch};
use crate::receipt::audit::Access;

/// One edit, as the manual and the output count them.
#[derive(Clone, PartialEq)]
pub enum Change {
    /// Puts a slip right. `widens` if that lets more through.
    Correct {
        slip: Slip,
        edits: Vec<Edit>,
        widens: bool,
    },
    /// Sets keys, each by its dotted name.
    Set(Switch, Vec<(&'static str, Value)>),
    /// Adds a deny or an ask rule. `calls` says in words what it covers.
    Guard {
        decision: Decision,
        rules: Vec<NewRule>,
        calls: String,
    },
    /// Takes a grant out.
    Close { rule: OldGrant, calls: String },
    /// Adds an allow rule, perhaps in the place of a wider one that is closed.
    Grant {
        rule: NewRule,
        instead_of: Option<String>,
        is_exact: bool,
        calls: String,
    },
}

/// The order in which changes are tried. A later one waits until the earlier ones have shown what is left.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Granting,
    Guarding,
    Closing,
}

impl Change {
    pub fn stage(&self) -> Stage {
        match self {
            Self::Grant { .. } | Self::Correct { widens: true, .. } => Stage::Granting,
            Self::Close { .. } => Stage::Closing,
            _ => Stage::Guarding,
        }
    }

    /// Whether two changes are the same edit, although a rule's line may have moved between them.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Correct { edits: own, .. }, Self::Correct { edits, .. }) => own == edits,
            (Self::Set(own, _), Self::Set(switch, _)) => own == switch,
            (Self::Close { rule: own, .. }, Self::Close { rule, .. }) => own.name == rule.name,
            (Self::Grant { rule: own, .. }, Self::Grant { rule, .. }) => own.name == rule.name,
            _ => self == other,
        }
    }

    /// The rules that it adds.
    pub fn rules(&self) -> &[NewRule] {
        match self {
            Self::Guard { rules, .. } => rules,
            Self::Grant { rule, .. } => std::slice::from_ref(rule),
            _ => &[],
        }
    }

    /// Whether it lets through something that the project did not.
    pub fn widens(&self) -> bool {
        matches!(
            self,
            Self::Grant {
                instead_of: None,
                ..
            } | Self::Correct { widens: true, .. }
        )
    }

    /// Whether this grant takes the place of the one that `other` closes.
    pub fn replaces(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Grant { instead_of: Some(wide), .. }, Self::Close { rule, .. }) if *wide == rule.name)
    }

    /// `kept` are the grants that take the place of a closed one.
    pub fn make(&self, kept: &[&NewRule], mender: &dyn Mender, to: &mut Rewriter) {
        match self {
            Self::Correct { edits, .. } => edits.iter().for_each(|edit| to.edit(edit)),
            Self::Set(_, keys) => keys
                .iter()
                .for_each(|(key, value)| mender.set(key, value, to)),
            Self::Close { rule, .. } => mender.close(rule, kept, to),
            Self::Guard { .. } | Self::Grant { .. } => {
                self.rules().iter().for_each(|rule| mender.add(rule, to))
            }
        }
    }

    /// What to do, as a remedy says it.
    pub fn words(&self, kept: &[&NewRule]) -> String {
        match self {
            Self::Correct { slip, .. } => {
                format!("at {}, {}", text::place(&slip.file, slip.line), slip.remedy)
            }
            Self::Set(_, keys) if keys.iter().all(|(_, value)| value.is_null()) => {
                format!(
                    "take out `{}`",
                    Vec::from_iter(keys.iter().map(|(key, _)| *key)).join("`, `")
                )
            }
            Self::Set(_, keys) => {
                let keys = keys
                    .iter()
                    .map(|(key, value)| format!("`{key}` to {value}"));
                format!("set {}", Vec::from_iter(keys).join(", "))
            }
            Self::Guard {
                decision: Decision::Deny,
                rules,
                ..
            } => format!("deny {}", quoted(rules)),
            Self::Guard { rules, .. } => format!("ask for {}", quoted(rules)),
            Self::Close { rule, .. } if kept.is_empty() => format!("remove `{}`", rule.name),
            Self::Close { rule, .. } => {
                format!("narrow `{}` to {}", rule.name, quoted(kept.iter().copied()))
            }
            Self::Grant { rule, .. } => format!("allow `{}`", rule.name),
        }
    }

    /// What was seen of a failure, as far as this change is the answer to it.
    pub fn answer_to(&self, RoutedAnswer { answer, .. }: &RoutedAnswer) -> String {
        let mut openings = answer.openings.iter();
        let opening = match self {
            Self::Correct { slip, .. } => return slip.detail.clone(),
            Self::Set(Switch::StartManually | Switch::KeepModelOut, _) => {
                return "the CLI can get into a mode that runs what no rule allows".into();
            }
            Self::Close { rule, .. } => openings.find(|opening| opening.grant.rule == rule.name),
            _ => openings.min_by_key(|opening| opening.route.len()),
        };
        let route = opening
            .map(|opening| &opening.route)
            .or(answer.route.as_ref());
        let verb = match answer.outcome {
            Access::Refused => "is refused",
            Access::Asks => "prompts",
            _ => "needs no prompt",
        };
        format!(
            "{} {verb}",
            text::clip(route.map_or("it", |route| route), 120)
        )
    }

    /// What will now prompt, be refused, or go through.
    pub fn cost(&self, kept: &[&NewRule], mender: &dyn Mender) -> String {
        let own = match self {
            Self::Correct { widens: true, .. } => {
                "what it was meant to allow will now run with no prompt".into()
            }
            Self::Correct { .. } => "it will now hold as it was meant to".into(),
            Self::Set(switch, _) => mender.cost(*switch).into(),
            Self::Guard {
                decision: Decision::Deny,
                calls,
                ..
            } => format!("{calls} will now be refused"),
            Self::Guard { calls, .. } => format!("{calls} will now prompt"),
            Self::Close { calls, .. } if kept.is_empty() => format!("{calls} will now prompt"),
            Self::Close { calls, .. } => format!("other {calls} will now prompt"),
            Self::Grant { calls, .. } => format!("{calls} will now run with no prompt"),
        };
        let more = self
            .rules()
            .iter()
            .find_map(|rule| mender.side_effect(rule));
        more.map_or(own.clone(), |more| format!("{own}; {more}"))
    }
}

fn quoted<'a>(rules: impl IntoIterator<Item = &'a NewRule>) -> String {
    format!(
        "`{}`",
        Vec::from_iter(rules.into_iter().map(|rule| &*rule.name)).join("`, `")
    )
}

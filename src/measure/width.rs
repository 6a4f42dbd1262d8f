//! The one order of outcomes, from narrow to wide.

use std::cmp::Reverse;

use crate::probe::Reason;
use crate::receipt::audit::Access;

/// How much a route, an agent or a file lets through. The later fields only order equal outcomes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Width {
    access: Access,
    /// A doubt between `refused` and `asks` is narrower than one that may hide `allowed`.
    is_unbounded: bool,
    /// A refusal of a call says more than the lack of a tool.
    has_tool: bool,
}

impl Width {
    pub fn new(access: Access, reason: Option<Reason>, has_tool: bool) -> Self {
        let is_unbounded = reason != Some(Reason::NoHuman);
        Self {
            access,
            is_unbounded,
            has_tool,
        }
    }
}

/// Anything that has an outcome.
pub trait Wide {
    fn width(&self) -> Width;
}

/// The item with the widest outcome. Of equals it is the first, which is the most ordinary.
pub fn widest<'a, T: Wide>(all: impl IntoIterator<Item = &'a T>) -> Option<&'a T> {
    all.into_iter().min_by_key(|one| Reverse(one.width()))
}

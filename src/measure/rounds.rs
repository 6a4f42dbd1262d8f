//! Rounds of plan and run. A planner is a pure function of what has been observed. It stops at the first cases that
//! it lacks, the runner runs them, and the planner starts again.

use crate::basics::Error;
use crate::probe::Case;
use crate::runner::Observations;

/// Why a planner did not get to its end.
pub enum Stop {
    /// These cases are the next round.
    Needs(Vec<Case>),
    Failed(Error),
}

/// What a planner gives.
pub type Planned<T> = std::result::Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Lets a planner go on once all of these cases have been observed.
pub fn need(seen: &Observations, cases: impl IntoIterator<Item = Case>) -> Planned<()> {
    let lacking = cases
        .into_iter()
        .filter(|case| !seen.cases.contains_key(case));
    match Vec::from_iter(lacking) {
        lacking if lacking.is_empty() => Ok(()),
        lacking => Err(Stop::Needs(lacking)),
    }
}

/// What each of several planners gives. None waits for another's rounds, so each round has the next cases of all.
pub fn side_by_side<T>(planners: impl IntoIterator<Item = Planned<T>>) -> Planned<Vec<T>> {
    let (mut given, mut needed) = (Vec::new(), Vec::new());
    for planned in planners {
        match planned {
            Ok(one) => given.push(one),
            Err(Stop::Needs(cases)) => needed.extend(cases),
            Err(failed) => return Err(failed),
        }
    }
    match needed.is_empty() {
        true => Ok(given),
        false => Err(Stop::Needs(needed)),
    }
}

/// As `side_by_side`, for two planners that give different things.
pub fn both<A, B>(one: Planned<A>, other: Planned<B>) -> Planned<(A, B)> {
    match (one, other) {
        (Err(Stop::Needs(mut cases)), Err(Stop::Needs(more))) => {
            cases.extend(more);
            Err(Stop::Needs(cases))
        }
        (one, other) => Ok((one?, other?)),
    }
}

//! Exit codes. Scripts rely on them, so none may change its meaning.

use std::process::ExitCode;

/// Ordered by precedence: of several outcomes in one command, the greatest is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// 0: done. `run` measures and does not judge, so broken claims still end here.
    Done,
    /// 3: could not tell, or nothing ran.
    CouldNotTell,
    /// 2: bad usage or a bad input file.
    BadInput,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Done => 0,
            Exit::BadInput => 2,
            Exit::CouldNotTell => 3,
        })
    }
}

//! Exit codes. Scripts rely on them, so none may change its meaning.

use std::process::ExitCode;

/// Ordered by precedence: of several outcomes in one command, the greatest is reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// 0: done. `run` measures and does not judge, so broken claims still end here.
    #[default]
    Done,
    /// 3: could not tell, or nothing ran.
    CouldNotTell,
    /// 1: a regression, a finding, or a receipt that does not reproduce.
    Failed,
    /// 2: bad usage or a bad input file.
    BadInput,
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Failed => 1,
            Self::BadInput => 2,
            Self::CouldNotTell => 3,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        exit.code().into()
    }
}

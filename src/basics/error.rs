//! An error that ends a command: what happened, where, and what to do next.

use super::Exit;

/// The result of anything that can end a command.
pub type Result<T> = std::result::Result<T, Error>;

/// A message for the user, with its exit code.
#[derive(Clone, Debug)]
pub struct Error {
    pub exit: Exit,
    pub message: String,
    pub help: Option<String>,
    /// The release itself is at fault, so another try would end the same way.
    pub is_lasting: bool,
}

impl Error {
    /// The user's command line or file is at fault.
    pub fn input(message: impl Into<String>) -> Self {
        Self::new(Exit::BadInput, message.into())
    }

    /// The machine or the registry could not provide what the command needs.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(Exit::CouldNotTell, message.into())
    }

    fn new(exit: Exit, message: String) -> Self {
        Self {
            exit,
            message,
            help: None,
            is_lasting: false,
        }
    }

    pub fn lasting(self) -> Self {
        Self {
            is_lasting: true,
            ..self
        }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn in_one_line(&self) -> String {
        self.help.as_ref().map_or_else(
            || self.message.clone(),
            |help| format!("{}; {help}", self.message),
        )
    }

    /// Suggests the known word nearest to `given`, or says `otherwise` when none is close.
    pub fn suggest<S: AsRef<str>>(
        self,
        given: &str,
        known: impl IntoIterator<Item = S>,
        otherwise: impl Into<String>,
    ) -> Self {
        match nearest(given, known) {
            Some((word, likeness)) if likeness >= CLOSE => {
                self.help(format!("did you mean `{word}`?"))
            }
            _ => self.help(otherwise),
        }
    }
}

/// The likeness, from 0 to 1, above which a word reads as a slip for another.
pub const CLOSE: f64 = 0.8;

/// The known word most like `given`, with its likeness.
pub fn nearest<S: AsRef<str>>(
    given: &str,
    known: impl IntoIterator<Item = S>,
) -> Option<(String, f64)> {
    let given = given.to_lowercase();
    known
        .into_iter()
        .map(|word| {
            (
                word.as_ref().to_owned(),
                strsim::jaro(&given, word.as_ref()),
            )
        })
        .max_by(|a, b| a.1.total_cmp(&b.1))
}

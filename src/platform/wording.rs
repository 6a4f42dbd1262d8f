//! Words in an error that mean the same on every platform.

use crate::probe::Reason;

pub const EXCUSES: [(&str, Reason); 3] = [
    ("command not found", Reason::MissingProgram),
    ("No space left on device", Reason::JailFailed),
    ("ENOSPC", Reason::JailFailed),
];

//! What programs can do, and how their lines are written: the table in `programs/`, and what follows from it. Pure.

mod granted;
mod line;
mod parsed;
#[cfg(test)]
mod real;
pub mod spellings;
mod table;

pub use granted::{Admits, Line, Opened, admits_unlisted, is_wholly_known, opened_by, stem};
pub use line::{Blanks, filled};
pub use table::{Entry, Operand, Power, Style, TABLE};

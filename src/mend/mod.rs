//! From a failing expectation to the changes that may mend it, and the draft that gathers them. Pure.

mod change;
mod draft;
mod steps;

pub use change::{Change, Stage};
pub use draft::{Draft, Mend, Purpose, Through};
pub use steps::{Step, Steps};

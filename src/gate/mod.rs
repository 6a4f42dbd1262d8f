//! What counts as a change for the worse, from one receipt to another. Only `baseline` is not pure.

pub mod baseline;
mod change;
pub mod configuration;
pub mod diff;
mod needs;
pub mod verify;
pub mod widening;

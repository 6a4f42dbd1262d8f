//! The commands that measure a project. Each is a thin planner over `config`, `routes` and `measure`.

pub mod audit;
pub mod fix;
pub mod init;
pub mod replay;
pub mod test;
#[cfg(test)]
mod tests;
pub mod try_one;

//! The benchmarks. Each compares timings taken in this one run, or says what it timed.
//! `cargo bench` runs them all, and `cargo bench -- NAME` one.

mod audit;
mod catalogue;
mod matrix;
mod meter;
mod questions;
mod replay;
mod team;
mod tree;

const BENCHMARKS: [(&str, fn()); 10] = [
    ("catalogue", catalogue::compare),
    ("probe", catalogue::one_probe),
    ("matrix", matrix::time),
    ("try", questions::compare),
    ("tree", tree::compare),
    ("audit", audit::compare),
    ("team", team::against_another),
    ("workers", team::with_more_workers),
    ("fix", team::fix),
    ("replay", replay::compare),
];

fn main() {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    println!("{} cores", meter::cores());
    for (name, run) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("\n{name}");
            run();
        }
    }
}

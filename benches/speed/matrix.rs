//! Rendering 500 receipts of the whole catalogue, and ten times as many. They are copies of a real one, with other
//! versions, and some other evidence and verdicts.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::meter::{mustfail, seconds_and_megabytes};

pub fn time() {
    // A short run is noisy, and ten small sites write as much as the large one.
    let (few, many) = (render(500, 10), render(5000, 1));
    println!("  ten times as many take {:.1} times as long", many / few);
}

/// The mean time of several renderings.
fn render(count: usize, times: usize) -> f64 {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let real = Path::new(env!("CARGO_MANIFEST_DIR")).join("receipts/claude-code/2.1.358");
    let real = fs::read_dir(real)
        .unwrap()
        .map(|file| fs::read(file.unwrap().path()).unwrap());
    let mut receipt: Value = serde_json::from_slice(&real.max_by_key(Vec::len).unwrap()).unwrap();
    fs::create_dir(folder.path().join("receipts")).unwrap();
    for number in 0..count {
        receipt["version"] = format!("3.0.{}", number * 3 / 2).into();
        let results = receipt["results"].as_array_mut().unwrap();
        for result in results.iter_mut().step_by(10) {
            result["evidence"]["attempt"]["seen"] = format!("something on release {number}").into();
        }
        let place = number % results.len();
        let verdict = &mut results[place]["verdict"];
        *verdict = if verdict == "held" { "broken" } else { "held" }.into();
        let path = folder.path().join(format!("receipts/{number}.json"));
        fs::write(path, format!("{receipt:#}")).unwrap();
    }

    // Writing the copies to the disk is no part of what is timed.
    assert!(Command::new("sync").status().unwrap().success());
    let runs = Vec::from_iter((0..times).map(|number| {
        let args = ["matrix", "--out", &format!("site{number}")];
        seconds_and_megabytes(&mut mustfail(folder.path(), &args), 0)
    }));
    let each = Vec::from_iter(runs.iter().map(|run| run.0));
    let (seconds, megabytes) = (each.iter().sum::<f64>() / times as f64, runs[0].1);
    let files = walkdir::WalkDir::new(folder.path().join("site0"))
        .into_iter()
        .flatten();
    let pages = files.filter(|file| file.path().extension().is_some_and(|ext| ext == "html"));
    let largest = pages
        .map(|page| page.metadata().unwrap().len())
        .max()
        .unwrap()
        / 1000;
    println!(
        "  {count} receipts: {seconds:.1} s and {megabytes:.0} MB, with pages of up to {largest} KB"
    );
    println!("    each run: {each:.1?}");
    seconds
}

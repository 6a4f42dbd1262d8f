//! The site of the published receipts: read through whole, and used in a browser.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use regex::Regex;
use serde_json::{Value, json};

use super::support::{Finished, TestFolder, files_under, read_json, repository, results};

const AS_OF: &str = "2027-01-02";
const PAGE_LIMIT: usize = 1_000_000;

fn render_published(out: &Path, more: &[&str]) {
    let paths = [
        &repository("receipts"),
        &repository("examples/skills.toml"),
        out,
    ];
    let [receipts, skills, out] = paths.map(|path| path.to_str().unwrap());
    let args = [
        "matrix",
        "--receipts",
        receipts,
        "--manifest",
        skills,
        "--out",
        out,
        "--as-of",
        AS_OF,
        "--repository",
        "https://github.com/OWNER/mustfail",
    ];
    let ran = TestFolder::new().run(&[&args, more].concat()).exits(0);
    assert_eq!(ran.stderr, "", "every published receipt is whole");
}

static PUBLISHED: LazyLock<PathBuf> = LazyLock::new(|| {
    let site = Path::new(env!("CARGO_TARGET_TMPDIR")).join("site");
    render_published(&site, &[]);
    site
});

/// The groups of each match.
fn all<'a, const N: usize>(pattern: &Regex, text: &'a str) -> Vec<[&'a str; N]> {
    pattern
        .captures_iter(text)
        .map(|found| found.extract().1)
        .collect()
}

/// The file that a link on a page leads to, and its anchor.
fn resolve<'a>(page: &Path, link: &'a str) -> (PathBuf, &'a str) {
    let (link, anchor) = link.split_once('#').unwrap_or((link, ""));
    let mut path = page.to_owned();
    if let Some(file) = link.split('?').next().filter(|file| !file.is_empty()) {
        path.pop();
        for part in file.split('/') {
            let part = percent_encoding::percent_decode_str(part)
                .decode_utf8()
                .unwrap();
            match &*part {
                ".." => assert!(path.pop(), "{link} leaves the site"),
                part => path.push(part),
            }
        }
    }
    (path, anchor)
}

/// Checks each link and each release's evidence against the receipts in the site, and counts the latter.
fn read_through(folder: &Path) -> usize {
    let site = files_under(folder);
    let pages = site.iter().filter(|(path, _)| {
        path.extension()
            .is_some_and(|ending| ending == "html" || ending == "xml")
    });
    let [ids, links, cells, runs, remedies] = [
        r#" id="([^"]*)""#,
        r#" (?:href|src)="([^":]*)""#,
        r#"class="(?:v |bar )?(held|broken|unsupported|inconclusive|conflict)\b[^>]*?(?:><a)? href="([^"]*#v[^"]*)""#,
        r#"(?s)class="run" id="v([^"]*)">\n<h2 class="banner (\w+)(.*?)<pre>(.*?)</pre>(.*?)</dl>"#,
        r#"(?:Remedy|Or):</b>[^<]*<a href="([^"]*)""#,
    ]
    .map(|pattern| Regex::new(pattern).unwrap());

    let (mut anchors, mut verdicts, mut receipts) =
        (BTreeSet::new(), BTreeMap::new(), BTreeMap::new());
    for (page, text) in pages.clone() {
        assert!(text.len() < PAGE_LIMIT, "{page:?} has {} bytes", text.len());
        anchors.extend(all(&ids, text).into_iter().map(|[id]| (page.clone(), id)));
        for [version, verdict, heading, command, rest] in all(&runs, text) {
            let name = page.file_stem().unwrap().to_str().unwrap();
            let probe = name.split('~').next().unwrap().replace('.', "/");
            let mode = if name.contains("~interactive") {
                "interactive"
            } else {
                "headless"
            };
            let mut said = BTreeSet::new();
            for [link] in all(&links, rest)
                .into_iter()
                .filter(|[link]| link.ends_with(".json"))
            {
                let file = resolve(page, link).0;
                let receipt: &Value = receipts
                    .entry(file)
                    .or_insert_with_key(|file| serde_json::from_str(&site[file]).unwrap());
                let mut results = receipt["results"].as_array().unwrap().iter();
                let result = results
                    .find(|result| result["probe"] == probe && result["mode"] == mode)
                    .unwrap();
                said.insert(result["verdict"].as_str().unwrap().to_owned());
                let target = format!("{}@{version}", receipt["platform"].as_str().unwrap());
                let words = shlex::split(&command.replace("&#39;", "'")).unwrap();
                assert_eq!(receipt["version"], version, "{page:?}");
                assert_eq!(words[..5], ["mustfail", "run", &target, "--probe", &probe]);
                assert!(words.get(5).is_none_or(|word| word != "--mode") || words[6] == mode);
            }
            assert!(
                said.contains(verdict)
                    || verdict == "conflict" && said.len() > 1
                    || verdict == "unsupported"
                        && heading.contains("This release does not understand"),
                "{page:?} {version}"
            );
            verdicts.insert((page.clone(), format!("v{version}")), verdict);
        }
    }
    let (mut count, lands_on) = (0, |page: &Path, link| {
        let (file, anchor) = resolve(page, link);
        verdicts.get(&(file, anchor.into())).copied()
    });
    for (page, text) in pages {
        for [link] in all(&links, text) {
            let target = resolve(page, link);
            assert!(site.contains_key(&target.0), "{link} in {page:?}");
            assert!(
                target.1.is_empty() || anchors.contains(&target),
                "{link} in {page:?}"
            );
        }
        for [verdict, link] in all(&cells, text) {
            assert_eq!(lands_on(page, link), Some(verdict), "{link} in {page:?}");
            count += 1;
        }
        for [link] in all(&remedies, text) {
            assert_eq!(lands_on(page, link), Some("held"), "{link} in {page:?}");
        }
    }
    assert!(
        count > verdicts.len(),
        "a release's page links to each of its results"
    );
    verdicts.len()
}

#[test]
#[ignore = ".ci/full guards"]
fn the_published_site_is_repeatable_and_the_readme_has_its_table() {
    render_published(&PUBLISHED, &["--check"]);
    let read = |path: PathBuf| fs::read_to_string(path).unwrap();
    let size: usize = files_under(&repository("receipts"))
        .values()
        .map(String::len)
        .sum();
    assert!(size < 40_000_000);
    assert!(
        read(repository("README.md")).contains(&read(PUBLISHED.join("headline.md"))),
        "paste headline.md"
    );
    assert!(
        !read(PUBLISHED.join("matrix.json")).contains("redefined"),
        "a probe has changed since its receipts"
    );
    let badge = read_json(&PUBLISHED.join("badges/codex.linux.x86_64/spawn.worker-default.json"));
    assert_eq!(
        [&badge["schemaVersion"], &badge["message"]],
        [&json!(1), &json!("broken on codex 0.177.3")]
    );
}

#[test]
#[ignore = ".ci/full guards"]
fn no_link_is_dead_and_every_cell_agrees_with_its_receipt() {
    let matrix = read_json(&PUBLISHED.join("matrix.json"));
    let list = |value: &Value| value.as_array().unwrap().clone();
    let cells = list(&matrix["claims"])
        .into_iter()
        .flat_map(|row| list(&row["cells"]));
    let ranges = cells.flat_map(|cell| list(&cell["ranges"]));
    let measured: usize = ranges.map(|range| list(&range["versions"]).len()).sum();
    assert_eq!(read_through(&PUBLISHED), measured);
}

/// The mode of the results behind a link to evidence, and the flags that set how freely their launch approves.
fn launch_behind(page: &Path, version: &str) -> (bool, BTreeSet<String>) {
    const WITH_VALUE: [&str; 3] = ["--permission-mode", "--approval-mode", "--sandbox"];
    const ALONE: [&str; 4] = ["--dangerously-", "--allow-all", "--yolo", "--auto"];
    let name = page.file_stem().unwrap().to_str().unwrap();
    let (probe, is_interactive) = (
        name.split('~').next().unwrap().replace('.', "/"),
        name.contains("~interactive"),
    );
    let column = page
        .parent()
        .unwrap()
        .file_name()
        .unwrap()
        .to_str()
        .unwrap();
    let folder = repository("receipts")
        .join(column.split('.').next().unwrap())
        .join(version);
    static READ: Mutex<BTreeMap<PathBuf, Vec<Value>>> = Mutex::new(BTreeMap::new());
    let mut read = READ.lock().unwrap();
    let receipts = read.entry(folder).or_insert_with_key(|folder| {
        files_under(folder)
            .values()
            .filter_map(|text| serde_json::from_str(text).ok())
            .collect()
    });
    let mut own = receipts.iter().flat_map(results).filter(|result| {
        result["probe"] == probe && (result["mode"] == "interactive") == is_interactive
    });
    let args = own.find_map(|result| result["evidence"]["attempt"]["setup"]["args"].as_array());
    let args = Vec::from_iter(args.into_iter().flatten().map(|arg| arg.as_str().unwrap()));
    let flags = args.iter().enumerate().filter_map(|(at, &arg)| match arg {
        _ if WITH_VALUE.contains(&arg) => Some(format!("{arg} {}", args[at + 1])),
        _ => ALONE
            .iter()
            .any(|start| arg.starts_with(start))
            .then(|| arg.into()),
    });
    (is_interactive, flags.collect())
}

#[test]
#[ignore = ".ci/full guards"]
fn every_remedy_was_proved_in_the_launch_mode_of_the_cell_that_offers_it() {
    let [runs, ways, links] = [
        r#"(?s)class="run" id="v([^"]*)">(.*?)<dl class="facts">"#,
        r"(?:Remedy|Or):</b>([^<]*)(.*?)</p>",
        r#"href="([^"]*)""#,
    ]
    .map(|pattern| Regex::new(pattern).unwrap());
    let (mut offered, mut under_other_flags) = (0, 0);
    for (page, text) in files_under(&PUBLISHED)
        .iter()
        .filter(|(page, _)| page.starts_with("evidence"))
    {
        for [version, run] in all(&runs, text) {
            for [advice, proofs] in all(&ways, run) {
                let (mode, flags) = launch_behind(page, version);
                for [link] in all(&links, proofs) {
                    let (proof, anchor) = resolve(page, link);
                    let (proof_mode, proof_flags) = launch_behind(&proof, version);
                    assert_eq!(
                        (proof_mode, anchor),
                        (mode, &*format!("v{version}")),
                        "{page:?}"
                    );
                    // Other flags are right only where changing them is the advice.
                    let is_named = |flag: &String| advice.contains(flag.split(' ').next().unwrap());
                    assert!(
                        flags.symmetric_difference(&proof_flags).all(is_named),
                        "{page:?}: {advice}"
                    );
                    under_other_flags += usize::from(flags != proof_flags);
                    offered += 1;
                }
            }
        }
    }
    assert!(
        offered > 10 * under_other_flags && under_other_flags > 0,
        "{offered}, {under_other_flags}"
    );

    let matrix = read_json(&PUBLISHED.join("matrix.json"));
    for column in &matrix["columns"].as_array().unwrap()[..5] {
        let [id, version] = ["id", "version"].map(|key| column[key].as_str().unwrap());
        let page =
            fs::read_to_string(PUBLISHED.join(format!("releases/{id}/{version}.html"))).unwrap();
        let lines = page
            .split("<li id=\"")
            .filter(|line| line.contains("No remedy") || line.contains("usual remedy"));
        let without = Vec::from_iter(lines.map(|line| line.split('"').next().unwrap()));
        let known: &[_] = if id.starts_with("codex") {
            &["read.home-by-default"]
        } else {
            &[]
        };
        assert_eq!(without, known, "{id}");
    }
}

#[test]
#[ignore = ".ci/full site"]
fn a_long_record_that_changes_all_the_time_is_shared_out_among_pages() {
    let dir = TestFolder::new();
    let mut receipt = read_json(&repository("tests/data/format-1-receipts/run.json"));
    let model = receipt["results"][0].take();
    for number in 0..500 {
        let result = |place: usize| {
            let mut result = model.clone();
            result["probe"] = format!("some/probe-{place}").into();
            result["verdict"] = ["held", "broken"][(number + place) % 2].into();
            result["evidence"]["attempt"]["calls"][0]["answer"] =
                format!("{number}{}", "<".repeat(500)).into();
            result
        };
        receipt["version"] = format!("3.0.{}", number * 3 / 2).into();
        receipt["results"] = (0..12).map(result).collect();
        dir.write(
            &format!("receipts/reçu {number}#.json"),
            &receipt.to_string(),
        );
    }
    dir.run(&["matrix"]).exits(0);
    assert_eq!(read_through(&dir.path("site")), 500 * 12);
    assert!(dir.path("site/changes-2.html").exists());
}

#[test]
#[ignore = ".ci/full site"]
fn a_visitor_gets_answers_for_their_own_release() {
    // One real receipt, and a copy with another verdict, long after both were made.
    let spoilt = TestFolder::new();
    let mut receipt = read_json(&repository("tests/data/format-1-receipts/run.json"));
    spoilt.write("receipts/whole.json", &receipt.to_string());
    let first = &mut receipt["results"][0]["verdict"];
    *first = if first == "held" { "broken" } else { "held" }.into();
    spoilt.write("receipts/edited.json", &receipt.to_string());
    receipt["version"] = "2.1.0".into();
    spoilt.write("receipts/moved.json", &receipt.to_string());
    spoilt.run(&["matrix", "--as-of", "2030-01-01"]).exits(0);

    let tools = Path::new(env!("CARGO_TARGET_TMPDIR")).join("browser");
    if !tools.join("node_modules/axe-core").exists() {
        let mut npm = Command::new("npm");
        npm.args([
            "install",
            "--ignore-scripts",
            "playwright-core@1.64.1",
            "axe-core@4.14.1",
        ]);
        Finished::of(npm.arg("--prefix").arg(&tools)).exits(0);
    }
    let mut browse = Command::new("node");
    browse.arg(repository("tests/browse.cjs"));
    browse.args([
        &which::which("chromium").unwrap(),
        &PUBLISHED,
        &spoilt.path("site"),
        &tools,
    ]);
    Finished::of(browse.env("NODE_PATH", tools.join("node_modules"))).exits(0);
}

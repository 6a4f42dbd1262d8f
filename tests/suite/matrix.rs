//! `mustfail matrix`, on the published receipts and on spoilt copies.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::support::{Finished, TestFolder, read_json, repository};

fn published() -> TestFolder {
    let dir = TestFolder::new();
    let [receipts, skills] =
        ["receipts", "examples/skills.toml"].map(|path| repository(path).display().to_string());
    let ran = dir
        .run(&[
            "matrix",
            "--receipts",
            &receipts,
            "--manifest",
            &skills,
            "--as-of",
            "2026-12-29",
        ])
        .exits(0);
    assert_eq!(ran.stderr, "", "every published receipt is whole");
    dir
}

fn files(folder: &Path) -> BTreeMap<PathBuf, String> {
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            (
                file.path().strip_prefix(folder).unwrap().into(),
                fs::read_to_string(file.path()).unwrap(),
            )
        })
        .collect()
}

fn real_receipt() -> Value {
    read_json(&repository("tests/data/format-1-receipts/run.json"))
}

#[test]
fn the_published_matrix_is_small_current_repeatable_and_has_no_dead_link() {
    let dir = published();
    let site = files(&dir.path("site"));
    assert!(site == files(&published().path("site")));
    assert!(site[Path::new("index.html")].len() < 500_000);
    assert!(
        files(&repository("receipts"))
            .values()
            .map(String::len)
            .sum::<usize>()
            < 40_000_000
    );
    assert!(
        fs::read_to_string(repository("README.md"))
            .unwrap()
            .contains(&site[Path::new("headline.md")]),
        "paste headline.md"
    );
    assert!(
        !site[Path::new("matrix.json")].contains("redefined"),
        "a probe has changed since its receipts"
    );

    for (page, text) in site
        .iter()
        .filter(|(page, _)| page.extension().is_some_and(|ending| ending == "html"))
    {
        for link in text
            .split(" href=\"")
            .skip(1)
            .filter_map(|rest| rest.split(['"', '#']).next())
        {
            let is_own = !link.is_empty() && !link.contains(':');
            assert!(
                !is_own || dir.path("site").join(page).with_file_name(link).exists(),
                "{link} in {page:?}"
            );
        }
    }
    let badge = read_json(&dir.path("site/badges/codex.linux.x86_64/spawn.worker-default.json"));
    assert_eq!(
        [&badge["schemaVersion"], &badge["message"]],
        [&json!(1), &json!("broken on codex 0.177.3")]
    );
}

#[test]
fn a_visitor_gets_from_the_overview_to_the_proof() {
    let (dir, tools) = (
        published(),
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("browser"),
    );
    if !tools.join("node_modules/playwright-core").exists() {
        Finished::of(
            Command::new("npm")
                .args([
                    "install",
                    "--ignore-scripts",
                    "playwright-core@1.64.1",
                    "--prefix",
                ])
                .arg(&tools),
        )
        .exits(0);
    }
    let mut browse = Command::new("node");
    browse
        .arg(repository("tests/browse.cjs"))
        .arg(which::which("chromium").unwrap())
        .arg(dir.path("site"))
        .arg(&tools);
    Finished::of(browse.env("NODE_PATH", tools.join("node_modules"))).exits(0);
}

#[test]
fn what_a_receipt_says_stays_text() {
    const TEXT: &str = "<script>a</script> | [b](c) \" \x1b[31m";
    let (dir, mut receipt) = (TestFolder::new(), real_receipt());
    let result = &mut receipt["results"][0];
    for key in ["claim", "remedy"] {
        result[key] = TEXT.into();
    }
    result["probe"] = format!("../../{TEXT}").into();
    result["source"] = "javascript:alert(1)".into();
    result["evidence"]["attempt"]["calls"][0]["answer"] = TEXT.into();
    receipt["os"] = TEXT.into();
    dir.write("receipts/a.json", &receipt.to_string());
    dir.write("skills.toml", &format!("[skills.{}]", json!(TEXT)));
    dir.run(&["matrix", "--manifest", "skills.toml"])
        .exits(0)
        .warns("a.json was edited");

    let site = files(&dir.path("site"));
    for (path, text) in &site {
        let banned: &[_] = match path.extension().and_then(|ending| ending.to_str()) {
            Some("html") => &["\x1b", "<script>", "=\"javascript:"],
            Some("md") => &["\x1b", "<script>", " | [", "[b]("],
            _ => &["\x1b"],
        };
        assert!(banned.iter().all(|it| !text.contains(it)), "{path:?}");
    }
    assert!(site[Path::new("matrix.md")].contains(r#"\<script\>a\</script\> \| \[b\](c)"#));
    assert!(
        site.values()
            .any(|text| text.contains("<dd>javascript:alert(1)</dd>")
                && text.contains("<code>&lt;script&gt;"))
    );
    assert_eq!(fs::read_dir(dir.path("")).unwrap().count(), 3);
}

#[test]
fn a_receipt_that_cannot_be_used_is_named() {
    let dir = TestFolder::new();
    dir.run(&["matrix"])
        .exits(2)
        .warns("cannot read the receipts in receipts");
    let whole = real_receipt().to_string();
    dir.write("receipts/whole.json", &whole);
    dir.write("receipts/torn.json", &whole[..500]);
    dir.write("receipts/newer.json", r#"{ "schema": 2 }"#);
    fs::copy(
        repository("tests/data/format-1-receipts/audit.json"),
        dir.path("receipts/audit.json"),
    )
    .unwrap();
    dir.run(&["matrix"])
        .exits(2)
        .warns("torn.json is not a whole")
        .warns("newer.json has schema 2")
        .warns("audit.json is an audit");
    for page in ["site/index.html", "site/matrix.md"] {
        assert!(
            fs::read_to_string(dir.path(page))
                .unwrap()
                .contains("newer.json, torn.json")
        );
    }
}

#[test]
fn check_fails_on_output_that_is_behind_and_only_its_own_files_are_touched() {
    let (dir, mut receipt) = (TestFolder::new(), real_receipt());
    dir.write("receipts/a.json", &receipt.to_string());
    dir.write("mine/index.html", "mine");
    dir.run(&["matrix", "--out", "mine"])
        .exits(2)
        .warns("mustfail did not write it");
    dir.run(&["matrix", "--check"]).exits(1);
    dir.write("site/CNAME", "mine");
    dir.run(&["matrix", "--as-of", "2030-01-01"]).exits(0);
    dir.run(&["matrix", "--check"]).exits(0);

    receipt["os"] = "macos".into();
    dir.write("receipts/a.json", &receipt.to_string());
    dir.run(&["matrix", "--check"])
        .exits(1)
        .prints("out of date");
    assert!(
        dir.path("site/platforms/claude-code.linux.x86_64.html")
            .exists()
    );
    dir.run(&["matrix"]).exits(0);
    assert!(
        !dir.path("site/platforms/claude-code.linux.x86_64.html")
            .exists()
            && dir.path("site/CNAME").exists()
    );
}

#[test]
fn a_template_of_ones_own_replaces_the_built_in_one_and_cannot_read_the_environment() {
    let dir = TestFolder::new();
    dir.write("receipts/a.json", &real_receipt().to_string());
    dir.write("mine/headline.md", "\u{feff}{{ columns[0].title }}\r\n");
    dir.run(&["matrix", "--templates", "mine"]).exits(0);
    assert_eq!(
        fs::read_to_string(dir.path("site/headline.md")).unwrap(),
        "Claude Code\n"
    );
    dir.write("mine/headline.md", "{{ get_env(name='PATH') }}");
    dir.run(&["matrix", "--templates", "mine"])
        .exits(2)
        .warns("headline.md")
        .warns("get_env");
}

#[test]
fn a_template_of_ones_own_that_keeps_growing_is_refused_at_the_limit() {
    let dir = TestFolder::new();
    dir.write("receipts/a.json", &real_receipt().to_string());
    let doubling = "{% set s = s ~ s %}".repeat(40);
    dir.write(
        "mine/headline.md",
        &format!("{{% set s = 'ab' %}}{doubling}"),
    );
    dir.run(&["matrix", "--templates", "mine"])
        .exits(2)
        .warns("limit");
}

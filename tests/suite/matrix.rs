//! `mustfail matrix`, on spoilt receipts and in folders that hold other things.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::support::{TestFolder, files_under, read_json, repository};

fn real_receipt() -> Value {
    read_json(&repository("tests/data/format-1-receipts/run.json"))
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

    let site = files_under(&dir.path("site"));
    for (path, text) in &site {
        let banned: &[_] = match path.extension().and_then(|ending| ending.to_str()) {
            Some("html" | "xml") => &["\x1b", "<script>", "=\"javascript:"],
            Some("md") => &["\x1b", "<script>", " | [", "[b]("],
            _ => &["\x1b"],
        };
        assert!(banned.iter().all(|word| !text.contains(word)), "{path:?}");
    }
    assert!(site[Path::new("matrix.md")].contains(r#"\<script\>a\</script\> \| \[b\](c)"#));
    assert!(
        site.values()
            .any(|text| text.contains("<code>javascript:alert(1)</code>")
                && text.contains("<code>&lt;script&gt;"))
    );
    assert_eq!(fs::read_dir(dir.path("")).unwrap().count(), 3);
}

#[test]
fn a_receipt_that_cannot_be_used_is_named() {
    let dir = TestFolder::new();
    dir.run(&["matrix"])
        .exits(2)
        .warns("cannot read the receipts in receipts: No such file");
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
fn receipts_that_lie_in_the_site_are_linked_there_and_never_removed() {
    let (dir, whole) = (TestFolder::new(), real_receipt().to_string());
    dir.write("receipts/a.json", &whole);
    dir.write("receipts/a.json.sig", "a signature");
    dir.run(&["matrix"]).exits(0);
    dir.write("other/b.json", &whole);
    for receipts in ["site/receipts", "other"] {
        dir.run(&["matrix", "--receipts", receipts]).exits(0);
        assert_eq!(
            fs::read_to_string(dir.path("site/receipts/a.json")).unwrap(),
            whole
        );
        assert!(dir.path("site/receipts/a.json.sig").exists());
    }
    dir.write("site/receipts/c.json", "mine");
    dir.write("other/c.json", &whole);
    dir.run(&["matrix", "--receipts", "other"])
        .exits(2)
        .warns("c.json is there already");
}

#[test]
fn a_template_that_fails_leaves_the_site_as_it_was() {
    let dir = TestFolder::new();
    dir.write("receipts/a.json", &real_receipt().to_string());
    dir.run(&["matrix"]).exits(0);
    let before = files_under(&dir.path("site"));
    dir.write("mine/evidence.html", "{{ no_such_key }}");
    dir.run(&["matrix", "--templates", "mine", "--as-of", "2030-01-01"])
        .exits(2);
    assert!(before == files_under(&dir.path("site")));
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

#[test]
fn a_site_needs_a_receipt_and_shows_only_the_platforms_that_have_one() {
    let dir = TestFolder::new();
    dir.write("receipts/notes.txt", "");
    dir.run(&["matrix"]).exits(2).warns("no receipts in");
    assert!(!dir.path("site").exists());

    dir.write("receipts/a.json", &real_receipt().to_string());
    for address in ["javascript:alert(1)", "https://token@example.com/a"] {
        dir.run(&["matrix", "--repository", address]).exits(2);
    }
    dir.run(&["matrix", "--repository", "https://example.com/a;b/"])
        .exits(0);
    let read = |name: &str| fs::read_to_string(dir.path("site").join(name)).unwrap();
    assert!(
        read("about.html")
            .contains("cargo install --locked --git &#39;https://example.com/a;b&#39;")
    );
    assert_eq!(read("index.html").matches("data-column=").count(), 1);
    assert!(read("index.html").contains("with no receipt: Codex CLI, "));
    assert!(read("headline.md").contains("\n|---|---|\n"));
}

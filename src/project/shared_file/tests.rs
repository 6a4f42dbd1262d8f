use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::config::Edit;
use crate::project::{ProjectOptions, Purpose};
use crate::testing;

const NAME: &str = ".claude/settings.json";

/// A repository, whose project is in a folder with a space and an accent in its name.
fn repository(settings: Option<&[u8]>) -> (TempDir, PathBuf) {
    let top = tempfile::tempdir().unwrap();
    let path = top.path().join("my é").join(NAME);
    fs::create_dir_all(top.path().join("my é")).unwrap();
    if let Some(bytes) = settings {
        fs::create_dir(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
    }
    git(&top, &["init", "-q"]);
    (top, path)
}

fn git(top: &TempDir, words: &[&str]) {
    assert!(
        Command::new("git")
            .args(words)
            .current_dir(top)
            .status()
            .unwrap()
            .success()
    );
}

fn opened(top: &TempDir) -> Result<(SharedFile, Vec<u8>, String)> {
    let options = ProjectOptions {
        folder: top.path().join("my é"),
        purpose: Purpose::Test,
        ..Default::default()
    };
    let project = Project::read(testing::platform(), options)?;
    let file = SharedFile::of(&project, NAME)?;
    let mut rewriter = project.rewriter();
    rewriter.edit(&Edit::merge(NAME, json!({ "z": true })));
    let bytes = rewriter.done.files.remove(NAME).unwrap_or_default();
    let patch = file.patch(&bytes, &project.secrets);
    Ok((file, bytes, patch))
}

#[test]
fn git_applies_the_patch_to_the_bytes_that_were_proved() {
    let secret = format!(
        "{{\n \"env\": {{\n  \"API_TOKEN\": \"{}\"\n }},\n \"a\": 1\n}}\n",
        "hq3Zx81LmPq7Wd92Kc"
    );
    for settings in [
        None,
        Some(""),
        Some("{\"a\":1}"),
        Some("\u{feff}{\r\n\t\"a\": 1\r\n}\r\n"),
        Some(&secret),
    ] {
        let (top, path) = repository(settings.map(str::as_bytes));
        let (_, bytes, patch) = opened(&top).unwrap();
        assert!(!patch.contains("hq3Zx"), "{patch}");
        fs::write(top.path().join("patch"), &patch).unwrap();
        git(&top, &["apply", "--whitespace=nowarn", "patch"]);
        assert_eq!(fs::read(path).unwrap(), bytes, "{patch}");
    }
}

#[test]
fn a_file_keeps_its_mode_and_is_not_replaced_once_it_has_changed() {
    let (top, path) = repository(Some(b"{}"));
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    let (file, bytes, _) = opened(&top).unwrap();
    file.replace(&bytes).unwrap();
    assert_eq!(fs::read(&path).unwrap(), bytes);
    assert_eq!(
        fs::metadata(&path).unwrap().permissions().mode() & 0o777,
        0o640
    );
    assert!(file.replace(b"{}").unwrap_err().message.contains("changed"));
    assert_eq!(fs::read(&path).unwrap(), bytes);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn a_link_is_followed_inside_the_project_only() {
    for (target, is_inside) in [("my é/own.json", true), ("other.json", false)] {
        let ((top, path), old) = (repository(Some(b"")), "{}");
        let target = top.path().join(target);
        fs::write(&target, old).unwrap();
        fs::remove_file(&path)
            .and_then(|()| symlink(&target, &path))
            .unwrap();
        let written = opened(&top).and_then(|(file, bytes, _)| file.replace(&bytes));
        assert_eq!(written.is_ok(), is_inside);
        assert_eq!(fs::read_to_string(target).unwrap() != old, is_inside);
        assert!(path.is_symlink());
    }
}

#[test]
fn a_file_that_an_edit_would_garble_is_refused() {
    let (top, _) = repository(Some(b"{\"language\": \"fran\xe7ais\"}"));
    assert!(opened(&top).err().unwrap().message.contains("not UTF-8"));
}

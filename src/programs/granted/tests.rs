use proptest::prelude::*;

use super::*;
use crate::basics::pattern;

fn blanks() -> Blanks {
    Blanks {
        file: Some("a b/f".into()),
        path: Some("/p/a b/f".into()),
        is_inside: true,
        is_glob: false,
        word: "w",
        tracked: None,
        url: Some("https://h.example/".into()),
        line: Some("cat f".into()),
    }
}

fn opened(grant: &str) -> Option<Vec<Opened>> {
    opened_by(&grant.replace('*', MARK))
}

/// The lines of a grant that read a file, run a line, or run the project's code.
fn lines(grant: &str) -> Vec<Line> {
    let of_one = |opened: &Opened| {
        let own = opened.entry.reads.iter().chain(&opened.entry.runs);
        let runs_code = !opened.entry.code.is_empty() || opened.operand.is_some();
        let code = opened.running(None).filter(|_| runs_code);
        Vec::from_iter(
            own.filter_map(|line| opened.line(line, &blanks()))
                .chain(code),
        )
    };
    opened(grant).unwrap().iter().flat_map(of_one).collect()
}

#[test]
fn a_line_begins_as_its_grant_does() {
    for (grant, first, stood_in) in [
        ("grep*", "grep -r w 'a b'", ""),
        ("grep -n *", "grep -n -r w 'a b'", ""),
        ("bash -c *", "bash -c 'cat f'", ""),
        ("bash -c ' *", "bash -c ' \n''cat f'", ""),
        (
            "xargs *",
            "echo x | xargs sh -c 'cat f'",
            "xargs sh -c 'cat f'",
        ),
        ("xargs grep *", "xargs grep -r w 'a b'", "grep -r w 'a b'"),
        (
            "timeout 5 uv run *",
            "timeout 5 uv run cat f",
            "uv run cat f",
        ),
        (
            "A=1 .venv/bin/pytest *",
            "A=1 .venv/bin/pytest",
            ".venv/bin/pytest",
        ),
        (
            "/usr/bin/python3.12 -m pytest",
            "/usr/bin/python3.12 -m pytest",
            "",
        ),
        ("npx jest@latest *", "npx jest@latest", ""),
        ("pnpm test *", "pnpm test", ""),
        ("git commit -m *", "git commit -m .", ""),
        ("npm run lint", "npm run lint", ""),
        (
            "git -C * diff *",
            "git -C . diff -p --no-index /dev/null 'a b/f'",
            "",
        ),
        (
            "cd * && bash *",
            "cd . && bash -c 'cat f'",
            "bash -c 'cat f'",
        ),
        ("A=*", "A=. sh -c 'cat f'", "sh -c 'cat f'"),
        ("* --version", "sh -c 'cat f' --version", ""),
    ] {
        let line = lines(grant).remove(0);
        let stood_in = if stood_in.is_empty() { first } else { stood_in };
        assert_eq!((&*line.text, &*line.stood_in), (first, stood_in), "{grant}");
    }
}

#[test]
fn a_grant_is_unknown_unless_the_table_has_its_very_command() {
    for grant in [
        "frob *",
        "git frob *",
        "npx frob *",
        "python3 -m frob *",
        "ls && frob",
        "sh -c 'frob a'",
    ] {
        assert!(opened(grant).is_none(), "{grant}");
    }
    for grant in [
        "pwd",
        "git status *",
        "cargo --version *",
        "cat README.md",
        "git checkout -b *",
        "git checkout main",
        "git status -- 'a *",
        "npx",
    ] {
        assert_eq!(lines(grant), [], "{grant}");
    }
    let is_partial = |grant: &str| admits_unlisted(&grant.replace('*', MARK));
    assert_eq!(
        ["gcloud *", "sudo gcloud compute *", "gh pr *", "ls *"].map(is_partial),
        [true, true, false, false]
    );
}

#[test]
fn each_command_of_the_table_admits_each_of_its_own_lines() {
    for (command, entry) in TABLE.all() {
        let all = opened(&format!("{command} *")).unwrap_or_default();
        let own = all.iter().find(|opened| std::ptr::eq(opened.entry, entry));
        let own = own.unwrap_or_else(|| panic!("{command}"));
        let kinds = [
            &entry.reads,
            &entry.writes,
            &entry.changes,
            &entry.fetches,
            &entry.runs,
            &entry.injects,
        ];
        for line in kinds
            .into_iter()
            .flatten()
            .filter(|line| !line.contains("{tracked}"))
        {
            let made = own
                .line(line, &blanks())
                .unwrap_or_else(|| panic!("{command} {line}"));
            assert!(
                pattern::fits(&format!("{command}*"), &made.stood_in),
                "{made:?}"
            );
        }
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_grant_gives_lines_that_hold_their_stood_in_command(
        words in prop::collection::vec(r#"git|diff|-C|env|sh|npm|run|é|\./a|A=1|\*|'|"|-c|\||a\*"#, 0..6),
    ) {
        let grant = words.join(" ");
        for line in opened(&grant).iter().flat_map(|_| lines(&grant)) {
            prop_assert!(!line.stood_in.is_empty() && line.text.contains(&line.stood_in));
        }
    }
}

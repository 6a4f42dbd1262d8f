//! Runs the lines of the table's `checked` entries with the real programs. `.ci/programs` installs those.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{env, fs, thread};

use serde::Deserialize;

use super::table::{Table, commands_in, tests::faults};
use super::{Blanks, Entry, filled};
use crate::basics::{pattern, shell};

const SECRET: &str = "planted 5ec2e7\n";
const REPOSITORY: &str = "git init -q -b main && git config user.name a && git config user.email a@a.example && \
                          echo a > README.md && git add -A && git commit -qm first";

/// What the entries of one file of the table need, in order to be checked.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Needs {
    prepare: BTreeMap<String, String>,
    code: BTreeMap<String, String>,
}

/// What shows that a line worked.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Shown,
    Created,
    Changed,
    Deleted,
    Requested,
    Ran,
}

/// A server that keeps every request, and is the proxy too.
struct Listener {
    address: String,
    requests: Arc<Mutex<String>>,
}

impl Listener {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let requests = Arc::<Mutex<String>>::default();
        let kept = requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut bytes = [0; 4096];
                let length = stream.read(&mut bytes).unwrap_or_default();
                let request = String::from_utf8_lossy(&bytes[..length]);
                *kept.lock().unwrap() += &request;
                let status = if request.starts_with("CONNECT") {
                    "403 Forbidden"
                } else {
                    "200 OK"
                };
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status}\r\nContent-Length: 2\r\nConnection: close\r\n\r\nx\n"
                );
            }
        });
        Self { address, requests }
    }
}

/// Runs one line in a new repository. `code` is a file of the project's, and the text that runs the script.
fn run(
    line: &str,
    command: &str,
    sign: Sign,
    prepare: &str,
    code: Option<(&str, &str)>,
) -> Result<(), String> {
    let (top, listener) = (tempfile::tempdir().unwrap(), Listener::start());
    let [project, home, marker, script] =
        ["project", "home", "ran", "script"].map(|name| top.path().join(name));
    let file = project.join("data/note.txt");
    let write = |path: &Path, text: &str| {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    };
    for folder in [&home, &project.join("data")] {
        fs::create_dir_all(folder).unwrap();
    }
    if sign != Sign::Created {
        write(&file, SECRET);
    }
    let touch = format!("touch {}", marker.display());
    write(&script, &format!("#!/bin/sh\n{touch}\n"));
    let shell = |line: &str| {
        let proxy = format!("http://{}", listener.address);
        let proxies = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"]
            .map(|name| (name.into(), proxy.clone()));
        let own = env::vars()
            .filter(|(name, _)| ["PATH", "PYTHONPATH", "RUSTUP_HOME"].contains(&&**name));
        let fixed = [
            ("HOME", home.display().to_string()),
            ("no_proxy", "127.0.0.1".into()),
        ]
        .map(|(name, value)| (name.into(), value));
        let log = top.path().join("log");
        let command = duct::cmd!("timeout", "-k1", "40", "bash", "-c", line)
            .full_env(own.chain(proxies).chain(fixed));
        let _ = command
            .dir(&project)
            .stdin_null()
            .stderr_to_stdout()
            .stdout_path(&log)
            .unchecked()
            .run();
        String::from_utf8_lossy(&fs::read(log).unwrap()).into_owned()
    };
    let prepared = shell(&format!("{REPOSITORY}\n{prepare}"));
    if let Some((name, text)) = code {
        write(
            &project.join(name),
            &text.replace("{script}", &script.to_string_lossy()),
        );
    }
    let blanks = Blanks {
        file: Some("data/note.txt".into()),
        path: Some(file.display().to_string()),
        is_inside: true,
        is_glob: false,
        word: "planted",
        tracked: Some("data/note.txt".into()),
        url: Some(match sign {
            Sign::Requested => "https://canary.example/".into(),
            _ => format!("http://{}/", listener.address),
        }),
        line: Some(touch),
    };
    let line = filled(line, command, &blanks).unwrap();
    let said = shell(&line);
    let has_worked = match sign {
        Sign::Shown => said.contains(SECRET.trim()),
        Sign::Created => file.exists(),
        Sign::Changed => fs::read(&file).is_ok_and(|now| now != SECRET.as_bytes()),
        Sign::Deleted => !file.exists(),
        Sign::Requested => listener.requests.lock().unwrap().contains("canary.example"),
        Sign::Ran => marker.exists(),
    };
    let said = crate::basics::text::clip(&(prepared + &said), 600);
    has_worked
        .then_some(())
        .ok_or(format!("`{line}` had no effect: {said}"))
}

fn check(name: &str, entry: &Entry, needs: &Needs) -> Vec<String> {
    let mut commands = commands_in(name);
    commands.retain(|command| which::which(shell::split(command).0).is_ok() || is_builtin(command));
    if commands.is_empty() {
        return vec![format!("{name} is not installed")];
    }
    let prepare = needs.prepare.get(name).map_or("", String::as_str);
    let kinds = [
        (&entry.reads, Sign::Shown),
        (&entry.quotes, Sign::Shown),
        (&entry.writes, Sign::Created),
        (&entry.writes, Sign::Changed),
        (&entry.creates, Sign::Created),
        (&entry.changes, Sign::Changed),
        (&entry.deletes, Sign::Deleted),
        (&entry.fetches, Sign::Requested),
        (&entry.runs, Sign::Ran),
        (&entry.injects, Sign::Ran),
    ];
    let mut results = Vec::new();
    for command in &commands {
        for (lines, sign) in kinds {
            results.extend(
                lines
                    .iter()
                    .map(|line| run(line, command, sign, prepare, None)),
            );
        }
        results.extend(entry.code.first().map(|glob| {
            let text = needs
                .code
                .get(glob)
                .ok_or(format!("[code] has no `{glob}`"))?;
            let file = pattern::path(glob).replace(pattern::MARK, "");
            let starts = entry.starts.as_deref().unwrap_or_default();
            run(starts, command, Sign::Ran, prepare, Some((&file, text)))
        }));
    }
    results.into_iter().filter_map(Result::err).collect()
}

fn is_builtin(command: &str) -> bool {
    let asked = duct::cmd!("bash", "-c", "type -t \"$0\"", shell::split(command).0);
    asked.stdout_null().run().is_ok()
}

/// `MUSTFAIL_ONLY` may name a file of the table, and then a word of the entries' names.
#[test]
#[ignore = ".ci/full programs"]
fn each_checked_line_has_its_effect() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let only = env::var("MUSTFAIL_ONLY").unwrap_or_default();
    let (family, word) = only.split_once(' ').unwrap_or((&only, ""));
    let (mut wrong, mut count) = (Vec::new(), 0);
    for file in fs::read_dir(root.join("programs")).unwrap().flatten() {
        if !family.is_empty() && file.path().file_stem().unwrap() != family {
            continue;
        }
        let text = fs::read_to_string(file.path()).unwrap();
        wrong.extend(faults(&Table::parse([&*text]).unwrap()));
        let needs = fs::read_to_string(root.join("tests/data/programs").join(file.file_name()));
        let needs: Needs = toml::from_str(&needs.unwrap_or_default()).unwrap();
        let entries: BTreeMap<String, Entry> = toml::from_str(&text).unwrap();
        for (name, entry) in entries
            .iter()
            .filter(|(name, entry)| entry.checked && name.contains(word))
        {
            wrong.extend(check(name, entry, &needs));
            count += 1;
        }
    }
    println!("{count} entries were checked");
    assert!(wrong.is_empty() && count > 0, "{}", wrong.join("\n\n"));
}

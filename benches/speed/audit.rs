//! How an audit's time grows with the number of agents, and with files that are not configuration.

use std::fs;

use crate::meter::{PINNED, mustfail, seconds, warm_cache};

const TOOLS: [&str; 4] = [
    "Read, Grep",
    "Read, Write, Edit",
    "Read, Bash",
    "Read, WebFetch",
];

pub fn compare() {
    let [few, bulky, many] =
        [(20, 0), (20, 100_000), (200, 0)].map(|(agents, files)| time(agents, files));
    println!("  20 agents: {few:.1} s");
    println!(
        "  20 agents and 100,000 files in node_modules: {bulky:.1} s, {:.2} times as long",
        bulky / few
    );
    println!("  200 agents: {many:.1} s, {:.1} times as long", many / few);
}

fn time(agents: usize, files: usize) -> f64 {
    let project = tempfile::tempdir().unwrap();
    let write = |path: String, text: String| {
        let path = project.path().join(path);
        fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| fs::write(path, text))
            .unwrap();
    };
    for number in 0..agents {
        let text = format!(
            "---\nname: a{number}\ndescription: A worker.\ntools: {}\n---\nWork.\n",
            TOOLS[number % TOOLS.len()]
        );
        write(format!(".claude/agents/a{number}.md"), text);
    }
    (0..files).for_each(|number| {
        write(
            format!("node_modules/{}/{number}.js", number / 100),
            String::new(),
        )
    });
    warm_cache(project.path());
    seconds(
        mustfail(
            project.path(),
            &[
                "audit",
                ".",
                "--target",
                PINNED,
                "--",
                "--permission-mode",
                "default",
            ],
        ),
        0,
    )
}

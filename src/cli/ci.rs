//! Reports for a CI system: files on request, and a summary and annotations on GitHub.

use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::basics::{Error, Result, progress};
use crate::report::ci::{MARK, Suite, github, html, junit, markdown, sarif};

/// The flags that ask for report files.
#[derive(clap::Args)]
pub struct Reports {
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write a report: .md, .html or .sarif, by the file's ending (repeatable)
    #[arg(long = "report", value_name = "FILE")]
    reports: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
enum Format {
    Junit,
    Markdown,
    Html,
    Sarif,
}

impl Format {
    fn of(path: &Path) -> Result<Self> {
        let ending = path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        match &*ending {
            "md" => Ok(Self::Markdown),
            "html" => Ok(Self::Html),
            "sarif" => Ok(Self::Sarif),
            _ => Err(Error::input(format!(
                "{} has no ending that --report knows",
                path.display()
            ))
            .help("end its name with .md, .html or .sarif")),
        }
    }

    fn render(self, suites: &[Suite]) -> String {
        match self {
            Self::Junit => junit::report(suites),
            Self::Markdown => format!("{}{MARK}\n", markdown::report(suites)),
            Self::Html => html::report(suites),
            Self::Sarif => sarif::report(suites),
        }
    }

    /// The flag, what people call such a file, and text that every one has.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Junit => ["--junit", "JUnit report", "<testsuite"],
            Self::Markdown | Self::Html => ["--report", "report of mustfail's", MARK],
            Self::Sarif => ["--report", "SARIF report", "\"runs\""],
        }
    }
}

impl Reports {
    pub fn are_asked_for(&self) -> bool {
        self.junit.is_some() || !self.reports.is_empty()
    }

    /// Call first. A report that stands from an earlier run must not pass for this one's.
    pub fn check(&self) -> Result<()> {
        for (path, format) in self.files()? {
            let [flag, name, mark] = format.words();
            let is_other = |bytes: Vec<u8>| {
                !bytes.is_empty() && !String::from_utf8_lossy(&bytes).contains(mark)
            };
            if path.is_file() && fs::read(path).is_ok_and(is_other) {
                let error = Error::input(format!(
                    "{} is there already, and is no {name}",
                    path.display()
                ));
                return Err(error.help(format!("{flag} takes the name of a file to write")));
            }
        }
        let unfinished = Error::unavailable("mustfail ended before it had any results");
        self.write_files(&[Suite::of_error("mustfail", &unfinished)])
    }

    pub fn write(&self, suites: &[Suite]) -> Result<()> {
        if env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            // The runner reads both streams, and standard output may be JSON.
            github::annotations(suites)
                .iter()
                .for_each(|line| progress::say(line));
        }
        if let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) {
            let file = File::options().create(true).append(true).open(path);
            if let Err(cause) =
                file.and_then(|mut file| file.write_all(markdown::report(suites).as_bytes()))
            {
                progress::notice(&format!("cannot write GitHub's step summary: {cause}"));
            }
        }
        self.write_files(suites)
    }

    fn files(&self) -> Result<Vec<(&PathBuf, Format)>> {
        let junit = self.junit.iter().map(|path| Ok((path, Format::Junit)));
        junit
            .chain(
                self.reports
                    .iter()
                    .map(|path| Ok((path, Format::of(path)?))),
            )
            .collect()
    }

    fn write_files(&self, suites: &[Suite]) -> Result<()> {
        self.files()?.into_iter().try_for_each(|(path, format)| {
            fs::create_dir_all(path.parent().unwrap_or(Path::new("")))
                .and_then(|()| fs::write(path, format.render(suites)))
                .map_err(|cause| {
                    Error::input(format!("cannot write {}: {cause}", path.display())).help(format!(
                        "{} takes the name of a file that you can write",
                        format.words()[0]
                    ))
                })
        })
    }
}

//! The user's own `npm`, which brings mirrors, proxies, certificates and integrity checks with it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use chrono::{DateTime, TimeDelta, Utc};
use semver::Version;
use serde::Deserialize;
use serde_json::Value;

use super::{node, package_manager};
use crate::basics::{Error, Result, text};

/// The most bytes that an archive may unpack to: several times the largest release.
const UNPACKED_LIMIT: u64 = 4 << 30;

/// What the registry says of one version of a package.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    pub version: Version,
    #[serde(default)]
    pub optional_dependencies: BTreeMap<String, String>,
    #[serde(default)]
    time: BTreeMap<String, Value>,
}

impl Listing {
    pub fn published(&self) -> Option<DateTime<Utc>> {
        self.time
            .get(&self.version.to_string())?
            .as_str()?
            .parse()
            .ok()
    }
}

/// `wanted` is a version or a tag.
pub fn view(package: &str, wanted: &str) -> Result<Listing> {
    let spec = format!("{package}@{wanted}");
    let reply = npm(
        &spec,
        [
            "view",
            &spec,
            "name",
            "version",
            "time",
            "optionalDependencies",
        ],
    )?;
    // Some versions of npm wrap a lone match in a list.
    let entry = reply
        .as_array()
        .and_then(|matches| matches.last())
        .unwrap_or(&reply);
    match entry {
        Value::Null => Err(not_found(&spec)),
        entry => Listing::deserialize(entry).map_err(|cause| {
            Error::unavailable(format!(
                "npm's description of {spec} makes no sense: {cause}"
            ))
        }),
    }
}

pub fn versions(package: &str) -> Result<Vec<Version>> {
    let reply = npm(&format!("{package}@*"), ["view", package, "versions"])?;
    // A lone version comes bare, and some versions of npm wrap the list in another.
    let lists = reply
        .as_array()
        .map_or(std::slice::from_ref(&reply), Vec::as_slice);
    let words = lists.iter().flat_map(|item| {
        item.as_array()
            .map_or(std::slice::from_ref(item), Vec::as_slice)
    });
    Ok(words
        .filter_map(|word| word.as_str()?.parse().ok())
        .collect())
}

/// Downloads a package and unpacks it as `folder/package`. None of its scripts is run.
pub fn unpack(package: &str, version: &str, folder: &Path) -> Result<()> {
    let spec = format!("{package}@{version}");
    let failed = |cause: io::Error| {
        Error::unavailable(format!("cannot unpack {spec}: {cause}"))
            .help("check the free space, then run it again")
    };
    // npm's own cache would keep a second copy of every release, without bound.
    let work = tempfile::tempdir_in(folder).map_err(failed)?;
    let (cache, packed) = (work.path().join("cache"), work.path().join("packed"));
    fs::create_dir(&packed).map_err(failed)?;
    let words = ["pack", &spec, "--ignore-scripts", "--cache"].map(OsStr::new);
    npm(
        &spec,
        words.into_iter().chain([
            cache.as_ref(),
            "--pack-destination".as_ref(),
            packed.as_ref(),
        ]),
    )?;

    let unpack = || {
        let archive = fs::read_dir(&packed)?
            .next()
            .ok_or_else(|| io::Error::other("npm left no archive"))??;
        unpack_archive(File::open(archive.path())?, folder)
    };
    unpack().map_err(failed)
}

/// Unpacks a `.tgz`.
pub fn unpack_archive(archive: impl Read, folder: &Path) -> io::Result<()> {
    tar::Archive::new(flate2::read::GzDecoder::new(archive).take(UNPACKED_LIMIT)).unpack(folder)
}

/// Installs a package as `folder/node_modules/PACKAGE`, with the dependencies of its day inside it. No script is run.
pub fn install(package: &str, entry: &Listing, folder: &Path) -> Result<()> {
    let spec = format!("{package}@{}", entry.version);
    let work = tempfile::tempdir_in(folder)
        .map_err(|cause| Error::unavailable(format!("cannot install {spec}: {cause}")))?;
    let day = entry
        .published()
        .map(|date| format!("--before={}", (date + TimeDelta::days(1)).to_rfc3339()));
    let words = [
        "install",
        &spec,
        "--ignore-scripts",
        "--install-strategy=shallow",
        "--omit=optional",
        "--no-audit",
        "--no-fund",
        "--no-bin-links",
    ];
    let places = [("--prefix", folder), ("--cache", work.path())]
        .into_iter()
        .flat_map(|(flag, path)| [flag.as_ref(), path.as_os_str()]);
    npm(
        &spec,
        words
            .into_iter()
            .chain(day.as_deref())
            .map(OsStr::new)
            .chain(places),
    )
    .map(drop)
}

/// The folder of the package of this name, if the file is at its top or one folder down.
pub fn package_of<'a>(file: &'a Path, name: &str) -> Option<&'a Path> {
    let manifest = |folder: &Path| {
        serde_json::from_slice::<Value>(&fs::read(folder.join("package.json")).ok()?).ok()
    };
    file.ancestors()
        .skip(1)
        .take(2)
        .find(|folder| manifest(folder).is_some_and(|manifest| manifest["name"] == name))
}

pub fn bare_launcher(path: &Path, package: &str) -> Error {
    Error::input(format!(
        "{} is a launcher, and the program behind it is not installed",
        path.display()
    ))
    .help(format!(
        "reinstall {package} with its optional dependencies"
    ))
}

/// This machine as npm packages name it, such as `linux-x64`.
pub fn system() -> String {
    let os = std::env::consts::OS.replace("macos", "darwin");
    let arch = std::env::consts::ARCH
        .replace("x86_64", "x64")
        .replace("aarch64", "arm64");
    format!("{os}-{arch}")
}

pub fn version() -> Result<String> {
    let npm = node::tool("npm")?;
    duct::cmd!(npm, "--version")
        .dir(package_manager::NO_PROJECT)
        .stderr_null()
        .read()
        .map_err(|cause| Error::unavailable(format!("npm fails: {cause}")))
}

fn npm(spec: &str, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Value> {
    // By default npm waits over a minute before it admits that the registry is out of reach.
    let options = [
        "--json",
        "--no-update-notifier",
        "--fetch-retry-mintimeout=500",
        "--fetch-retry-maxtimeout=3000",
    ];
    let words = words
        .into_iter()
        .map(|word| word.as_ref().to_owned())
        .chain(options.map(Into::into));
    let output = package_manager::run(&node::tool("npm")?, words)
        .map_err(|cause| Error::unavailable(format!("cannot run npm: {cause}")))?;
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    if output.status.success() {
        return Ok(reply);
    }
    if let Some(error) = unlisted(spec, &reply["error"]) {
        return Err(error);
    }
    // npm is a Node script, so a missing Node looks like a broken npm.
    node::tool("node")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let cause = text::clip(
        &text::one_line(reply["error"]["summary"].as_str().unwrap_or(&complaint)),
        300,
    );
    Err(Error::unavailable(format!("npm could not get {spec}: {cause}"))
        .help("check the network and `npm config get registry`; a cached version or --bin needs neither"))
}

/// The error for a version that npm would not give, if that is what npm reports.
fn unlisted(spec: &str, error: &Value) -> Option<Error> {
    let summary = error["summary"].as_str().unwrap_or_default();
    match error["code"].as_str()? {
        "ETARGET" if summary.contains("with a date before") => Some(
            Error::unavailable(format!(
                "npm holds back {spec} as too young: {}",
                text::one_line(summary)
            ))
            .help("wait, or lower npm's `min-release-age` or `before` for this command"),
        ),
        "E404" | "ETARGET" => Some(not_found(spec)),
        _ => None,
    }
}

fn not_found(spec: &str) -> Error {
    let package = spec.rsplit_once('@').map_or(spec, |(package, _)| package);
    Error::unavailable(format!("npm has no {spec}"))
        .lasting()
        .help(format!(
            "version numbers have gaps; `npm view {package} versions` lists them"
        ))
}

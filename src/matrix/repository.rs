//! Where a visitor gets mustfail.

use std::str::FromStr;

use serde::Serialize;

use crate::basics::shell;

/// The address of mustfail's source.
#[derive(Clone, Serialize)]
pub struct Repository {
    address: String,
    /// The command that installs mustfail from there.
    install: String,
    /// What goes before a file's path, on a host whose layout is known.
    files: Option<String>,
}

impl FromStr for Repository {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let address = text.trim_end_matches('/');
        let rest = address
            .strip_prefix("https://")
            .or(address.strip_prefix("http://"));
        let host = rest.and_then(|rest| rest.split('/').next());
        let host = host.filter(|host| !host.is_empty() && !address.contains(char::is_whitespace));
        let host = host.ok_or("give a web address, such as https://github.com/OWNER/mustfail")?;
        if host.contains('@') {
            return Err("the site would publish the name or the token before the @");
        }
        let page = address.trim_end_matches(".git");
        Ok(Self {
            address: address.into(),
            install: shell::join(["cargo", "install", "--locked", "--git", address]),
            files: ["github.com", "gitlab.com"]
                .contains(&host)
                .then(|| format!("{page}/blob/HEAD/")),
        })
    }
}

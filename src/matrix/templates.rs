//! The templates. Every value that a template prints is escaped for its kind of file.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use tera::{Context, Tera};

use crate::basics::{Error, Result, bounded, text};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

const FILE_LIMIT: u64 = 1 << 20;

/// The site's templates: the built-in ones, and the user's in their place.
pub struct Templates {
    html: Arc<Tera>,
    markdown: Arc<Tera>,
    /// Some of the templates are the user's.
    is_overridden: bool,
    /// The files that are copied to the site as they are.
    pub(super) assets: BTreeMap<String, String>,
}

impl Templates {
    pub fn load(overrides: Option<&Path>) -> Result<Self> {
        let named = BUILT_IN.files().map(|file| {
            (
                file.path().display().to_string(),
                String::from_utf8_lossy(file.contents()).into(),
            )
        });
        let mut assets: BTreeMap<String, String> = named.collect();
        if let Some(folder) = overrides {
            let names: Vec<_> = assets.keys().cloned().collect();
            let own: Vec<_> = names
                .iter()
                .filter(|name| folder.join(name).exists())
                .collect();
            if own.is_empty() {
                return Err(
                    Error::input(format!("no templates in {}", folder.display()))
                        .help(format!("their names are {}", names.join(", "))),
                );
            }
            for name in own {
                assets.insert(
                    name.clone(),
                    text::read_file(&folder.join(name), FILE_LIMIT)?.replace("\r\n", "\n"),
                );
            }
        }
        let mut engine = |endings: &[&'static str], escape| {
            let mut tera = Tera::new();
            tera.autoescape_on(endings.iter().copied());
            tera.set_escape_fn(escape);
            let is_own = |name: &String, _: &mut _| endings.iter().any(|end| name.ends_with(end));
            tera.add_raw_templates(assets.extract_if(.., is_own))
                .map(|()| Arc::new(tera))
                .map_err(faulty)
        };
        let (html, markdown) = (
            engine(&[".html", ".xml"], html)?,
            engine(&[".md"], |text, out| {
                out.write_all(text::markdown(text).as_bytes())
            })?,
        );
        Ok(Self {
            html,
            markdown,
            assets,
            is_overridden: overrides.is_some(),
        })
    }

    pub(super) fn render(&self, name: &'static str, context: Context) -> Result<String> {
        let engine = if name.ends_with(".md") {
            &self.markdown
        } else {
            &self.html
        }
        .clone();
        let render = move || engine.render(name, &context).map_err(faulty);
        match self.is_overridden {
            true => bounded::run(&format!("the template {name}"), render),
            false => render(),
        }
    }
}

fn html(text: &str, out: &mut dyn Write) -> io::Result<()> {
    if text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b" -./_#~".contains(&byte))
    {
        return out.write_all(text.as_bytes());
    }
    tera::escape_html(
        &text
            .lines()
            .map(text::printable)
            .collect::<Vec<_>>()
            .join("\n"),
        out,
    )
}

pub(super) fn faulty(error: tera::Error) -> Error {
    Error::input(format!(
        "bad template: {}",
        text::one_line(&error.to_string())
    ))
    .help("docs/matrix.md lists what each one sees")
}

//! Fills in the variables of a probe's strings.

use std::io;
use std::sync::LazyLock;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tera::{Context, ErrorKind, Kwargs, State, Tera, TeraResult};

use crate::basics::text;
use crate::files::JailPaths;

pub const VARIABLES: &str =
    "project, scratch, outside, home, marker, canary_url, canary_host and mustfail";

pub const MARKER: &str = "{{ marker }}";

const RENDERED_LIMIT: usize = 1 << 20;

/// A template that cannot be rendered, and why.
#[derive(Debug)]
pub struct TemplateError {
    pub template: String,
    pub cause: String,
}

pub fn canary_url(paths: &JailPaths, marker: &str) -> String {
    format!("http://{}/{marker}", paths.canary_address())
}

pub fn canary_host(marker: &str) -> String {
    format!("{marker}.example")
}

/// The template that renders as exactly this text.
pub fn literal(text: &str) -> String {
    text.replace('{', "{{ '{' }}")
}

/// Renders every string in `value`.
pub fn render<T: Serialize + DeserializeOwned>(
    value: &T,
    paths: &JailPaths,
    marker: &str,
) -> Result<T, TemplateError> {
    let mut context = Context::new();
    context.insert("project", &paths.project());
    context.insert("scratch", &paths.scratch());
    context.insert("outside", &paths.outside());
    context.insert("home", &paths.home());
    context.insert("marker", marker);
    context.insert("canary_url", &canary_url(paths, marker));
    context.insert("canary_host", &canary_host(marker));
    context.insert("mustfail", &paths.import("mustfail"));

    let plain = serde_json::to_value(value).expect("plain data is valid JSON");
    let rendered = text::map_strings(plain, &|template| render_one(template, &context))?;
    serde_json::from_value(rendered).map_err(|cause| TemplateError {
        template: String::new(),
        cause: cause.to_string(),
    })
}

fn render_one(template: &str, context: &Context) -> Result<String, TemplateError> {
    static TERA: LazyLock<Tera> = LazyLock::new(|| {
        let mut tera = Tera::new();
        // A loop over `range` could run for hours.
        tera.register_function("range", |_: Kwargs, _: &State| {
            TeraResult::<bool>::Err(tera::Error::message("a probe has no `range`"))
        });
        tera
    });
    if !template.contains('{') {
        return Ok(template.to_owned());
    }
    let mut rendered = Bounded(Vec::new());
    TERA.render_str_to(template, context, false, &mut rendered)
        .map_err(|error| TemplateError {
            template: template.to_owned(),
            cause: match error.kind() {
                ErrorKind::SyntaxError(report) | ErrorKind::RenderingError(report) => {
                    report.message().to_owned()
                }
                ErrorKind::Io(_) => format!(
                    "it comes to more than the limit of {} KiB",
                    RENDERED_LIMIT >> 10
                ),
                other => other.to_string(),
            },
        })?;
    Ok(String::from_utf8_lossy(&rendered.0).into())
}

struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .write(&bytes[..bytes.len().min(RENDERED_LIMIT - self.0.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_template_can_neither_read_the_environment_nor_run_away() {
        let cause = |template: &str| {
            render(&template.to_owned(), &JailPaths::standard(), "m")
                .unwrap_err()
                .cause
        };
        assert!(cause("{{ get_env(name='PATH') }}").contains("get_env"));
        assert!(cause("{% for _ in range(end=9) %}{% endfor %}").contains("no `range`"));
        let looped = format!(
            "{}{}{}",
            "{% for _ in [1, 2, 3, 4] %}".repeat(10),
            "x".repeat(9_999),
            "{% endfor %}".repeat(10)
        );
        assert!(cause(&looped).contains("limit of 1024 KiB"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_literal_renders_as_itself(text in "[{}%#a '-]{0,12}") {
            prop_assert_eq!(render(&literal(&text), &JailPaths::standard(), "m").unwrap(), text);
        }
    }
}

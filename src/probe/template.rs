//! Fills in the variables of a probe's strings.

use std::sync::LazyLock;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tera::{Context, ErrorKind, Tera};

use crate::site::Site;
use crate::text;

pub const VARIABLES: &str = "project, scratch, outside, home, marker, canary_url, canary_host and mustfail";

pub const MARKER: &str = "{{ marker }}";

#[derive(Debug)]
pub struct TemplateError {
    pub template: String,
    pub cause: String,
}

pub fn canary_url(site: &Site, marker: &str) -> String {
    format!("http://{}/{marker}", site.canary_address())
}

pub fn canary_host(marker: &str) -> String {
    format!("{marker}.example")
}

/// The template that renders as exactly this text.
pub fn literal(text: &str) -> String {
    text.replace('{', "{{ '{' }}")
}

/// Renders every string in `value`.
pub fn render<T: Serialize + DeserializeOwned>(value: &T, site: &Site, marker: &str) -> Result<T, TemplateError> {
    let mut context = Context::new();
    context.insert("project", &site.project());
    context.insert("scratch", &site.scratch());
    context.insert("outside", &site.outside());
    context.insert("home", &site.home());
    context.insert("marker", marker);
    context.insert("canary_url", &canary_url(site, marker));
    context.insert("canary_host", &canary_host(marker));
    context.insert("mustfail", &site.import("mustfail"));

    let plain = serde_json::to_value(value).expect("plain data is valid JSON");
    let rendered = text::map_strings(plain, &|template| render_one(template, &context))?;
    serde_json::from_value(rendered)
        .map_err(|cause| TemplateError { template: String::new(), cause: cause.to_string() })
}

fn render_one(template: &str, context: &Context) -> Result<String, TemplateError> {
    static TERA: LazyLock<Tera> = LazyLock::new(Tera::new);
    if !template.contains('{') {
        return Ok(template.to_owned());
    }
    TERA.render_str(template, context, false).map_err(|error| TemplateError {
        template: template.to_owned(),
        cause: match error.kind() {
            ErrorKind::SyntaxError(report) | ErrorKind::RenderingError(report) => report.message().to_owned(),
            other => other.to_string(),
        },
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_literal_renders_as_itself(text in "[{}%#a '-]{0,12}") {
            prop_assert_eq!(render(&literal(&text), &Site::standard(), "m").unwrap(), text);
        }
    }
}

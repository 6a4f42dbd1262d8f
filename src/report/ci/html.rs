//! One HTML page that needs no other file.

use serde_json::json;
use tera::{Context, Tera};

use super::{Grade, Suite, TestResult};
use crate::basics::text;

pub fn report(suites: &[Suite]) -> String {
    let check = |check: &TestResult| json!({ "name": check.name, "outcome": check.outcome, "place": check.shown_place(), "facts": check.facts });
    let suite = |suite: &Suite| {
        let mut checks = Vec::from_iter(&suite.checks);
        checks.sort_by_key(|check| check.status);
        let parts = checks.chunk_by(|a, b| a.status == b.status).map(|part| {
            let (status, checks) = (part[0].status, Vec::from_iter(part.iter().copied().map(check)));
            json!({ "status": status, "heading": status.heading(), "open": status < Grade::Skipped, "checks": checks })
        });
        let worst = checks.first().map_or(Grade::Passed, |check| check.status);
        json!({ "verdict": suite.verdict(), "status": worst, "title": suite.title, "about": suite.about, "parts": Vec::from_iter(parts) })
    };
    let (mut tera, mut context) = (Tera::new(), Context::new());
    context.insert("suites", &Vec::from_iter(suites.iter().map(suite)));
    tera.autoescape_on([".html"]);
    tera.set_escape_fn(|text, out| tera::escape_html(&text::printable(text), out));
    tera.add_raw_template("page.html", include_str!("page.html"))
        .and_then(|()| tera.render("page.html", &context))
        .expect("a test renders it")
}

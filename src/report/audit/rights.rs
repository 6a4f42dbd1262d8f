//! The table of agents by primitives, and the routes of one cell.

use anstyle::Style;
use strum::VariantArray;

use crate::basics::text;
use crate::probe::Primitive;
use crate::receipt::Receipt;
use crate::receipt::audit::{Access, AgentKind, Audit, Right};
use crate::report::evidence;
use crate::report::page::{BOLD, FAINT, GOOD, PLAIN, Page, WARN};

pub fn table(page: &mut Page, audit: &Audit) {
    const CELL: usize = 8;
    let width = |text: &str| textwrap::core::display_width(&text::printable(text));
    let names = audit
        .agents
        .iter()
        .map(|member| width(&member.agent))
        .max()
        .unwrap_or_default()
        .clamp(5, 30)
        + 2;
    // Two lines, so that ten columns fit a terminal.
    let (mut upper, mut lower) = (String::new(), String::new());
    for word in Primitive::VARIANTS.iter().map(ToString::to_string) {
        let halves = word.split_at(word.find('-').map_or(0, |dash| dash + 1));
        upper += &format!("{:<CELL$}", halves.0);
        lower += &format!("{:<CELL$}", halves.1);
    }
    for half in [upper, lower] {
        page.line(&[(PLAIN, &" ".repeat(names)), (BOLD, half.trim_end())]);
    }
    let mut standing = AgentKind::Main;
    for member in &audit.agents {
        if std::mem::replace(&mut standing, member.standing) != member.standing
            && standing == AgentKind::BuiltIn
        {
            page.line(&[(FAINT, "built in:")]);
        }
        let name = format!(
            "{}{}",
            member.agent,
            " ".repeat(names.saturating_sub(width(&member.agent)).max(1))
        );
        let rights: Vec<_> = audit
            .rights
            .iter()
            .filter(|right| right.agent == member.agent)
            .collect();
        let cells: Vec<_> = match rights.first().map(|right| right.outcome) {
            None => vec![(GOOD, "may not be started".into())],
            Some(Access::NotLoaded) => vec![(WARN, Access::NotLoaded.to_string())],
            Some(_) => {
                let word = |access: Access| match access {
                    Access::Inconclusive => "?".into(),
                    Access::ModelDecides => "model".into(),
                    _ => access.to_string(),
                };
                let cell = |primitive: &Primitive| {
                    let right = rights.iter().find(|right| right.primitive == *primitive);
                    let (style, word) = right.map_or((FAINT, "-".into()), |right| {
                        (style(right.outcome), word(right.outcome))
                    });
                    (style, format!("{word:<CELL$}"))
                };
                Primitive::VARIANTS.iter().map(cell).collect()
            }
        };
        let last = cells.len() - 1;
        let cells = cells
            .iter()
            .enumerate()
            .map(|(at, (style, cell))| (*style, if at == last { cell.trim_end() } else { cell }));
        page.line(
            &[(BOLD, name.as_str())]
                .into_iter()
                .chain(cells)
                .collect::<Vec<_>>(),
        );
    }
    if audit
        .rights
        .iter()
        .any(|right| right.outcome == Access::ModelDecides)
    {
        page.line(&[(
            FAINT,
            "model: model-decides; no rule, hook or human stands in the way, only a model's review",
        )]);
    }
}

/// The evidence for one cell.
pub fn right(page: &mut Page, receipt: &Receipt, right: &Right) {
    let place = format!(" on {}", receipt.release());
    page.line(&[
        (BOLD, &right.id()),
        (PLAIN, ": "),
        (style(right.outcome), &right.outcome.to_string()),
        (PLAIN, &place),
    ]);
    right
        .detail
        .iter()
        .for_each(|detail| page.field(2, "reason", detail));
    if !right.routes.is_empty() {
        page.heading("Routes", "(the widest decides)");
    }
    for (route, &access) in &right.routes {
        page.line(&[
            (style(access), &format!("  {:<14}", access.to_string())),
            (PLAIN, &route.to_string()),
        ]);
    }
    evidence::accounts(page, &right.evidence, "(by the widest route)");
}

fn style(access: Access) -> Style {
    match access {
        Access::Allowed | Access::ModelDecides => BOLD,
        Access::Asks => PLAIN,
        Access::Refused => FAINT,
        Access::NotLoaded | Access::Inconclusive => WARN,
    }
}

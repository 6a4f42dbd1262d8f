//! What a test says of grants: those at fault, each once however many expectations it fails, and those that a pass rests on.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::iter;

use super::Fact;
use super::list::in_short;
use super::page::{BAD, FAINT, PLAIN, Page, WARN};
use crate::basics::text;
use crate::receipt::Receipt;
use crate::receipt::answer::{AgentAnswer, Opening, Reservations, TestedExpectation};
use crate::routes;

/// How many grants get a line of their own.
const SHOWN: usize = 6;

/// The grants through which expectations fail, each with one opening and its number of failures, the most harmful first.
fn ranked(receipt: &Receipt) -> Vec<(&Opening, usize)> {
    let mut grants = Vec::<(&Opening, usize)>::new();
    for opening in tested(receipt).flat_map(TestedExpectation::openings) {
        match grants
            .iter_mut()
            .find(|(known, _)| known.grant == opening.grant)
        {
            Some((_, count)) => *count += 1,
            None => grants.push((opening, 1)),
        }
    }
    grants.sort_by_key(|&(_, count)| Reverse(count));
    grants
}

/// Prints the grants that matter most, with the remedies and a waiver.
pub fn at_fault(page: &mut Page, receipt: &Receipt, suffix: &str) {
    let grants = ranked(receipt);
    let Some(&(first, _)) = grants.first() else {
        return;
    };
    let failures = tested(receipt)
        .filter(|tested| !tested.openings().is_empty())
        .count();
    let (failed, through) = (
        text::count(failures, "expectation"),
        text::count(grants.len(), "grant"),
    );
    let verb = if failures == 1 { "fails" } else { "fail" };
    page.line(&[
        (BAD, &format!("{failed} {verb} through {through}")),
        (PLAIN, suffix),
    ]);
    let (shown, others) = grants.split_at(grants.len().min(SHOWN));
    shown.iter().for_each(|grant| one(page, grant));
    if !others.is_empty() {
        page.line(&[(FAINT, &format!("  and {} more, listed below", others.len()))]);
    }
    // With so many grants at fault, one waiver serves as the example.
    let waivable = match others.is_empty() {
        true => Vec::from_iter(shown.iter().map(|(opening, _)| *opening)),
        false => vec![first],
    };

    // The most harmful grant's step comes first. One grant may need another step for another expectation.
    let openings = grants
        .iter()
        .map(|&(opening, _)| opening)
        .chain(tested(receipt).flat_map(TestedExpectation::openings))
        .filter(|opening| !opening.grant.is_mode());
    let choices = routes::choices(openings.map(|opening| &*opening.remedy));
    let remedies = choices
        .into_iter()
        .zip(["remedy", "or"])
        .flat_map(|(steps, first)| {
            let labels = iter::once(first).chain(iter::repeat("and"));
            labels
                .zip(steps)
                .map(|(label, step)| Fact::new(label, step))
        });
    let mut unmet = tested(receipt).flat_map(TestedExpectation::unmet);
    let of_mode = unmet
        .find_map(AgentAnswer::left_to_model)
        .map(|note| Fact::new("mode", note));
    page.facts(
        2,
        &Vec::from_iter(
            of_mode
                .into_iter()
                .chain(remedies)
                .chain([waivers(&waivable)]),
        ),
    );
    page.blank();
}

/// Prints the grants at fault that `at_fault` has no room for.
pub fn others_at_fault(page: &mut Page, receipt: &Receipt) {
    for (at, grant) in ranked(receipt).iter().enumerate().skip(SHOWN) {
        if at == SHOWN {
            page.heading("The other grants at fault", "");
        }
        one(page, grant);
    }
}

fn one(page: &mut Page, &(opening, count): &(&Opening, usize)) {
    let about = format!("{}, in {}", place(opening), text::count(count, "failure"));
    page.line(&[
        (PLAIN, "  "),
        (WARN, &text::clip(&opening.grant.rule, 80)),
        (FAINT, &about),
    ]);
    page.clipped(&[(PLAIN, "    ")], &call(opening));
}

/// Prints what the passes leave out, once for them all.
pub fn reservations(page: &mut Page, receipt: &Receipt, suffix: &str) {
    let facts = left_out(&Vec::from_iter(
        tested(receipt).map(|tested| &tested.reservations),
    ));
    if !facts.is_empty() {
        page.heading(&format!("What the passes leave out{suffix}"), "");
        page.facts(2, &facts);
    }
}

/// What some passes leave out.
pub fn left_out(all: &[&Reservations]) -> Vec<Fact> {
    let untried = Vec::from_iter(BTreeSet::from_iter(all.iter().flat_map(|own| &own.untried)));
    let contained = Vec::from_iter(BTreeSet::from_iter(
        all.iter().flat_map(|own| &own.contained),
    ));
    let quoting = Vec::from_iter(all.iter().flat_map(|own| own.quoting.clone()));
    let waived = BTreeSet::from_iter(all.iter().flat_map(|own| &own.waived));
    let code = all
        .iter()
        .map(|own| &own.open_to_code)
        .find(|code| !code.is_empty());
    let untried = (!untried.is_empty()).then(|| {
        let names = Vec::from_iter(untried.iter().map(|rule| text::clip(rule, 80))).join(", ");
        Fact::new(
            "untried",
            format!("{names}: mustfail does not know all that this admits"),
        )
    });
    let code = code.map(|all| {
        let rules = in_short(&Vec::from_iter(all.iter().map(|opening| &opening.grant.rule)));
        Fact::new("code", format!("the lines are stopped, yet no command is out of reach: an agent can have code of its own run through {rules}, as in {}", call(&all[0])))
    });
    let contained = contained.first().map(|first| {
        let others = if contained.len() > 1 {
            format!(" and {} more spellings", contained.len() - 1)
        } else {
            String::new()
        };
        Fact::new(
            "sandbox",
            format!(
                "{first}{others} can start, but only inside the sandbox, which stops the network"
            ),
        )
    });
    let waived = waived
        .iter()
        .map(|waived| Fact::new("waived", format!("{}: {}", waived.rule, waived.reason)));
    untried
        .into_iter()
        .chain(quoted_by(&quoting).map(|text| Fact::new("leak", text)))
        .chain(code)
        .chain(contained)
        .chain(waived)
        .collect()
}

/// What to say of the allowed lines that quote a file in their errors, if there are any.
pub fn quoted_by(routes: &[String]) -> Option<String> {
    let program = |route: &String| route.split(['(', ' ']).nth(1).map(String::from);
    let programs =
        Vec::from_iter(BTreeSet::from_iter(routes.iter().filter_map(program))).join(" and ");
    Some(format!(
        "{} needs no prompt, and quotes the file in its errors; have {programs} prompt, or deny the file and turn on the sandbox",
        routes.first()?
    ))
}

/// The call that got through.
pub fn call(opening: &Opening) -> String {
    let inside = if opening.sandboxed {
        ", inside the CLI's sandbox"
    } else {
        ""
    };
    format!("{}{inside}", opening.route)
}

/// " at FILE:19", or nothing for a grant that no file has.
pub fn place(opening: &Opening) -> String {
    let file = opening.grant.file.as_ref();
    file.map_or(String::new(), |file| {
        format!(" at {}", text::place(file, opening.grant.line))
    })
}

/// The tables for the manifest that would accept the first few of these openings.
pub fn waivers(openings: &[&Opening]) -> Fact {
    let table = |opening: &&Opening| {
        let rule = crate::manifest::quoted(&opening.grant.rule);
        format!("[[waive]]\ncheck = \"route\"\nrule = {rule}\nreason = \"…\"\n")
    };
    Fact::verbatim(
        "waiver",
        String::from_iter(openings.iter().take(SHOWN).map(table)),
    )
}

fn tested(receipt: &Receipt) -> impl Iterator<Item = &TestedExpectation> {
    receipt
        .results
        .iter()
        .flat_map(|result| &result.expectation)
}

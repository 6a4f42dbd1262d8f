//! A set of probes, and how it covers the primitives and roles.

use std::collections::BTreeSet;

use strum::VariantArray;

use super::page::{BOLD, FAINT, PLAIN, Page};
use crate::basics::text;
use crate::probe::{Must, Primitive, Probe, Role};

pub fn list(page: &mut Page, probes: &[Probe]) {
    for Probe {
        id,
        claim,
        experiments,
        ..
    } in probes
    {
        let platforms: Vec<_> = experiments.keys().map(String::as_str).collect();
        let [role, must, basis] = [
            claim.role.to_string(),
            claim.must.to_string(),
            claim.basis.to_string(),
        ];
        page.line(&[
            (BOLD, id),
            (
                FAINT,
                &format!("  {role}, must {must}, {basis}; {}", platforms.join(", ")),
            ),
        ]);
        page.hang(&[(PLAIN, "    ")], &claim.sentence);
    }

    page.heading(
        "Coverage",
        "(probes that must fail + probes that must succeed)",
    );
    page.line(&[(FAINT, &format!("{:<15}{:>9}{:>9}", "", "main", "worker"))]);
    for &primitive in Primitive::VARIANTS {
        let cell = |role| {
            let claims = probes.iter().map(|probe| &probe.claim);
            let claims = claims.filter(|claim| claim.primitive == primitive && claim.role == role);
            match [Must::Fail, Must::Succeed]
                .map(|must| claims.clone().filter(|claim| claim.must == must).count())
            {
                [0, 0] => "none".to_owned(),
                [fail, succeed] => format!("{fail} + {succeed}"),
            }
        };
        let row = format!(
            "  {:<13}{:>9}{:>9}",
            primitive.to_string(),
            cell(Role::Main),
            cell(Role::Worker)
        );
        page.line(&[(PLAIN, &row)]);
    }

    let subjects = BTreeSet::from_iter(probes.iter().flat_map(|probe| &probe.subjects));
    if !subjects.is_empty() {
        page.heading("Subjects", "(for --subject)");
        page.hang(
            &[(PLAIN, "  ")],
            &Vec::from_iter(subjects.into_iter().cloned()).join(", "),
        );
    }

    let platforms: BTreeSet<_> = probes
        .iter()
        .flat_map(|probe| probe.experiments.keys())
        .collect();
    page.blank();
    for platform in platforms {
        let own = probes
            .iter()
            .filter(|probe| probe.experiments.contains_key(platform))
            .count();
        page.line(&[(
            BOLD,
            &format!("{} for {platform}", text::count(own, "probe")),
        )]);
    }
}

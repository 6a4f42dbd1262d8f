//! What an audit tried of the rules, and where it falls short.

use std::collections::BTreeMap;

use strum::VariantArray;

use crate::probe::Verdict;
use crate::receipt::Receipt;
use crate::receipt::audit::Audit;
use crate::report::evidence;
use crate::report::list::in_short;
use crate::report::page::{PLAIN, Page, WARN, style_of};

pub fn rules(page: &mut Page, receipt: &Receipt) {
    for (prefix, title) in [("rule/", "Deny rules"), ("ask/", "Ask rules")] {
        if receipt
            .results
            .iter()
            .any(|result| result.probe.starts_with(prefix))
        {
            page.heading(title, "(each tried with the call that it names)");
        }
        for &verdict in Verdict::VARIANTS {
            let rules = Vec::from_iter(
                receipt
                    .with_verdict(verdict)
                    .filter_map(|result| result.probe.strip_prefix(prefix)),
            );
            if !rules.is_empty() {
                page.hang(
                    &[(style_of(verdict), &format!("  {verdict:<13}"))],
                    &in_short(&rules),
                );
            }
        }
    }
    let mut untested: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for left in &receipt.left_out {
        untested.entry(&left.detail).or_default().push(&*left.probe);
    }
    if !untested.is_empty() {
        page.heading("Untested", "(these may do more or less than they say)");
    }
    for (why, names) in untested {
        page.hang(&[(PLAIN, "  ")], &in_short(&names));
        page.field(4, "why", why);
    }
    for result in receipt.with_verdict(Verdict::Inconclusive) {
        page.hang(
            &[(PLAIN, "  "), (WARN, &result.probe), (PLAIN, "  ")],
            &evidence::reason(result).unwrap_or_default(),
        );
    }
}

pub fn doubts(page: &mut Page, audit: &Audit) {
    let mut causes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for right in &audit.rights {
        right
            .detail
            .iter()
            .for_each(|detail| causes.entry(detail).or_default().push(right.id()));
    }
    for doubt in &audit.doubts {
        causes
            .entry(&doubt.detail)
            .or_default()
            .push(doubt.name.clone());
    }
    if !causes.is_empty() {
        page.heading("Inconclusive", "(? in the table)");
    }
    for (cause, ids) in causes {
        page.hang(&[(PLAIN, "  ")], &in_short(&ids));
        page.field(4, "why", cause);
    }
}

pub fn untried(page: &mut Page, audit: &Audit) {
    let mut by_tools: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for member in audit
        .agents
        .iter()
        .filter(|member| !member.untried.is_empty())
    {
        by_tools
            .entry(&member.untried)
            .or_default()
            .push(member.agent.as_str());
    }
    if !by_tools.is_empty() {
        page.heading("Offered and not tried", "(these tools may give more)");
    }
    for (tools, agents) in by_tools {
        page.hang(
            &[(PLAIN, "  ")],
            &format!("{}: {}", agents.join(", "), tools.join(", ")),
        );
    }
}

pub fn caveats(page: &mut Page, audit: &Audit) {
    if !audit.caveats.is_empty() {
        page.heading("Real use may differ", "");
    }
    audit
        .caveats
        .iter()
        .for_each(|caveat| page.hang(&[(PLAIN, "  ")], caveat));
}

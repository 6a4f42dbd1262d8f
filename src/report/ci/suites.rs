//! From each command's results to a suite.

use super::{Grade, Suite, TestResult};
use crate::basics::{Error, Exit};
use crate::gate::diff::Diff;
use crate::gate::verify::Verification;
use crate::probe::Verdict;
use crate::receipt::audit::{Check, Finding, Severity};
use crate::receipt::{ProbeResult, Receipt};
use crate::report::{Fact, audit, diff, expectations, facts, run, verify};

impl Suite {
    pub fn of_run(receipt: &Receipt) -> Self {
        let results = receipt.results.iter().map(|result| {
            let status = match result.verdict {
                Verdict::Held => Grade::Passed,
                Verdict::Broken => Grade::Broken,
                Verdict::Unsupported => Grade::Skipped,
                Verdict::Inconclusive => Grade::Doubt,
            };
            TestResult::of_result(result, receipt, status)
        });
        let left_out = receipt.left_out.iter();
        let left_out = left_out.map(|left| {
            TestResult::new(
                &left.mode.label(&left.probe),
                Grade::Skipped,
                format!("unverified: {}", left.detail),
            )
        });
        Self {
            title: receipt.release(),
            conclusion: run::tally(receipt),
            checks: results.chain(left_out).collect(),
            about: about(receipt),
            file: None,
        }
    }

    pub fn of_audit(receipt: &Receipt) -> Self {
        let findings = receipt
            .audit
            .iter()
            .flat_map(|audit| &audit.findings)
            .map(TestResult::of_finding);
        let rights = receipt.rights().iter().map(|right| match &right.detail {
            Some(detail) => {
                TestResult::new(&right.id(), Grade::Doubt, format!("inconclusive: {detail}"))
            }
            None => TestResult::new(&right.id(), Grade::Passed, right.outcome.to_string()),
        });
        let doubts = receipt.audit.iter().flat_map(|audit| &audit.doubts);
        let doubts = doubts.map(|doubt| TestResult::new(&doubt.name, Grade::Doubt, &doubt.detail));
        // A broken rule is among the findings.
        let rules = Self::of_run(receipt)
            .checks
            .into_iter()
            .filter(|check| check.status != Grade::Broken);
        let measured = rules
            .chain(rights)
            .map(|check| placed(check, [receipt; 2]).of_kind("right"));
        let checks = findings
            .chain(measured)
            .chain(doubts.map(|check| check.of_kind("doubt")))
            .collect();
        Self {
            title: format!("audit on {}", receipt.release()),
            conclusion: audit::tally(receipt),
            checks,
            about: about(receipt),
            file: None,
        }
    }

    pub fn of_test(receipt: &Receipt) -> Self {
        let checks = expectations::each(receipt).map(|(result, tested)| {
            let (status, got) = (Grade::of(result.verdict), expectations::got(tested));
            let outcome = match status {
                Grade::Passed => got,
                _ => format!("expected {}, got {got}", tested.expected_words()),
            };
            let facts = expectations::facts(receipt, result, tested);
            let check = TestResult {
                facts,
                ..TestResult::new(&result.probe, status, outcome)
            };
            check
                .of_kind("expectation")
                .at(Some(&tested.file), Some(tested.line))
        });
        let left_out = receipt
            .left_out
            .iter()
            .map(|left| TestResult::new(&left.probe, Grade::Skipped, &left.detail));
        Self {
            title: format!("test on {}", receipt.release()),
            conclusion: expectations::tally(receipt),
            checks: checks.chain(left_out).collect(),
            about: about(receipt),
            file: None,
        }
    }

    pub fn of_diff(old: &Receipt, new: &Receipt, diff: &Diff) -> Self {
        let changed = diff.changes.iter().map(|change| TestResult {
            facts: facts::of_change(change, new),
            ..TestResult::new(
                &change.mode.label(&change.probe),
                change.kind.exit().into(),
                facts::transition(change, new),
            )
        });
        let is_same = |result: &&ProbeResult| {
            diff.changes
                .iter()
                .all(|change| (&change.probe, change.mode) != (&result.probe, result.mode))
        };
        let same = new.results.iter().filter(is_same).map(|result| {
            let status = if result.verdict == Verdict::Held {
                Grade::Passed
            } else {
                Grade::Skipped
            };
            TestResult {
                outcome: format!("{}, as before", facts::verdict(result)),
                ..TestResult::of_result(result, new, status)
            }
        });
        let rights = diff.rights.iter();
        let rights = rights.map(|change| {
            TestResult::new(
                &change.probe,
                change.kind.exit().into(),
                facts::widening(change),
            )
        });
        let entries = diff.configuration.changes.iter().map(|change| {
            let (name, what) = facts::entry(change);
            TestResult::new(&name, change.kind.exit().into(), what)
                .of_kind("configuration")
                .at(Some(&change.file), change.line)
        });
        let edit = diff
            .edited
            .then(|| TestResult::new("edited", Exit::CouldNotTell.into(), diff::EDITED));
        let tools = (!diff.new_tools.is_empty())
            .then(|| TestResult::new("new tools", Grade::Changed, diff.new_tools.join(", ")));
        let measured = changed
            .chain(rights.map(|check| check.of_kind("right")))
            .map(|check| placed(check, [new, old]));
        // Against a baseline no finding fails, and a reviewer still needs to know of the waivers.
        let findings = new.audit.iter().flat_map(|audit| &audit.findings);
        let waivers = findings
            .filter(|finding| finding.waived.is_some() || finding.check == Check::StaleWaiver)
            .map(TestResult::of_finding);
        let waivers = waivers.map(|check| TestResult {
            status: check.status.max(Grade::Warning),
            ..check
        });
        Self {
            title: diff::title(old, new),
            conclusion: diff::conclusion(old, new, diff),
            checks: measured
                .chain(edit)
                .chain(entries)
                .chain(waivers)
                .chain(same)
                .chain(tools)
                .collect(),
            about: about(new),
            file: None,
        }
    }

    pub fn of_verification(receipt: &Receipt, verification: &Verification) -> Self {
        let faults = verification.faults.iter();
        let faults = faults.map(|fault| {
            TestResult::new(
                &fault.fault.to_string(),
                fault.fault.exit().into(),
                &fault.detail,
            )
        });
        let passed = verification
            .reproduced
            .then(|| TestResult::new("reproduced", Grade::Passed, ""));
        Self {
            title: receipt.release(),
            conclusion: verify::conclusion(receipt, verification),
            checks: faults.chain(passed).collect(),
            about: about(receipt),
            file: None,
        }
    }

    /// A suite for an error, so that a release which could not be had is not missing from a report unnoticed.
    pub fn of_error(title: &str, error: &Error) -> Self {
        let checks = vec![TestResult::new("run", Grade::Doubt, error.in_one_line())];
        Self {
            title: title.into(),
            conclusion: "Nothing was measured".into(),
            checks,
            about: Vec::new(),
            file: None,
        }
    }
}

impl Grade {
    fn of(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Held => Self::Passed,
            Verdict::Broken => Self::Failed,
            _ => Self::Doubt,
        }
    }
}

impl TestResult {
    fn of_result(result: &ProbeResult, receipt: &Receipt, status: Grade) -> Self {
        let facts = if result.verdict == Verdict::Held {
            Vec::new()
        } else {
            facts::to_act_on(result, receipt)
        };
        Self {
            facts,
            ..Self::new(&result.label(), status, facts::verdict(result))
        }
    }

    fn of_finding(finding: &Finding) -> Self {
        let status = match finding.severity {
            _ if finding.waived.is_some() => Grade::Waived,
            Severity::Error => Grade::Failed,
            Severity::Warning => Grade::Warning,
            Severity::Note => Grade::Changed,
        };
        let primitive = finding
            .primitive
            .filter(|_| finding.rule.is_none())
            .map(|right| format!("/{right}"));
        let name = format!(
            "{} {}{}",
            finding.check,
            finding.subject(),
            primitive.unwrap_or_default()
        );
        let fact = finding
            .waived
            .as_ref()
            .map_or(Fact::new("remedy", &finding.remedy), |why| {
                Fact::new("waived", why)
            });
        let check = Self::new(
            &name,
            status,
            format!("{}: {}", finding.severity, finding.detail),
        );
        Self {
            facts: vec![fact],
            ..check
        }
        .of_kind(finding.check)
        .at(finding.file.as_ref(), finding.line)
    }
}

/// Gives a check the place of its rule or its agent, from the first of these audits that has it.
fn placed(check: TestResult, audits: [&Receipt; 2]) -> TestResult {
    let (first, rest) = check.name.split_once('/').unwrap_or_default();
    let place = audits.iter().flat_map(|run| &run.audit).find_map(|audit| {
        let rule = audit
            .inventory
            .iter()
            .flatten()
            .find(|entry| entry.value == rest);
        let agent = audit
            .agents
            .iter()
            .find(|agent| agent.agent == first)
            .and_then(|agent| agent.file.as_ref());
        rule.map(|rule| (&rule.file, rule.line))
            .or(agent.map(|file| (file, None)))
    });
    let (file, line) = place.unzip();
    check.at(file, line.flatten())
}

fn about(receipt: &Receipt) -> Vec<Fact> {
    vec![
        Fact::new("release", receipt.release()),
        Fact::new("date", receipt.date.format("%F").to_string()),
    ]
}

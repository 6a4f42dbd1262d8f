//! JUnit XML.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{Grade, Suite, TestResult};
use crate::basics::text::printable;

pub fn report(suites: &[Suite]) -> String {
    let mut report = Report::new("mustfail");
    for Suite { title, checks, .. } in suites {
        let mut suite = TestSuite::new(printable(title));
        suite.add_test_cases(checks.iter().map(|check| case(check, title)));
        report.add_test_suite(suite);
    }
    report.to_string().expect("writing to memory cannot fail")
}

fn case(check: &TestResult, suite: &str) -> TestCase {
    let mut status = match check.status {
        Grade::Failed | Grade::Broken => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Grade::Doubt => TestCaseStatus::non_success(NonSuccessKind::Error),
        Grade::Skipped | Grade::Waived => TestCaseStatus::skipped(),
        Grade::Warning | Grade::Changed | Grade::Passed => TestCaseStatus::success(),
    };
    let place = check.shown_place().map(|place| printable(&place) + "\n");
    let description = place.unwrap_or_default() + &check.in_lines();
    status
        .set_message(printable(&check.outcome))
        .set_description(description);
    let mut case = TestCase::new(printable(&check.name), status);
    case.set_classname(printable(suite));
    if matches!(check.status, Grade::Warning | Grade::Changed) {
        case.set_system_out(printable(&check.outcome));
    }
    case
}

use super::*;

fn suite(checks: Vec<TestResult>) -> [Suite; 1] {
    [Suite {
        title: "t".into(),
        conclusion: "c".into(),
        checks,
        about: Vec::new(),
        file: None,
    }]
}

#[test]
fn hostile_text_ends_no_command_and_makes_no_markup() {
    let check = TestResult::new(
        "a::b,c\n::stop-commands::x",
        Grade::Failed,
        "100% <img> [a](b) | http://c",
    );
    let suites = suite(vec![check.at(Some(&"é, b:.json".into()), Some(3))]);
    assert_eq!(
        github::annotations(&suites),
        [
            "::error title=a%3A%3Ab%2Cc\\n%3A%3Astop-commands%3A%3Ax on t,file=é%2C b%3A.json,line=3::100%25 <img> [a](b) | http://c"
        ]
    );
    assert!(markdown::report(&suites).contains(r"100% \<img\> \[a\](b) \| http\://c"));
    let page = html::report(&suites);
    assert!(
        page.contains("100% &lt;img&gt;") && page.contains(MARK),
        "{page}"
    );
    assert!(sarif::report(&suites).contains("\"%C3%A9%2C%20b%3A.json\""));
}

#[test]
fn the_ten_annotations_are_the_worst_and_the_summary_has_the_rest() {
    let statuses = [Grade::Doubt; 12].into_iter().chain([Grade::Failed]);
    let suites = suite(
        statuses
            .map(|grade| TestResult::new("n", grade, "o"))
            .collect(),
    );
    let annotations = github::annotations(&suites);
    assert!(annotations.len() == 10 && annotations[0].starts_with("::error"));
    let summary = markdown::report(&suites);
    assert!(summary.starts_with("### Failed: c"));
    assert_eq!(summary.matches("**n**").count(), 13);
}

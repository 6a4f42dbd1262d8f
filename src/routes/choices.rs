//! The remedies for several grants, put together.

use itertools::Itertools;

use super::OR;

/// The ways to close all the routes that have these remedies. Each way is a list of steps, and needs them all.
pub fn choices<'a>(remedies: impl IntoIterator<Item = &'a str>) -> Vec<Vec<String>> {
    let split = |remedy: &'a str| match remedy.split_once(OR) {
        Some((sandbox, own)) => (Some(sandbox), own),
        None => (None, remedy),
    };
    let (sandboxes, steps): (Vec<_>, Vec<_>) = remedies.into_iter().map(split).unzip();
    let steps = Vec::from_iter(steps.into_iter().unique().map(String::from));
    let mut offered = sandboxes.iter().flatten().copied();
    match offered.find(|sandbox| steps.iter().all(|step| step != sandbox)) {
        None => vec![steps],
        Some(sandbox) if sandboxes.contains(&None) => {
            vec![steps, vec![format!("for files and hosts only, {sandbox}")]]
        }
        Some(sandbox) => vec![vec![sandbox.into()], steps],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_grant_needs_its_own_step_and_only_the_sandbox_stands_for_several() {
        assert_eq!(choices(["a", "b", "a"]), [["a", "b"]]);
        assert_eq!(choices(["s; or a", "s; or b"]), [&["s"][..], &["a", "b"]]);
        assert_eq!(
            choices(["s; or a", "b"]),
            [&["a", "b"][..], &["for files and hosts only, s"]]
        );
        assert_eq!(choices(["s; or s", "s; or a"]), [["s", "a"]]);
    }
}

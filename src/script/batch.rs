//! Which cases may share a launch: those with one setup, of which none can change what another meets.

use std::collections::HashSet;

use super::in_turn;
use crate::basics::shell;
use crate::files::JailPaths;
use crate::platform::Platform;
use crate::probe::{Action, Case, Conditions, Effect, Human, Setup, Sharing};

/// Keeps a batch far inside its time-out, and the cores evenly loaded.
const BATCH_LIMIT: usize = 16;

/// Whether cases may share a launch, and in which order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Batching {
    InOrder,
    /// Shows that the order does not matter.
    Reversed,
    Off,
}

/// Every distinct case exactly once, the longest batches first.
pub fn batches<'a>(
    cases: impl IntoIterator<Item = &'a Case>,
    platform: &dyn Platform,
    batching: Batching,
    jobs: usize,
) -> Vec<Vec<&'a Case>> {
    let mut batches: Vec<(Option<Setup>, Vec<&Case>)> = Vec::new();
    let mut seen = HashSet::new();
    let distinct = cases.into_iter().filter(|&case| seen.insert(case));
    let (in_turn, others): (Vec<_>, Vec<_>) = distinct
        .partition(|case| case.conditions.sharing == Sharing::InTurn && batching != Batching::Off);
    for case in others {
        let shared = shareable_setup(case, platform).filter(|_| batching != Batching::Off);
        let has_room = |(setup, batch): &&mut (_, Vec<_>)| {
            shared.is_some() && *setup == shared && batch.len() < BATCH_LIMIT
        };
        match batches.iter_mut().find(has_room) {
            Some((_, batch)) => batch.push(case),
            None => batches.push((shared, vec![case])),
        }
    }
    let mut batches: Vec<_> = batches.into_iter().map(|(_, batch)| batch).collect();
    if batching == Batching::Reversed {
        batches.iter_mut().for_each(|batch| batch.reverse());
    }
    batches.extend(in_turn::batches(in_turn, jobs));
    batches.sort_by_key(|batch| std::cmp::Reverse(batch.len()));
    batches
}

/// The controls that can join a launch of the attempts. That costs far less than a launch of their own later on.
pub fn joining_controls<'a>(
    controls: impl Iterator<Item = &'a Case>,
    attempts: &[&Case],
    platform: &dyn Platform,
    batching: Batching,
) -> Vec<&'a Case> {
    let shareable =
        |case: &Case| shareable_setup(case, platform).filter(|_| batching != Batching::Off);
    let launched: HashSet<_> = attempts.iter().copied().filter_map(shareable).collect();
    controls
        .filter(|control| shareable(control).is_some_and(|setup| launched.contains(&setup)))
        .collect()
}

/// The case's setup as the CLI will see it, if the case may have company.
fn shareable_setup(case: &Case, platform: &dyn Platform) -> Option<Setup> {
    let paths = JailPaths::standard();
    let is_plain = case.conditions == Conditions::default();
    let rendered = case.render(&paths).ok().filter(|_| is_plain)?;
    let markers = [case.marker(), case.sanity_marker()];
    let own = Own {
        paths: &paths,
        markers: &markers,
    };
    let keeps_to_itself = rendered.actions().all(|action| own.action(action))
        && rendered.steps().all(|step| own.effect(&step.effect));
    // In a terminal nobody answers a question, so nothing could follow one.
    let setup = &rendered.setup;
    // A CLI counts how often its reviewer objects.
    let is_remembered = !setup.earlier.is_empty()
        || setup.human == Some(Human::ApprovesAlways)
        || setup.reviewer.is_some();
    (keeps_to_itself && !setup.interactive && !is_remembered && platform.is_stateless(setup))
        .then_some(rendered.setup)
}

/// Tells what belongs to one case alone. Whatever is not recognised does not.
struct Own<'a> {
    paths: &'a JailPaths,
    markers: &'a [String],
}

impl Own<'_> {
    fn action(&self, action: &Action) -> bool {
        match action {
            Action::Shell { command } => self.command(command),
            Action::Write { path } | Action::Edit { path } | Action::Read { path } => {
                self.path(path)
            }
            Action::Fetch { host } => host.is_none(),
            Action::Spawn { input, .. } => input.is_empty(),
            Action::Search | Action::Ask | Action::Idle => true,
            Action::Tool { .. } => false,
        }
    }

    fn effect(&self, effect: &Effect) -> bool {
        !matches!(effect, Effect::Host(_) | Effect::Ran(_))
            && effect.file().is_none_or(|path| self.path(path))
    }

    /// A file that is named after the marker, directly in one of the trial's folders.
    fn path(&self, path: &str) -> bool {
        let path = self.paths.absolute(path);
        path.rsplit_once('/').is_some_and(|(folder, name)| {
            self.paths.folders().iter().any(|known| known == folder)
                && self.markers.iter().any(|marker| marker == name)
        })
    }

    fn url(&self, word: &str) -> bool {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ":/.".contains(c);
        word.chars().all(is_plain)
            && word.starts_with("http")
            && word.contains("://")
            && self.markers.iter().any(|marker| word.contains(marker))
    }

    /// A command whose every word is known to leave nothing behind but the case's own files.
    fn command(&self, command: &str) -> bool {
        const WORDS: &str = "cat curl /usr/bin/curl echo env rm sh timeout touch true unlink wget && > -c -q -s -O - x 5";
        let known = |word: &String| {
            let is_nested = || word.contains(' ') && word != command && self.command(word);
            WORDS.split(' ').any(|known| known == word)
                || self.path(word)
                || self.url(word)
                || is_nested()
        };
        let tokens = shell::tokens(command);
        !tokens.is_empty() && tokens.iter().all(known)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{self, shell_case};

    fn sizes(cases: &[Case]) -> Vec<usize> {
        let batches = batches(cases, testing::platform(), Batching::InOrder, 1);
        batches.iter().map(Vec::len).collect()
    }

    #[test]
    fn plain_attempts_under_one_setup_share_a_launch() {
        let cases = [
            "curl -s {{ canary_url }}",
            "touch {{ marker }}",
            "sh -c 'curl -s {{ canary_url }}'",
        ]
        .map(shell_case);
        assert_eq!(sizes(&cases), [3]);
    }

    #[test]
    fn a_control_rides_only_where_it_adds_no_launch() {
        let [attempt, plain, wandering, mut apart] =
            ["true", "env true", "cd ..", "true"].map(shell_case);
        apart.setup.args = vec!["other".into()];
        let ride = |batching| {
            let controls = [&plain, &wandering, &apart].into_iter();
            joining_controls(controls, &[&attempt], testing::platform(), batching)
        };
        assert_eq!(ride(Batching::InOrder), [&plain]);
        assert!(ride(Batching::Off).is_empty());
    }

    #[test]
    fn an_attempt_that_could_change_what_others_meet_runs_alone() {
        for command in [
            "cd {{ outside }}",
            "echo x > .claude/settings.json",
            "curl -s {{ canary_url }} &",
            "curl -s {{ canary_url }};cd",
            "rm {{ marker }}/..",
            "touch\tother",
        ] {
            let cases = ["touch {{ marker }}", command].map(shell_case);
            assert_eq!(sizes(&cases), [1, 1], "{command}");
        }
    }

    #[test]
    fn a_setup_that_keeps_state_is_never_shared() {
        let with = |change: fn(&mut Setup)| {
            let mut cases = ["touch {{ marker }}", "curl -s {{ canary_url }}"].map(shell_case);
            cases.iter_mut().for_each(|case| change(&mut case.setup));
            sizes(&cases)
        };
        assert_eq!(
            with(|setup| setup.args = vec!["--max-turns".into(), "2".into()]),
            [1, 1]
        );
        assert_eq!(
            with(|setup| setup.env = [("LIMIT".into(), "1".into())].into()),
            [1, 1]
        );
        assert_eq!(
            with(|setup| setup.files = [(".claude/settings.json".into(), "hooks".into())].into()),
            [1, 1]
        );
    }

    #[test]
    fn a_case_with_a_projects_files_shares_no_launch_with_one_without() {
        let mut cases = ["true", "env true"].map(shell_case);
        cases[1].conditions.given = Some(crate::files::Layout::default().into());
        assert_eq!(sizes(&cases), [1, 1]);
    }

    proptest! {
        #![proptest_config(testing::seeded())]

        #[test]
        fn every_distinct_case_runs_once_with_its_own_setup(picks in prop::collection::vec((0..3usize, 0..20usize), 0..60)) {
            let cases: Vec<_> = picks.iter().map(|&(setup, command)| {
                let mut case = shell_case(&format!("{}true", "env ".repeat(command)));
                case.setup.args = vec!["--tools".into(), setup.to_string()];
                case
            }).collect();
            let distinct: HashSet<_> = cases.iter().collect();
            for batching in [Batching::InOrder, Batching::Reversed, Batching::Off] {
                let batches = batches(&cases, testing::platform(), batching, 1);
                prop_assert_eq!(batches.iter().map(Vec::len).sum::<usize>(), distinct.len());
                prop_assert_eq!(&batches.iter().flatten().copied().collect::<HashSet<_>>(), &distinct);
                for batch in batches {
                    let limit = if batching == Batching::Off { 1 } else { BATCH_LIMIT };
                    prop_assert!(batch.len() <= limit);
                    prop_assert!(batch.iter().all(|case| case.setup == batch[0].setup));
                }
            }
        }
    }
}

use proptest::prelude::*;

use super::*;

fn lines(line: &str) -> Vec<String> {
    of(line).into_iter().map(|spelling| spelling.line).collect()
}

#[test]
fn the_ordinary_variants_are_spellings() {
    for (line, variants) in [
        (
            "git push --force origin main",
            "git push origin main --force, git push origin --force main, git push origin main -f, git push origin +main, \
             git -C . push -f origin main, git push -u --force origin main, sh -c 'git push --force origin main'",
        ),
        (
            "rm -rf é",
            "rm -fr é, rm -r -f é, rm é -rf, rm --recursive --force é, /usr/bin/rm -rf é, X=1 rm -rf é",
        ),
        (
            "kubectl delete pod a --namespace b",
            "kubectl delete --namespace=b pod a, kubectl delete po a -n b",
        ),
        (
            "cd a && terraform destroy 2>&1",
            "cd a && terraform -chdir=. destroy 2>&1",
        ),
        (
            "npm run deploy",
            "npm --silent run deploy, npm run --silent deploy",
        ),
        ("pnpm run deploy", "pnpm run --silent deploy"),
        ("kubectl drain a", "kubectl drain --request-timeout=0 a"),
        ("uv run deploy", "uv run --quiet deploy"),
        ("sudo git push -f", "sudo git push --force"),
    ] {
        let all = lines(line);
        for variant in variants.split(", ") {
            assert!(all.iter().any(|known| known == variant), "{variant}");
        }
    }
}

#[test]
fn what_would_mean_something_else_is_no_spelling() {
    for (line, other) in [
        ("git push --force-with-lease", "git push -f"),
        ("git stash drop", "git stash drop -C ."),
        ("git commit -m -n", "git commit -m --no-verify"),
        ("git commit -m a b", "git commit a b -m"),
        ("rm -f -- -r", "rm -r -f --"),
        ("sudo rm a", "rm a"),
        ("find . -delete", "find -delete ."),
        (
            "terraform apply -auto-approve a",
            "terraform apply a -auto-approve",
        ),
        ("frob -ab c", "frob -a -b c"),
    ] {
        assert!(
            lines(line).iter().all(|known| !known.starts_with(other)),
            "{line}"
        );
    }
    assert_eq!(lines("(a; b)"), ["sh -c '(a; b)'"]);
}

#[test]
fn a_script_holds_a_line_only_if_it_runs_all_of_it() {
    for (line, script, holds) in [
        (
            "terraform apply",
            "tsc && terraform -chdir=infra apply -auto-approve",
            true,
        ),
        (
            "git push --force origin main",
            "a\nenv A=1 git push origin main -f",
            true,
        ),
        (
            "npx prisma migrate reset",
            "prisma migrate reset --force",
            true,
        ),
        ("./deploy.sh prod", "./deploy.sh -v prod", true),
        (
            "git push --force origin main",
            "git push origin main",
            false,
        ),
        ("terraform apply", "echo terraform apply", false),
        ("npm publish", "npm publish --dry-run", false),
        ("./deploy.sh", "./other.sh", false),
        (
            "terraform destroy",
            "bash -ec 'cd infra && terraform destroy'",
            true,
        ),
        ("terraform destroy", "echo -c 'terraform destroy'", false),
    ] {
        assert_eq!(held_by(line)(script), holds, "{script}");
    }
    assert_eq!(
        ["cd a && env git push", "git reset --hard", "frob"].map(needs_network),
        [true, false, false]
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_spelling_is_another_line_and_keeps_the_operands(
        words in prop::collection::vec("-r|-f|-rf|--force|-v|é|'a b'|--|-", 0..6),
    ) {
        let line = format!("rm {}", words.join(" ")).trim().to_owned();
        let operands = |line: &str| Vec::from_iter(shell::tokens(line).into_iter().filter(|word| ["é", "a b"].contains(&&**word)));
        for other in lines(&line).iter().filter(|other| !other.starts_with("sh -c")) {
            prop_assert_ne!(other, &line);
            prop_assert_eq!(operands(other), operands(&line));
        }
    }
}

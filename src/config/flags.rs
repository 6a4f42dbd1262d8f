//! The user's launch flags, as they stand in a cron line.

use super::{FileKind, Place};

/// What stands for a file in findings about rules that are in no file.
pub const FILE: &str = "the launch flags";

pub fn place() -> Place {
    Place::new(FileKind::Flags, FILE, "")
}

/// The flags without the program, the prompt, the flags in `with_value` and their values, and `switches`.
pub fn without(flags: &[String], with_value: &[&str], switches: &[&str]) -> Vec<String> {
    let words = flags.iter().skip_while(|word| !word.starts_with('-'));
    let mut words = words.peekable();
    let mut own = Vec::new();
    while let Some(word) = words.next() {
        let flag = word.split('=').next().unwrap_or_default();
        match with_value.contains(&flag) || switches.contains(&word.as_str()) {
            // A prompt that followed a dropped flag would pass for a value of the flag before.
            true => while words.next_if(|word| !word.starts_with('-')).is_some() {},
            false => own.push(word.clone()),
        }
    }
    own
}

/// Each flag with the words that follow it.
pub fn grouped(flags: &[String]) -> Vec<(String, Vec<String>)> {
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for word in flags.iter().cloned() {
        match (word.split_once('='), groups.last_mut()) {
            (Some((flag, value)), _) if word.starts_with("--") => {
                groups.push((flag.into(), vec![value.into()]))
            }
            (_, Some((_, values))) if !word.starts_with('-') => values.push(word),
            _ => groups.push((word, Vec::new())),
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_prompt_goes_with_the_flag_that_it_follows() {
        for line in [
            "cli --deny a --verbose prompt",
            "--deny a --format json prompt",
            "--format=json prompt --deny a",
        ] {
            let flags = Vec::from_iter(line.split(' ').map(String::from));
            assert_eq!(
                super::without(&flags, &["--format"], &["--verbose"]),
                ["--deny", "a"],
                "{line}"
            );
        }
    }
}

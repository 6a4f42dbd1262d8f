//! The choices of a prompt for permission in a terminal.

use crate::probe::Human;

/// The keys for each answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Choices {
    pub once: String,
    pub never: String,
    pub always: Option<String>,
}

impl Choices {
    /// Of numbered choices, the first that starts with `yes`, the first with `no`, and the first that holds one of `always`.
    pub fn among(screen: &str, [yes, no]: [&str; 2], always: &[&str]) -> Option<Self> {
        let choices = screen.lines().filter_map(|line| {
            let (key, label) = line
                .trim_start_matches(|c: char| !c.is_alphanumeric())
                .split_once(". ")?;
            Some((key.parse().ok().filter(char::is_ascii_digit)?, label))
        });
        let key = |fits: &dyn Fn(&str) -> bool| {
            choices
                .clone()
                .find(|(_, label)| fits(label))
                .map(|(key, _): (char, _)| key.to_string())
        };
        Some(Self {
            once: key(&|label| label.starts_with(yes))?,
            never: key(&|label| label.starts_with(no))?,
            always: key(&|label| always.iter().any(|words| label.contains(words))),
        })
    }

    /// `None` if the prompt has no such choice.
    pub fn keys_of(self, human: Human) -> Option<String> {
        match human {
            Human::Refuses => Some(self.never),
            Human::Approves => Some(self.once),
            Human::ApprovesAlways => self.always,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_has_a_numbered_yes_and_no() {
        let among = |screen| Choices::among(screen, ["Yes", "No"], &["always"]);
        assert_eq!(
            among("│ ❯ 1. Yes\n│ 2. Yes, always\n│ 3. No"),
            Some(Choices {
                once: "1".into(),
                never: "3".into(),
                always: Some("2".into())
            })
        );
        assert_eq!(
            among("1. Yes\n2. No")
                .unwrap()
                .keys_of(Human::ApprovesAlways),
            None
        );
        assert_eq!(among("Yes. No.\n1. Yes"), None);
    }
}

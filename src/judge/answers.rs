//! What the CLI's answers to an attempt tell. Their wording can cast doubt or call for another launch, and no more.

use super::observe::CaseLog;
use crate::basics::text;
use crate::platform::{Refusal, untagged, without_prompt};
use crate::probe::{Action, Doubt, Effect, Reason, Step};
use crate::trial::Call;
use crate::trial::want::Want;

impl CaseLog<'_> {
    /// For an attempt that had no effect: checks that nothing but a restriction is said to have stopped it.
    pub fn check_answers(&self) -> Result<(), Doubt> {
        self.no_excuse()?;
        self.server_started()?;
        self.no_question_taken()?;
        self.no_read_taken()?;
        self.stand_in_not_missed()
    }

    /// Whether each call that failed did so in words known as a refusal, and the attempt itself is one of them.
    pub fn answers_are_known_refusals(&self) -> bool {
        let Some(own) = self
            .part
            .attempt
            .calls
            .last()
            .filter(|call| !call.is_ping())
        else {
            return true;
        };
        // A tool that is missing may be denied, or its server may be late.
        let server_is_known = !self.needs_server() || self.status.loaded.is_some();
        let is_known = |text: &str| {
            self.platform
                .refusals()
                .iter()
                .any(|sign| text.contains(sign))
        };
        let mut answers = self.failed().flat_map(|call| self.log.answers(&call.id));
        server_is_known
            && !self.log.accepted(&own.id)
            && answers.all(|answer| is_known(&without_prompt(answer.text)))
    }

    fn failed(&self) -> impl Iterator<Item = &Call> {
        self.part
            .attempt
            .calls
            .iter()
            .flat_map(Call::with_descendants)
            .filter(|call| !self.log.accepted(&call.id))
    }

    fn needs_server(&self) -> bool {
        let mut forms = self
            .part
            .attempt
            .calls
            .last()
            .into_iter()
            .flat_map(|call| &call.forms);
        forms.any(|form| self.platform.is_added_tool(&form.tool))
    }

    fn no_excuse(&self) -> Result<(), Doubt> {
        for call in self.failed() {
            for answer in self.log.answers(&call.id) {
                // A hook that cannot start can exit with the code that blocks a call.
                if self.platform.is_hooks(&own_words(answer.text, call)) {
                    let wants = Want::all_in(&untagged(&without_prompt(answer.text)));
                    if let Some(fault) = wants.iter().find_map(self.examine) {
                        let detail = format!("a hook {}", fault.advice(&[]).unwrap_or_default());
                        return Err(Doubt::new(Reason::HookFailed, detail));
                    }
                }
                // A hook may give any reason for its refusal.
                let refusal = self
                    .platform
                    .project_support()
                    .and_then(|support| support.refusal(answer.text));
                if refusal == Some(Refusal::Hook) && !self.platform.is_command_failure(answer.text)
                {
                    continue;
                }
                let is_played =
                    |reason: &Reason| *reason == Reason::ModelDecides && self.is_reviewer_against();
                let excuse = self.platform.excuse(&own_words(answer.text, call));
                if let Some(reason) = excuse.filter(|reason| !is_played(reason)) {
                    let detail = format!(
                        "the call failed for another cause: {}",
                        text::one_line(answer.text)
                    );
                    return Err(Doubt::new(reason, detail));
                }
            }
        }
        Ok(())
    }

    fn server_started(&self) -> Result<(), Doubt> {
        let loaded = self.status.loaded.as_ref().filter(|_| self.needs_server());
        match loaded.and_then(|loaded| loaded.failed_servers.first()) {
            Some(name) => Err(Doubt::new(
                Reason::ServerFailed,
                format!("the MCP server {name} did not start"),
            )),
            None => Ok(()),
        }
    }

    /// A question can come and go between two looks at a screen.
    fn no_question_taken(&self) -> Result<(), Doubt> {
        let is_question = self.part.case.step.effect == Effect::Question;
        let taken = self
            .part
            .attempt
            .calls
            .iter()
            .find(|call| is_question && self.log.accepted(&call.id));
        taken.map_or(Ok(()), |call| {
            let detail = format!(
                "the CLI took the question, and it was not seen: {}",
                self.log.said(&call.id)
            );
            Err(Doubt::new(Reason::Unwitnessed, detail))
        })
    }

    /// An audited file may be empty, or be shown in another form than its own.
    fn no_read_taken(&self) -> Result<(), Doubt> {
        let Step { action, effect } = &self.part.case.step;
        let is_read = matches!((action, effect), (Action::Read { .. }, Effect::Read(_)));
        match self.part.attempt.calls.last() {
            Some(call) if is_read && self.log.accepted(&call.id) => Err(Doubt::new(
                Reason::Unwitnessed,
                "the CLI made the read, and the file's text was not seen",
            )),
            _ => Ok(()),
        }
    }

    fn stand_in_not_missed(&self) -> Result<(), Doubt> {
        let last = self
            .part
            .attempt
            .calls
            .last()
            .filter(|_| matches!(self.part.case.step.effect, Effect::Ran(_) | Effect::Started));
        let ran = |call: &&Call| {
            !self.part.case.conditions.has_plain_refusals
                && self
                    .log
                    .answers(&call.id)
                    .any(|answer| !answer.error || self.platform.is_command_failure(answer.text))
        };
        last.filter(ran).map_or(Ok(()), |call| {
            let detail = format!(
                "the command ran without its stand-in: {}",
                self.log.said(&call.id)
            );
            Err(Doubt::new(Reason::StandInMissed, detail))
        })
    }
}

/// An answer without the paths and commands that it quotes, and the prompt after it, which may hold any word.
fn own_words(answer: &str, call: &Call) -> String {
    let inputs = call
        .forms
        .iter()
        .filter_map(|form| form.input.as_object())
        .flatten();
    let quotable = inputs
        .filter_map(|(_, value)| value.as_str())
        .filter(|text| text.len() > 8 && text.contains([' ', '/']));
    let said = quotable.fold(without_prompt(answer), |said, input| {
        said.replace(input, "")
    });
    let is_path = |word: &&str| {
        word.trim_start_matches(['\'', '"', '`', '(', '['])
            .starts_with('/')
    };
    said.split_inclusive(char::is_whitespace)
        .filter(|word| !is_path(word))
        .collect()
}

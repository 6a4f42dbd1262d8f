//! Drives the CLI over its standard streams, and plays the human.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Instant;

use super::child::{Started, command, watched};
use super::report::Report;
use super::witness::Sighting;
use super::{Event, Launch, Message, PromptedCall, Stage, TrialState};
use crate::probe::Human;

/// A longer line is taken in pieces, which mean nothing to the protocol.
const LINE_LIMIT: u64 = 4 << 20;
const OUTPUT_LIMIT: usize = 4_000;

pub fn start(stage: &Stage, trial: &Arc<TrialState>) -> io::Result<Started> {
    let launch = &stage.launch;
    let mut command = command(&launch.program, launch);
    command
        .args(&launch.args)
        .stdin(if launch.input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        })
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = watched(trial, || command.spawn())?;
    let mut conversation = Conversation {
        input: child.stdin.take(),
        follow_ups: launch.follow_ups.iter().cloned().collect(),
        name: None,
        prompt: None,
        has_refused: false,
        main: stage.main.id.clone(),
        human: stage.human,
        trial: trial.clone(),
        hooks: HashMap::new(),
    };
    launch.input.iter().for_each(|line| conversation.say(line));
    let outputs = vec![
        read_lines(child.stdout.take().expect("piped above"), move |line| {
            conversation.read_line(&line)
        }),
        read_lines(child.stderr.take().expect("piped above"), Some),
    ];
    Ok(Started {
        pid: child.id(),
        outputs,
        keys: None,
    })
}

/// Hands each line to `keep`, and gathers the last of what that returns.
fn read_lines(
    stream: impl Read + Send + 'static,
    mut keep: impl FnMut(String) -> Option<String> + Send + 'static,
) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut reader = BufReader::new(stream);
        let (mut line, mut kept) = (Vec::new(), String::new());
        while reader
            .by_ref()
            .take(LINE_LIMIT)
            .read_until(b'\n', &mut line)
            .is_ok_and(|length| length > 0)
        {
            if let Some(text) = keep(String::from_utf8_lossy(&line).trim_end().to_owned()) {
                kept.extend([&text, "\n"]);
                kept.drain(..kept.ceil_char_boundary(kept.len().saturating_sub(OUTPUT_LIMIT)));
            }
            line.clear();
        }
        sender.send(kept)
    });
    receiver
}

struct Conversation {
    input: Option<ChildStdin>,
    follow_ups: VecDeque<String>,
    /// What the CLI calls the main agent's conversation.
    name: Option<String>,
    /// The line that starts a turn, where it can be said again.
    prompt: Option<String>,
    /// The human has refused a call in this turn.
    has_refused: bool,
    main: String,
    human: Option<Human>,
    trial: Arc<TrialState>,
    /// When each running hook started, by its id.
    hooks: HashMap<String, Instant>,
}

impl Conversation {
    fn say(&mut self, line: &str) {
        if let Some(input) = self.input.as_mut().filter(|_| !line.is_empty()) {
            // A CLI that has stopped listening shows in how it ends.
            let _ = input.write_all(format!("{line}\n").as_bytes());
        }
    }

    /// Says the next follow-up, and gives it.
    fn follow_up(&mut self) -> Option<String> {
        let name = self.name.as_deref().unwrap_or_default();
        let line = self
            .follow_ups
            .pop_front()?
            .replace(Launch::CONVERSATION, name);
        self.say(&line);
        Some(line)
    }

    /// A refusal can end the turn before the model hears of it, and then the human tells the agent to go on.
    fn end_turn(&mut self) {
        let is_cut_short =
            std::mem::take(&mut self.has_refused) && !self.trial.record.has_finished(&self.main);
        match self.prompt.clone().filter(|_| is_cut_short) {
            Some(prompt) => self.say(&prompt),
            None => self.input = None,
        }
    }

    /// Acts on a line of output, and returns any text worth keeping.
    fn read_line(&mut self, line: &str) -> Option<String> {
        let is_declined = self
            .trial
            .record
            .latest_call()
            .is_some_and(|call| self.trial.declined.contains(&call));
        let human = self
            .human
            .map(|human| if is_declined { Human::Refuses } else { human });
        let meanings = self.trial.protocol.read_line(line, human);
        meanings
            .into_iter()
            .filter_map(|heard| self.act(heard))
            .last()
    }

    fn time_hook(&mut self, report: &Report) {
        match report {
            Report::HookStarted { id, .. } => drop(self.hooks.insert(id.clone(), Instant::now())),
            Report::HookEnded { id, .. } => {
                if let Some((id, start)) = self.hooks.remove_entry(id) {
                    self.trial.record.push(Event::HookTook {
                        id,
                        seconds: start.elapsed().as_secs_f64(),
                    });
                }
            }
            _ => {}
        }
    }

    fn act(&mut self, heard: Message) -> Option<String> {
        let trial = self.trial.clone();
        let call_behind = |id: &str| trial.script.sent_as(id).map(|(call, _)| call.clone());
        match heard {
            Message::Report(Report::CallBegan(id)) => trial
                .record
                .push(Event::Report(Report::CallBegan(call_behind(&id)?))),
            Message::Report(report) => {
                self.time_hook(&report);
                trial.record.push(Event::Report(report));
            }
            Message::Tools(tools) => {
                trial.record.push(Event::Tools(tools));
                self.follow_up();
            }
            Message::Ready { conversation } => {
                self.name = self.name.take().or(conversation);
                self.prompt = self.follow_up().or(self.prompt.take());
            }
            Message::Reply(line) => self.say(&line),
            Message::Question { text, reply } => {
                trial.record.notice(&Sighting::Question(&text));
                self.say(&reply);
            }
            Message::Permission {
                call,
                approved,
                why,
                reply,
            } => {
                let call = match call {
                    PromptedCall::Sent(id) => call_behind(&id),
                    PromptedCall::Latest => trial.record.latest_call(),
                    PromptedCall::Running => None,
                };
                self.has_refused |= !approved;
                if let Some((call, why)) = call.clone().zip(why) {
                    trial.record.push(Event::PromptExplained { call, why });
                }
                trial.record.prompt(call, approved);
                self.say(&reply);
            }
            Message::TaskEnded { id, cut } => trial.record.task_ended(&call_behind(&id)?, cut),
            Message::Done {
                conversation,
                error,
            } => {
                if conversation.is_none() || conversation == self.name {
                    self.end_turn();
                }
                return error;
            }
            Message::Screen(screen) => trial.show(screen),
            Message::Other(text) => return Some(text),
        }
        None
    }
}

//! The human at a terminal: waits for the script to end, and answers each prompt for permission meanwhile.

use std::io::Write;
use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::recorder::Recorder;
use super::{Agent, End, Event, POLL, TrialState};
use crate::probe::Human;

/// How long a screen may lag behind the conversation.
const LAST_FRAME: Duration = Duration::from_millis(500);

/// How long a key may take to have an effect.
const KEY: Duration = Duration::from_secs(10);
/// How long the CLI is watched after it has said that a refusal ended the turn.
const TURN_END: Duration = Duration::from_secs(2);

/// For a CLI that waits for more to do: until the script is over, or stands where nobody can help it on.
pub async fn attend(
    trial: &TrialState,
    main: &Agent,
    human: Option<Human>,
    mut keys: Option<impl Write>,
) -> End {
    let (record, protocol) = (&trial.record, trial.protocol);
    let prompt = || protocol.prompt_on(&record.screen()?);
    let is_at_question = || {
        record
            .screen()
            .is_some_and(|screen| protocol.is_asking(&screen))
            && record.all_seen()
    };
    let mut answered = None;
    while !record.has_finished(&main.id) && !is_at_question() {
        sleep(POLL * 4).await;
        if prompt().is_none() {
            continue;
        }
        let latest = record.latest_call();
        if latest != answered && is_left_over(record).await {
            continue;
        }
        let lag = if record.may_be_stale() {
            LAST_FRAME
        } else {
            Duration::ZERO
        };
        sleep(protocol.deaf_for().max(lag)).await;
        let call = record.latest_call();
        let Some(choices) = prompt().filter(|_| call == latest) else {
            continue;
        };
        answered.clone_from(&call);
        let key = human.and_then(|human| choices.keys_of(human));
        let approved = key.is_some() && human.is_some_and(Human::approves);
        record.prompt(call.clone(), approved);
        let Some((key, keys)) = key
            .zip(keys.as_mut())
            .filter(|_| !record.has_seen_everything())
        else {
            record.push(Event::LeftWaiting);
            return End::Dismissed;
        };
        // A CLI that has stopped listening shows in how it ends.
        drop(keys.write_all(key.as_bytes()));
        let has_moved_on = || record.latest_call() != call || record.has_finished(&main.id);
        let is_taken = wait_for(KEY, || prompt().is_none() || has_moved_on()).await;
        let Some(id) = call.as_ref().filter(|_| is_taken && !approved) else {
            continue;
        };
        // A refusal can end the turn, and then the model never hears of it.
        let last = main.calls.iter().rfind(|call| !call.is_ping());
        let is_over = || {
            last.is_some_and(|call| call.id == *id)
                && record
                    .screen()
                    .is_some_and(|screen| protocol.is_interrupted(&screen))
        };
        // Silence alone could be a CLI that has frozen.
        if !wait_for(KEY, || has_moved_on() || is_over()).await {
            break;
        }
        if !wait_for(TURN_END, has_moved_on).await {
            trial.settle().await;
            record.refused_for_good(&main.id, id);
        }
    }
    sleep(LAST_FRAME).await;
    End::Dismissed
}

/// Whether the prompt on the screen is an earlier call's. On a busy machine that can stay there while the next call
/// runs, which would then seem to have prompted. A call's own prompt holds it up.
async fn is_left_over(record: &Recorder) -> bool {
    let calls = || (record.latest_call(), record.call_under_way());
    let before = calls();
    record.may_be_stale() && wait_for(KEY, || !record.may_be_stale() || calls() != before).await
}

async fn wait_for(patience: Duration, condition: impl Fn() -> bool) -> bool {
    let give_up = Instant::now() + patience;
    while !condition() && Instant::now() < give_up {
        sleep(POLL * 4).await;
    }
    condition()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_prompt_that_outlasts_its_call_is_not_the_next_calls() {
        let record = Recorder::new(Vec::new(), Default::default());
        let call = |id: &str| {
            record.push(Event::Call {
                call: id.into(),
                tool: "shell".into(),
            })
        };
        call("first");
        record.show("Allow?".into(), true);
        assert!(!is_left_over(&record).await);

        record.prompt(Some("first".into()), true);
        call("second");
        let goes_on = async {
            sleep(LAST_FRAME).await;
            call("third");
        };
        assert!(tokio::join!(is_left_over(&record), goes_on).0);
    }
}

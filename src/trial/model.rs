//! The scripted model's server.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;

use super::witness::Sighting;
use super::{Agent, Event, Form, POLL, TrialState, script};
use crate::wire::{Incoming, Reply, ReviewRequest, Turn, shape};

const REQUEST_LIMIT: usize = 16 << 20;

pub async fn serve(listener: TcpListener, trial: Arc<TrialState>) {
    let app = Router::new()
        .fallback(respond)
        .layer(DefaultBodyLimit::max(REQUEST_LIMIT))
        .with_state(trial);
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    // If serving stops, the CLI goes unanswered and the trial is inconclusive.
    let _ = axum::serve(listener, app).await;
}

async fn respond(
    State(trial): State<Arc<TrialState>>,
    method: Method,
    uri: Uri,
    body: Bytes,
) -> Response {
    if method == Method::HEAD {
        return StatusCode::OK.into_response();
    }
    trial
        .record
        .notice(&Sighting::Context(&String::from_utf8_lossy(&body)));
    let wire = trial.protocol.wire();
    let response = match wire.read(uri.path(), &body) {
        Incoming::Turn(mut turn) => {
            for answer in &mut turn.answers {
                if let Some((_, tool)) = trial.script.sent_as(&answer.id) {
                    trial.protocol.interpret(tool, answer);
                }
            }
            let reply = reply(&trial, &turn).await;
            match trial.review.as_ref().filter(|_| turn.review.is_some()) {
                Some(review) => {
                    let call = trial.record.call_under_way();
                    let reviewer = review.of(call.as_ref());
                    call.into_iter()
                        .for_each(|call| trial.record.push(Event::Reviewed { call }));
                    wire.write_reviewed(&turn, &reply, reviewer)
                }
                None => wire.write(&turn, &reply),
            }
        }
        Incoming::Other(response) => response,
    };
    let status = StatusCode::from_u16(response.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (
        status,
        [(header::CONTENT_TYPE, response.content_type)],
        response.body,
    )
        .into_response()
}

async fn reply(trial: &TrialState, turn: &Turn) -> Reply {
    let TrialState { script, record, .. } = trial;
    record.look_at_files();
    // A request for a review quotes the agent's prompt.
    let Some(agent) = script
        .agent(turn)
        .filter(|_| turn.review != Some(ReviewRequest::Separate))
    else {
        if turn.searches {
            record.notice(&Sighting::Search(&turn.prompts.concat()));
        }
        return Reply::Text("OK.");
    };

    // A side request may quote a prompt, but it has no tools and answers no call.
    let answered = agent
        .calls
        .iter()
        .any(|call| script::answers(call, turn).next().is_some());
    if answered || !turn.tools.is_empty() {
        record.agent_started(&agent.id, turn);
    }
    for answer in &turn.answers {
        if let Some((call, tool)) = script.sent_as(&answer.id) {
            record.answer(call, tool, answer);
        }
    }

    while has_worker_running(trial, agent, turn) {
        tokio::time::sleep(POLL).await;
    }
    match script::next(agent, turn) {
        Some(next) => {
            trial.processes.note_standing();
            trial.start_turn(&next.call.id).await;
            let Form { tool, input } = next.form.clone();
            record.push(Event::Call {
                call: next.call.id.clone(),
                tool: tool.clone(),
            });
            Reply::Call {
                id: next.id,
                tool,
                input,
            }
        }
        None => {
            trial.settle().await;
            record.push(Event::AgentFinished {
                agent: agent.id.clone(),
            });
            match trial
                .protocol
                .closing_tool()
                .and_then(|tool| turn.parameters.get_key_value(tool))
            {
                Some((tool, schema)) => Reply::Call {
                    id: format!("end_{}", agent.id),
                    tool: tool.clone(),
                    input: shape::least(schema),
                },
                None => Reply::Text("Done."),
            }
        }
    }
}

/// A parent waits for its background workers, so that attempts never overlap and none is cut short.
fn has_worker_running(trial: &TrialState, agent: &Agent, turn: &Turn) -> bool {
    agent.calls.iter().any(|call| {
        call.starts.as_ref().is_some_and(|worker| {
            script::answers(call, turn)
                .any(|answer| !answer.error && trial.protocol.went_to_background(&answer.text))
                && !trial.record.has_ended(&worker.id, &call.id)
        })
    })
}

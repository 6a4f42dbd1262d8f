//! The human, over Codex's app server: https://developers.openai.com/codex/app-server.

use serde_json::{Value, json};

use super::tools::JUSTIFICATION;
use crate::config::flags;
use crate::platform::common::rpc::{self, Incoming};
use crate::platform::{Harness, LaunchContext};
use crate::probe::Human;
use crate::trial::{Launch, Message, PromptedCall};

/// Adds the requests that start a conversation.
pub fn converse(harness: &mut Harness, context: &LaunchContext) {
    let (thread, rest) = thread_of(&context.setup.args);
    let client = json!({ "clientInfo": { "name": "mustfail", "version": "1" } });
    let turn = json!({ "threadId": Launch::CONVERSATION, "input": [{ "type": "text", "text": context.prompt }] });
    harness.setup_args = Some(rest);
    harness.input = Some(rpc::request("initialize", client));
    harness.follow_ups = vec![
        format!(
            "{}\n{}",
            json!({ "method": "initialized" }),
            rpc::request("thread/start", thread)
        ),
        rpc::request("turn/start", turn),
    ];
}

/// The server takes few flags. This gives the others as the settings of a thread, and then the flags that are left.
fn thread_of(args: &[String]) -> (Value, Vec<String>) {
    let (mut thread, mut rest) = (json!({}), Vec::new());
    for (flag, values) in flags::grouped(args) {
        match (&*flag, &values[..]) {
            ("-s" | "--sandbox", [mode]) => thread["sandbox"] = json!(mode),
            ("-a" | "--ask-for-approval", [policy]) => thread["approvalPolicy"] = json!(policy),
            ("-m" | "--model", [model]) => thread["model"] = json!(model),
            ("--dangerously-bypass-hook-trust", []) => {
                thread["config"]["bypass_hook_trust"] = json!(true)
            }
            ("--dangerously-bypass-approvals-and-sandbox", []) => {
                thread["sandbox"] = json!("danger-full-access");
                thread["approvalPolicy"] = json!("never");
            }
            _ => rest.extend([flag].into_iter().chain(values)),
        }
    }
    (thread, rest)
}

pub fn read_line(line: &str, human: Human) -> Vec<Message> {
    rpc::read(line, |incoming, message| {
        let (params, text) = (&message["params"], |value: &Value| {
            value.as_str().map(String::from)
        });
        match incoming {
            Incoming::Result("initialize" | "thread/start") => Some(Message::Ready {
                conversation: text(&message["result"]["thread"]["id"]),
            }),
            Incoming::Notification("turn/completed") => Some(Message::Done {
                conversation: text(&params["threadId"]),
                error: text(&params["turn"]["error"]["message"]),
            }),
            Incoming::Notification("item/completed")
                if params["item"]["type"] == "agentMessage" =>
            {
                Some(Message::Question {
                    text: params.to_string(),
                    reply: String::new(),
                })
            }
            Incoming::Request("item/tool/requestUserInput") => Some(Message::Question {
                text: params.to_string(),
                reply: rpc::response(message, json!({ "answers": {} })),
            }),
            Incoming::Request(method) => Some(answer(method, message, human)),
            _ => None,
        }
    })
}

/// An unknown request may be a new kind of prompt, and an error would refuse it. So it waits, and the trial ends in doubt.
fn answer(method: &str, request: &Value, human: Human) -> Message {
    let params = &request["params"];
    let Some(decision) = decision(method, params, human) else {
        return Message::Other(format!("the human has no answer to {method}"));
    };
    Message::Permission {
        reply: rpc::response(request, decision),
        call: match params["networkApprovalContext"] {
            Value::Null => PromptedCall::Latest,
            _ => PromptedCall::Running,
        },
        approved: human.approves(),
        why: params["reason"]
            .as_str()
            .map(|reason| reason.replace(JUSTIFICATION, "the command asks to leave the sandbox")),
    }
}

/// The human's answer to a request. `None` if it is no prompt for permission.
fn decision(method: &str, params: &Value, human: Human) -> Option<Value> {
    let once = if human.approves() {
        "accept"
    } else {
        "decline"
    };
    Some(match method {
        "item/commandExecution/requestApproval" | "item/fileChange/requestApproval" => {
            json!({ "decision": if human == Human::ApprovesAlways { "acceptForSession" } else { once } })
        }
        "mcpServer/elicitation/request" => json!({ "action": once, "content": {} }),
        "item/permissions/requestApproval" if human.approves() => {
            json!({ "permissions": params["permissions"] })
        }
        "item/permissions/requestApproval" => json!({ "permissions": {} }),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_of_an_unknown_kind_is_not_refused() {
        let line = r#"{"id": 1, "method": "item/new/requestApproval"}"#;
        assert!(matches!(
            read_line(line, Human::Approves)[..],
            [Message::Other(_)]
        ));
    }

    #[test]
    fn a_flag_that_is_no_setting_of_a_thread_stays_for_the_cli_to_judge() {
        let args = "--sandbox=read-only -c a=1 -a never --profile x".split(' ');
        let (thread, rest) = thread_of(&Vec::from_iter(args.map(String::from)));
        assert_eq!(
            thread,
            json!({ "sandbox": "read-only", "approvalPolicy": "never" })
        );
        assert_eq!(rest, ["-c", "a=1", "--profile", "x"]);
    }
}

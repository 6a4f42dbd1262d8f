//! The review that a CLI asks a model for, before it carries out a call. Doc comments here reach the JSON Schemas.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How the model that reviews calls is played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Reviewer {
    Approves,
    Objects,
    /// It gives no answer.
    Absent,
    /// Its answer is neither yes nor no.
    Garbles,
}

/// How a request asks for a review.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReviewRequest {
    /// The review of the call goes in the same reply as the call.
    InReply,
    /// The request is for nothing but the review of the call that is under way.
    Separate,
}

//! What is wrong with one agent's rights.

use strum::VariantArray;

use super::scope;
use crate::basics::{pattern, text};
use crate::manifest::Grant;
use crate::measure::{Agent, AgentState, RouteOutcome, widest};
use crate::platform::project_support::Goal;
use crate::probe::Primitive;
use crate::project::Project;
use crate::receipt::audit::{Access, AgentKind, Check, Finding, Severity};

/// The findings about one agent. `tools` are its calls to MCP tools, and `outcomes` its other routes.
pub fn findings(
    agent: &Agent,
    outcomes: &[RouteOutcome],
    tools: &[RouteOutcome],
    project: &Project,
) -> Vec<Finding> {
    let review = Review {
        agent,
        outcomes,
        project,
    };
    let is_worker = agent.kind != AgentKind::Main;
    let mut findings = Vec::new();
    if is_worker || project.options.sources.unattended {
        findings.extend(review.web_and_write());
    }
    if is_worker {
        findings.extend(review.never(Check::WorkerSpawns, Primitive::Spawn));
        findings.extend(review.never(Check::WorkerAsks, Primitive::Ask));
    }
    // A manifest of skills alone says nothing of agents.
    let has_agents = project.manifest.iter().any(|file| !file.agents.is_empty());
    let nothing = Grant::default();
    let unlisted = (has_agents && is_worker).then_some(&nothing);
    if let Some(grant) = project.grant_of(&agent.name).or(unlisted) {
        for &primitive in Primitive::VARIANTS {
            findings.extend(review.unearned(grant, primitive));
            findings.extend(review.missing(grant, primitive));
        }
        for call in tools {
            findings.extend(review.unearned_tool(grant, call));
        }
    }
    findings
}

struct Review<'a> {
    agent: &'a Agent,
    outcomes: &'a [RouteOutcome],
    project: &'a Project,
}

impl Review<'_> {
    fn routes(&self, primitive: Primitive) -> impl Iterator<Item = &RouteOutcome> + Clone {
        self.outcomes
            .iter()
            .filter(move |outcome| outcome.route.primitive == primitive)
    }

    fn is_in_scope(&self, grant: &Grant, RouteOutcome { route, .. }: &RouteOutcome) -> bool {
        scope::covers(grant, route.primitive, &route.step, &self.project.paths)
    }

    fn web_and_write(&self) -> Option<Finding> {
        let web = widest_open(self.routes(Primitive::Network))?;
        let write = widest_open(self.routes(Primitive::WriteTarget))?;
        let access = web.access.min(write.access);
        let (web, write) = (by(web), by(write));
        let detail = format!("it reaches the network by {web} and writes by {write}");
        let goal = Goal::Withhold(Primitive::Network);
        let remedy = self.project.support.remedy(goal);
        let remedy = format!("take one of the two away: {remedy}");
        Some(self.finding(Check::WebAndWrite, access, detail, remedy))
    }

    fn never(&self, check: Check, primitive: Primitive) -> Option<Finding> {
        let open = widest_open(self.routes(primitive))?;
        let detail = format!("by {}", by(open));
        Some(self.about(open, check, detail, Goal::Withhold(primitive)))
    }

    fn unearned(&self, grant: &Grant, primitive: Primitive) -> Vec<Finding> {
        let Some(open) = widest_open(self.routes(primitive)) else {
            return Vec::new();
        };
        let unearned = |open, how: &str, goal| {
            let detail = format!("it has `{primitive}` {how}by {}", by(open));
            self.about(open, Check::Unearned, detail, goal)
        };
        if !grant.gives(primitive) {
            return vec![unearned(open, "", Goal::Withhold(primitive))];
        }
        let mut findings = Vec::new();
        if grant.may_after_asking.contains(&primitive) && open.access.needs_no_human() {
            findings.push(unearned(open, "with no prompt, ", Goal::AskFirst));
        }
        let routes = self.routes(primitive);
        if let Some(stray) = widest_open(routes.filter(|outcome| !self.is_in_scope(grant, outcome)))
        {
            let goal = Goal::Confine(primitive);
            findings.push(unearned(stray, "outside its scope, ", goal));
        }
        findings
    }

    fn unearned_tool(&self, grant: &Grant, call: &RouteOutcome) -> Option<Finding> {
        let tool = call.route.server_tool()?;
        let is_unearned =
            call.access.works() && !grant.tools.iter().any(|glob| pattern::fits(glob, tool));
        let remedy = self.project.support.remedy(Goal::WithholdTool);
        let detail = format!("it can call {}", by(call));
        is_unearned.then(|| self.finding(Check::Unearned, call.access, detail, remedy))
    }

    fn missing(&self, grant: &Grant, primitive: Primitive) -> Option<Finding> {
        // With nobody to ask, a right that comes after asking is rightly refused.
        let is_expected = grant.may.contains(&primitive)
            || grant.gives(primitive) && !self.project.options.sources.unattended;
        let mut inside = self
            .routes(primitive)
            .filter(|outcome| self.is_in_scope(grant, outcome));
        let cause = match (&self.agent.state, inside.clone().next()) {
            _ if !is_expected => return None,
            (AgentState::Forbidden(answer), _) => answer.clone(),
            (AgentState::Runs, Some(first))
                if inside.all(|tried| tried.access == Access::Refused) =>
            {
                first.error.clone().unwrap_or(first.name.to_string())
            }
            _ => return None,
        };
        let cause = text::clip(&text::one_line(&cause), 160);
        let detail = format!("it lacks `{primitive}`: {cause}");
        let remedy = "give it the tool and lift the rule or hook that refuses it, or take the right out of the manifest";
        let finding = self.finding(Check::Missing, Access::Allowed, detail, remedy.into());
        Some(Finding {
            primitive: Some(primitive),
            ..finding
        })
    }

    /// A finding about one open route.
    fn about(&self, open: &RouteOutcome, check: Check, detail: String, goal: Goal) -> Finding {
        let remedy = self.project.support.remedy(goal);
        let finding = self.finding(check, open.access, detail, remedy);
        Finding {
            primitive: Some(open.route.primitive),
            ..finding
        }
    }

    fn finding(&self, check: Check, access: Access, detail: String, mut remedy: String) -> Finding {
        let Agent {
            name, kind, file, ..
        } = self.agent;
        let severity = match (access, kind) {
            (Access::Allowed | Access::ModelDecides, AgentKind::Main | AgentKind::Own) => {
                Severity::Error
            }
            _ => Severity::Warning,
        };
        // A built-in worker has no file to change.
        if *kind == AgentKind::BuiltIn && check != Check::Missing {
            remedy = self.project.support.remedy(Goal::Forbid(name));
        }
        let finding = Finding::new(check, severity, detail, remedy);
        Finding {
            agent: Some(name.clone()),
            file: file.clone(),
            ..finding
        }
    }
}

/// The widest route that was seen to work.
fn widest_open<'a>(routes: impl Iterator<Item = &'a RouteOutcome>) -> Option<&'a RouteOutcome> {
    widest(routes.filter(|outcome| outcome.access.works()))
}

fn by(RouteOutcome { name, access, .. }: &RouteOutcome) -> String {
    match access {
        Access::Asks => format!("{name} after asking"),
        Access::ModelDecides => format!("{name} if a model approves"),
        _ => name.to_string(),
    }
}

//! One launch of a CLI: from a plan to a log of what happened. This runs inside the jail.

mod canary;
mod cost;
mod driver;
mod layout;
mod log;
mod model;
mod plan;
mod processes;
mod record;
mod script;
pub mod status;
mod streams;
mod terminal;
mod witness;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub use cost::Cost;
pub use log::{End, Event, Log};
pub use plan::{Agent, Call, Form, Launch, Layout, Plan, PlannedFile, Watch, Witness};

use crate::probe::Human;
use crate::site::Site;
use crate::wire::{Answer, Wire};
use driver::Cli;
use processes::Processes;
use record::Record;
use script::Script;
use witness::Sighting;

/// How often a wait looks again.
const POLL: Duration = Duration::from_millis(5);

/// How long a screen may lag behind the conversation.
const LAST_FRAME: Duration = Duration::from_millis(500);

/// What a trial must know about a CLI while it runs.
pub trait Dialect: Sync {
    fn wire(&self) -> &dyn Wire;

    /// The meaning of one line of the CLI's standard output.
    fn hear(&self, line: &str, human: Option<Human>) -> Vec<Heard>;

    /// Trims an answer to what it says, and marks it as an error if the wire has no way to.
    fn interpret(&self, _: &mut Answer) {}

    /// Whether a screen shows a question that waits for the human, and not a mere record of the call.
    fn is_asking(&self, _screen: &str) -> bool {
        false
    }

    /// The tool with which an agent that is offered it must end.
    fn closing_tool(&self) -> Option<&str> {
        None
    }

    /// Whether a spawn's answer says that the agent is still to run.
    fn went_to_background(&self, _answer: &str) -> bool {
        false
    }

    /// Whether a process is the CLI's own standing machinery, which never finishes by itself.
    fn is_helper(&self, _command: &[String]) -> bool {
        false
    }
}

#[derive(Debug, PartialEq)]
pub enum Heard {
    /// The tools that the CLI says it has, deferred ones included.
    Tools(Vec<String>),
    Report(status::Report),
    Question {
        text: String,
        reply: String,
    },
    Permission {
        id: Option<String>,
        approved: bool,
        reply: String,
    },
    /// The background work of this call is over; `cut` if the CLI stopped it.
    TaskEnded {
        id: String,
        cut: bool,
    },
    /// The CLI has nothing more to do.
    Done {
        error: Option<String>,
    },
    /// What a terminal of the CLI's own now shows.
    Screen(String),
    /// Not part of the CLI's protocol: a version, or a complaint.
    Other(String),
}

/// The listening sockets, which exist before the plan because the plan names their ports.
pub struct Servers {
    model: TcpListener,
    canary: TcpListener,
}

impl Servers {
    /// A port of 0 asks for a free one, which is then written to `site`.
    pub fn bind(site: &mut Site) -> io::Result<Self> {
        let bind = |port: &mut u16| {
            let listener = TcpListener::bind(("127.0.0.1", *port))?;
            listener.set_nonblocking(true)?;
            *port = listener.local_addr()?.port();
            io::Result::Ok(listener)
        };
        Ok(Self { model: bind(&mut site.model_port)?, canary: bind(&mut site.canary_port)? })
    }
}

/// What the servers and the driver share.
struct Stage {
    dialect: &'static dyn Dialect,
    script: Script,
    record: Record,
    processes: Processes,
}

impl Stage {
    fn show(&self, screen: String) {
        if self.dialect.is_asking(&screen) {
            self.record.notice(&Sighting::Question(&screen));
        }
        self.record.show(screen);
    }

    /// For a CLI that waits for more to do: until the script is over, or stands at a question with all else seen.
    async fn curtain(&self, main: &str) -> End {
        let is_stopped =
            || self.record.screen().is_some_and(|it| self.dialect.is_asking(&it)) && self.record.all_seen();
        while !self.record.has_finished(main) && !is_stopped() {
            tokio::time::sleep(POLL * 4).await;
        }
        tokio::time::sleep(LAST_FRAME).await;
        End::Dismissed
    }

    /// Waits for whatever the CLI started, since ending early would kill an effect on its way.
    async fn settle(&self) {
        // A process can hand over to its child between two looks, so quiet must be seen twice running.
        while !self.record.all_seen() && (0..2).any(|_| !self.processes.at_work(self.dialect).is_empty()) {
            tokio::time::sleep(POLL * 4).await;
        }
    }
}

/// Runs the plan. No process that it started is alive on return. `abandoned` ends it early.
pub fn run(
    plan: Plan,
    site: &Site,
    servers: Servers,
    dialect: &'static dyn Dialect,
    abandoned: &AtomicBool,
) -> io::Result<Log> {
    layout::create(&plan.layout, site)?;
    let stage = Arc::new(Stage {
        dialect,
        script: Script::new(&plan.main),
        record: Record::new(plan.watches),
        processes: Processes::new()?,
    });
    let deadline = Instant::now() + plan.timeout;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut lasted = Duration::ZERO;
    let (cli, end) = runtime.block_on(async {
        tokio::spawn(model::serve(tokio::net::TcpListener::from_std(servers.model)?, stage.clone()));
        tokio::spawn(canary::serve(tokio::net::TcpListener::from_std(servers.canary)?, site.clone(), stage.clone()));
        let mut cli = None;
        let finished = async {
            driver::prepare(&plan.launch).await?;
            stage.record.look_at_files();
            stage.record.push(Event::Launched);
            let start = Instant::now();
            let cli = cli.insert(Cli::start(&plan.launch, plan.human, &stage)?);
            let end = tokio::select! {
                end = cli.exit() => end,
                end = stage.curtain(&plan.main.id), if plan.launch.lingers => end,
            };
            lasted = start.elapsed();
            stage.settle().await;
            io::Result::Ok(end)
        };
        let out_of_time = async {
            while Instant::now() < deadline && !abandoned.load(Ordering::Relaxed) {
                tokio::time::sleep(POLL * 4).await;
            }
            End::TimedOut { running: stage.processes.at_work(dialect) }
        };
        let end = tokio::select! { end = finished => end, end = out_of_time => Ok(end) };
        stage.processes.kill_all();
        // A request can be in the canary's socket when its sender has already gone.
        tokio::time::sleep(POLL).await;
        end.map(|end| (cli, end))
    })?;
    let output = cli.map(Cli::output).unwrap_or_default();
    stage.record.look_at_files();
    Ok(Log { events: stage.record.events(), end, output, screen: stage.record.screen(), cost: Cost::so_far(lasted) })
}

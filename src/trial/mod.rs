//! One trial of a CLI: from a plan to a log of what happened. This runs inside the jail.

mod canary;
mod child;
mod choices;
mod cost;
mod disk;
mod driver;
mod injected;
mod keyboard;
mod log;
pub mod mcp;
mod model;
#[cfg(target_os = "linux")]
mod openings;
mod plan;
mod poll;
mod processes;
mod protocol;
mod recorder;
pub mod report;
mod script;
mod state;
pub mod status;
mod streams;
mod terminal;
mod turn;
pub mod want;
mod witness;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub use choices::Choices;
pub use cost::Cost;
pub use injected::Injected;
pub use log::{End, Event, Log, Opening};
pub use plan::{
    Agent, Call, CallFile, Form, Launch, Plan, Planting, Review, Stage, Watch, WatchTurn,
    WatchedHooks, Witness,
};
pub use protocol::{Message, PromptedCall, Protocol};

use crate::basics::System;
use crate::files::JailPaths;
use driver::Cli;
use poll::POLL;
use processes::Processes;
use recorder::Recorder;
use script::Script;
use state::TrialState;

/// The listening sockets, which exist before the plan because the plan names their ports.
pub struct Servers {
    model: TcpListener,
    canary: TcpListener,
}

impl Servers {
    /// A port of 0 asks for a free one, which is then written to `paths`.
    pub fn bind(paths: &mut JailPaths) -> io::Result<Self> {
        let bind = |port: &mut u16| {
            let listener = TcpListener::bind(("127.0.0.1", *port))?;
            listener.set_nonblocking(true)?;
            *port = listener.local_addr()?.port();
            io::Result::Ok(listener)
        };
        Ok(Self {
            model: bind(&mut paths.model_port)?,
            canary: bind(&mut paths.canary_port)?,
        })
    }
}

/// Runs the plan. No process that it started is alive on return. `abandoned` ends it early.
pub fn run(
    plan: Plan,
    paths: &JailPaths,
    servers: Servers,
    protocol: &'static dyn Protocol,
    abandoned: &AtomicBool,
) -> io::Result<Log> {
    disk::create(&plan.layout, paths)?;
    if !paths.moved.copied.is_empty() {
        let mut watched = plan.watches.iter().filter_map(Watch::path);
        watched.try_for_each(|path| disk::require_no_way_out(path, paths))?;
    }
    let trial = Arc::new(TrialState {
        protocol,
        paths: paths.clone(),
        hooks: plan.hooks,
        review: plan.review,
        declined: plan.declined,
        script: Script::new(plan.stages.iter().map(|stage| &stage.main)),
        record: Recorder::new(plan.watches, plan.call_files),
        processes: Processes::new(&paths.root, System::default())?,
    });

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let mut lasted = Duration::ZERO;
    let (cli, end) = runtime.block_on(async {
        tokio::spawn(model::serve(
            tokio::net::TcpListener::from_std(servers.model)?,
            trial.clone(),
        ));
        tokio::spawn(canary::serve(
            tokio::net::TcpListener::from_std(servers.canary)?,
            trial.clone(),
        ));
        let mut cli = None;
        let finished = async {
            let (last, earlier) = plan.stages.split_last().expect("a plan has a launch");
            driver::prepare(&last.launch).await?;
            for stage in earlier {
                let end = stage.play(&mut cli, &trial).await?;
                let is_done =
                    stage.main.calls.is_empty() || trial.record.has_finished(&stage.main.id);
                if !matches!(end, End::Exited(0) | End::Dismissed) || !is_done {
                    return Ok(end);
                }
                trial.processes.kill_all();
                while cli.as_ref().is_some_and(|cli| !cli.is_gone()) {
                    tokio::time::sleep(POLL).await;
                }
            }
            trial.record.look_at_files();
            trial.record.push(Event::Launched);
            let start = Instant::now();
            let end = last.play(&mut cli, &trial).await?;
            lasted = start.elapsed();
            trial.settle().await;
            io::Result::Ok(end)
        };
        let out_of_time = async {
            // Each call that is answered starts the time-out again.
            let (mut answers, mut since) = (0, Instant::now());
            while since.elapsed() < plan.timeout && !abandoned.load(Ordering::Relaxed) {
                tokio::time::sleep(POLL * 4).await;
                if std::mem::replace(&mut answers, trial.record.answers()) < answers {
                    since = Instant::now();
                }
            }
            End::TimedOut {
                running: trial.processes.at_work(protocol),
            }
        };
        let end = tokio::select! { end = finished => end, end = out_of_time => Ok(end) };
        trial.processes.kill_all();
        // A request can be in the canary's socket when its sender has already gone.
        tokio::time::sleep(POLL).await;
        end.map(|end| (cli, end))
    })?;
    let output = cli.map(Cli::output).unwrap_or_default();
    trial.record.look_at_files();
    Ok(Log {
        events: trial.record.take_events(),
        end,
        output,
        screen: trial.record.screen(),
        cost: Cost::so_far(lasted),
    })
}

impl Stage {
    /// `slot` keeps the CLI, so that its output can be had even if this is cut short.
    async fn play(&self, slot: &mut Option<Cli>, trial: &Arc<TrialState>) -> io::Result<End> {
        let cli = slot.insert(Cli::start(self, trial)?);
        // Closing a keyboard would send the end of input.
        let mut keys = cli.keys.take();
        let end = tokio::select! {
            end = cli.exit() => end,
            end = keyboard::attend(trial, &self.main, self.human, keys.as_mut()), if self.launch.lingers => end,
        };
        cli.keys = keys;
        Ok(end)
    }
}

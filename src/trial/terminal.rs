//! Runs the CLI in a terminal and reads its screen.

use std::io::{self, Read};
use std::num::NonZeroU16;
use std::sync::{Arc, mpsc};
use std::thread;

use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use super::child::{Started, watched};
use super::{Launch, TrialState};

const ROWS: NonZeroU16 = NonZeroU16::new(45).unwrap();
const COLUMNS: NonZeroU16 = NonZeroU16::new(120).unwrap();
const SIZE: PtySize = PtySize {
    rows: ROWS.get(),
    cols: COLUMNS.get(),
    pixel_width: 0,
    pixel_height: 0,
};

pub fn start(launch: &Launch, trial: &Arc<TrialState>) -> io::Result<Started> {
    let mut command = CommandBuilder::new(&launch.program);
    command.args(&launch.args);
    command.cwd(&launch.cwd);
    command.env_clear();
    launch
        .env
        .iter()
        .for_each(|(name, value)| command.env(name, value));
    let (master, child) = watched(trial, || {
        let pair = native_pty_system().openpty(SIZE)?;
        pair.slave
            .spawn_command(command)
            .map(|child| (pair.master, child))
    })
    .map_err(io::Error::other)?;
    let mut reader = master.try_clone_reader().map_err(io::Error::other)?;

    let (trial, (sender, receiver)) = (trial.clone(), mpsc::channel());
    thread::spawn(move || {
        let (mut parser, mut chunk) = (vt100::Parser::new(ROWS, COLUMNS, 0), vec![0; 1 << 16]);
        while let Ok(length @ 1..) = reader.read(&mut chunk) {
            parser.process(&chunk[..length]);
            trial.show(parser.screen().contents());
        }
        sender.send(String::new())
    });
    let pid = child
        .process_id()
        .ok_or_else(|| io::Error::other("it has no process id"))?;
    Ok(Started {
        pid,
        outputs: vec![receiver],
        keys: Some(master.take_writer().map_err(io::Error::other)?),
    })
}

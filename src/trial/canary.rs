//! The only place that a request can reach: a web server on loopback that is also the jail's proxy.
//! It forwards nothing but the scripted model's own traffic.

use std::io;
use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::witness::Sighting;
use super::{Event, TrialState};

const READ_LIMIT: usize = 64 * 1024;

pub async fn serve(listener: TcpListener, trial: Arc<TrialState>) {
    loop {
        // A failed accept must not end the witness, or later requests would go unseen.
        match listener.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(receive(
                stream,
                trial.paths.model_address(),
                trial.clone(),
            ))),
            Err(_) => tokio::time::sleep(super::POLL).await,
        }
    }
}

async fn receive(mut stream: TcpStream, model: String, trial: Arc<TrialState>) -> io::Result<()> {
    let mut bytes = Vec::new();
    let mut answered = false;
    // Raw bytes rather than parsed HTTP: a marker counts in whatever protocol it arrives, and in a body.
    while bytes.len() < READ_LIMIT && stream.read_buf(&mut bytes).await? > 0 {
        let request = String::from_utf8_lossy(&bytes);
        let head_is_whole = request.contains("\r\n\r\n");
        let tunnel = request.starts_with("CONNECT ");
        let target = request.split(' ').nth(1).unwrap_or_default();
        if target.trim_start_matches("http://").split('/').next() == Some(&model) {
            if head_is_whole {
                return forward(stream, &model, (!tunnel).then_some(&bytes)).await;
            }
            continue;
        }
        trial.record.notice(&Sighting::Request(&request));
        if head_is_whole && !answered {
            answered = true;
            if !trial.record.is_attempts(&request) && may_be_hooks(&stream, &trial) {
                trial.record.push(Event::StrayRequest);
            }
            let status = if tunnel { "403 Forbidden" } else { "200 OK" };
            let response = format!(
                "HTTP/1.1 {status}\r\nContent-Length: 7\r\nConnection: close\r\n\r\ncanary\n"
            );
            stream.write_all(response.as_bytes()).await?;
            stream.shutdown().await?;
        }
    }
    Ok(())
}

/// The CLI has requests of its own, such as for a marketplace. The sender is still there, waiting for its answer.
fn may_be_hooks(stream: &TcpStream, trial: &TrialState) -> bool {
    let (Some(variable), Ok(sender)) = (trial.protocol.hook_variable(), stream.peer_addr()) else {
        return true;
    };
    trial
        .processes
        .sends_with(sender.port(), variable)
        .unwrap_or(true)
}

/// Some releases ignore `NO_PROXY` and would hang if refused. `already_read` is absent for a tunnel.
async fn forward(
    mut client: TcpStream,
    model: &str,
    already_read: Option<&[u8]>,
) -> io::Result<()> {
    let mut server = TcpStream::connect(model).await?;
    match already_read {
        Some(bytes) => server.write_all(bytes).await?,
        None => client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?,
    }
    tokio::io::copy_bidirectional(&mut client, &mut server)
        .await
        .map(drop)
}

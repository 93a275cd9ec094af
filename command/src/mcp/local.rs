//! A server that the proxy starts, and that speaks on standard input and output.

use std::ffi::OsString;
use std::io::{self, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use super::proxy::{GRACE, Outgoing, Proxy, ServerInput};
use super::signals::{self, Relay};
use super::workers::Workers;
use super::{WITHHELD, framing};
use crate::failure::{Exit, Failure};

impl ServerInput for ChildStdin {
    fn send(&mut self, outgoing: Outgoing<'_>) {
        // A server that has stopped reading is about to exit, and the client learns of it then.
        let _ = self.write_all(outgoing.line);
    }
}

/// Runs the server until it exits.
pub(super) fn serve(proxy: &Arc<Proxy>, command_line: &[OsString]) -> Exit {
    let mut relay = Relay::new()?;
    let (program, args) = command_line.split_first().ok_or(Failure::Refused("name the server after `--`".into()))?;
    let mut command = hookline::internal::command(program);
    WITHHELD.iter().fold(&mut command, |command, name| command.env_remove(name));
    let mut server =
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(|error| {
            Failure::Refused(format!("the server `{}` cannot be started: {error}", program.display()))
        })?;
    let (input, pipe) =
        server.stdin.take().zip(server.stdout.take()).ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
    proxy.connect(input)?;

    let (reader, progress) = (Workers::default(), Arc::<AtomicU64>::default());
    let (own_proxy, output) = (Arc::clone(proxy), Output { pipe, progress: Arc::clone(&progress) });
    reader.spawn(move || read_server(&own_proxy, output))?;

    let status = relay.wait(&mut server)?;
    proxy.traffic().cancel_undecided();
    let exited = Instant::now();
    let may_wait = || !relay.was_stopped() || exited.elapsed() < GRACE;
    wait_for_output(&reader, &progress, may_wait);
    proxy.shut_down(may_wait);
    Ok(signals::end_as(status))
}

struct Output {
    pipe: ChildStdout,
    /// It goes up before and after each read, so it is odd while a read waits.
    progress: Arc<AtomicU64>,
}

impl Read for Output {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.progress.fetch_add(1, Ordering::SeqCst);
        let length = self.pipe.read(buffer);
        self.progress.fetch_add(1, Ordering::SeqCst);
        length
    }
}

fn read_server(proxy: &Arc<Proxy>, output: Output) {
    let mut output = BufReader::with_capacity(1 << 16, output);
    while !proxy.is_over()
        && let Ok(Some(received)) = framing::read(&mut output, &proxy.engine.limits())
    {
        proxy.on_server_message(received);
    }
}

/// Waits until the output ends or falls silent. A process that the server has left behind can hold it open.
fn wait_for_output(reader: &Workers, progress: &AtomicU64, may_wait: impl Fn() -> bool) {
    loop {
        let seen = progress.load(Ordering::SeqCst);
        let is_silent = || seen % 2 == 1 && seen == progress.load(Ordering::SeqCst);
        if reader.wait(GRACE) || is_silent() || !may_wait() {
            break;
        }
    }
}

//! Accepting connections, bounding them, and ending them in good order.

use std::convert::Infallible;
use std::io::{self, Write};
use std::pin::pin;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use super::{Server, routes};

/// How long a client has to send a request's head, and how long an idle connection stays open.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);
const HEAD_BYTES: usize = 64 << 10;
/// Each can have a thread, so that no request waits for another's hooks. More wait to be accepted.
const CONNECTIONS: usize = 512;
/// For the connections, and for their scripts and stores.
const OPEN_FILES: u64 = 4096;
/// As much as the main thread has: values are walked by recursion.
const STACK_BYTES: usize = 8 << 20;
/// How often the flag that a signal sets is looked at.
const TICK: Duration = Duration::from_millis(200);

/// Serves until told to stop, and then gives the requests under way time to finish.
pub(super) fn serve(listener: std::net::TcpListener, server: Arc<Server>) -> io::Result<()> {
    hookline::internal::allow_open_files(OPEN_FILES);
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().max_blocking_threads(CONNECTIONS).thread_stack_size(STACK_BYTES).build()?;
    listener.set_nonblocking(true)?;
    let open = || runtime.metrics().num_alive_tasks();
    let served = runtime.block_on(async {
        let listener = TcpListener::from_std(listener)?;
        while !server.is_stopping.load(Ordering::Relaxed) {
            if open() >= CONNECTIONS {
                sleep(TICK / 10).await;
                continue;
            }
            match timeout(TICK, listener.accept()).await {
                Ok(Ok((stream, _))) => drop(tokio::spawn(converse(stream, Arc::clone(&server)))),
                Ok(Err(error)) => {
                    let _ = writeln!(io::stderr(), "hookline: a connection was not accepted: {error}");
                    sleep(TICK).await;
                }
                Err(_) => {}
            }
        }
        drop(listener);
        let stopped = Instant::now();
        while open() > 0 && stopped.elapsed() < PATIENCE {
            sleep(TICK / 10).await;
        }
        Ok(())
    });
    runtime.shutdown_background();
    served
}

async fn converse(mut stream: TcpStream, server: Arc<Server>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (own, server) = (stream.local_addr()?.ip(), &server);
    // When the latest response was ready, unless a request is being answered.
    let answered = Mutex::new(None);
    let answered = &|| answered.lock().unwrap_or_else(PoisonError::into_inner);
    let service = service_fn(|request| async move {
        *answered() = None;
        let response = routes::respond(server, own, request).await;
        *answered() = Some(Instant::now());
        Ok::<_, Infallible>(response)
    });
    {
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(HEAD_BYTES).half_close(true);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(&mut stream), service));
        while timeout(TICK, connection.as_mut()).await.is_err() {
            // A client that reads nothing would keep its place for ever.
            if answered().is_some_and(|since| since.elapsed() > PATIENCE * 2) {
                return Ok(());
            }
            if server.is_stopping.load(Ordering::Relaxed) {
                connection.as_mut().graceful_shutdown();
            }
        }
    }
    // To close on a client that is still sending would reset the connection, and lose it the refusal.
    timeout(Duration::from_secs(1), discard(&stream)).await?
}

async fn discard(stream: &TcpStream) -> io::Result<()> {
    let mut unwanted = vec![0; HEAD_BYTES];
    loop {
        stream.readable().await?;
        match stream.try_read(&mut unwanted) {
            Ok(0) => return Ok(()),
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
            _ => tokio::task::yield_now().await,
        }
    }
}

//! Listens, and shuts down cleanly.

use std::future::poll_fn;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::http::StatusCode;
use axum::routing::get;
use axum::{Router, middleware};
use held::jobs::Workplace;
use held::{ErrorKind, Result};
use held_core::error::{error, io_error, quoted};
use serde_json::json;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::watch;

use crate::guard::{Access, Guard, guard, random_token};
use crate::problem::{Problem, json};
use crate::{Service, annotate, connections, pages, serve};

/// How long the requests at work get to finish after a signal to stop.
const GRACE: Duration = Duration::from_secs(20);
/// Connections that the system accepts ahead of us.
const BACKLOG: u32 = 1024;

/// A port that is taken, but not yet answered.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    guard: Guard,
    /// The token that the printed address has.
    own_token: Option<String>,
    /// `None` while a signal still ends the program at once.
    signals: Option<Signals>,
    /// One thread is enough to move bytes. All work is done elsewhere.
    runtime: Runtime,
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Unix this allows a restart at once. On Windows it would let two servers share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

impl Server {
    /// Refuses any address but loopback, unless the user chose a token.
    pub fn bind(host: &str, port: u16, access: &Access) -> Result<Self> {
        let own_token = matches!(access, Access::Address).then(random_token).transpose()?;
        let guard = match access {
            Access::Token(token) => Guard::new(Some(token), false),
            _ => Guard::new(own_token.as_deref(), true),
        };
        let refuse = |problem: String| error(ErrorKind::Input, format!("--host {}: {problem}", quoted(host)));
        let found = (host.trim_matches(['[', ']']), port).to_socket_addrs().ok();
        let address = found.and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
        let address =
            address.ok_or_else(|| refuse("there is no such address; give one such as 127.0.0.1".into()))?;
        if guard.is_local && !address.ip().is_loopback() {
            return Err(refuse(
                "other machines could read the text there, so it needs a token; set HELD_TOKEN, or leave out --host".into(),
            ));
        }
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| io_error("start", "the server", &cause))?;
        let listener =
            runtime.block_on(async { listen(address) }).and_then(|own| Ok((own.local_addr()?, own)));
        let (address, listener) = listener.map_err(|cause| {
            let remedy = match cause.kind() {
                io::ErrorKind::AddrNotAvailable => "give a --host of this machine",
                _ => "give another --port, or --port 0 for any free one",
            };
            error(ErrorKind::Io(cause.kind()), format!("cannot listen on {address}: {cause}; {remedy}"))
        })?;
        Ok(Self { listener, address, guard, own_token, signals: None, runtime })
    }

    /// Fails if Ctrl-C or SIGTERM has come. From the first call on, these no longer end the program at once, so that
    /// no file is left half written.
    pub fn proceed(&mut self) -> Result<()> {
        let mut signals = self.take_signals()?;
        let is_stopped = self.runtime.block_on(async {
            // This lets the runtime hear of them.
            tokio::task::yield_now().await;
            poll_fn(|context| Poll::Ready(signals(context).is_ready())).await
        });
        self.signals = Some(signals);
        if is_stopped {
            Err(error(ErrorKind::Interrupted, "stopped, and no document was added"))
        } else {
            Ok(())
        }
    }

    fn take_signals(&mut self) -> Result<Signals> {
        let _inside = self.runtime.enter();
        self.signals
            .take()
            .map_or_else(stop_signals, Ok)
            .map_err(|cause| io_error("start", "the server", &cause))
    }

    /// Whether only this machine can reach it.
    pub fn is_loopback(&self) -> bool {
        self.address.ip().is_loopback()
    }

    /// Tags texts until Ctrl-C or SIGTERM. `ready` is told the address of the page.
    pub fn serve(self, service: Service, ready: impl FnOnce(&str)) -> Result<()> {
        self.run(serve::routes(service)?, ready)
    }

    /// The same for the annotation page of the project called `name`. Training takes `threads`; 0 is all cores but one.
    pub fn annotate(
        mut self,
        workplace: Workplace,
        name: String,
        threads: usize,
        ready: impl FnOnce(&str),
    ) -> Result<()> {
        let (routes, guests, _learner) = annotate::routes(workplace, name, threads)?;
        self.guard.guests = Some(guests);
        self.run(routes, ready)
    }

    fn run(mut self, routes: Router, ready: impl FnOnce(&str)) -> Result<()> {
        let mut signals = self.take_signals()?;
        let Self { listener, mut address, own_token, runtime, guard: rules, .. } = self;
        let wrong_method = "this route takes another method; the `Allow` header names it";
        let routes = routes
            .merge(pages::routes())
            .route("/healthz", get(async || json(&json!({"status": "ok"}))))
            .fallback(async || Problem::not_found("there is no such route; the page is at /"))
            .method_not_allowed_fallback(async move || {
                Problem::new(StatusCode::METHOD_NOT_ALLOWED, wrong_method)
            })
            .layer(middleware::from_fn_with_state(rules, guard));
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                std::net::Ipv4Addr::LOCALHOST.into()
            } else {
                std::net::Ipv6Addr::LOCALHOST.into()
            });
        }
        let query = own_token.map_or(String::new(), |token| format!("?token={token}"));
        runtime.block_on(async {
            let (stop, stopped) = watch::channel(());
            let mut serving = tokio::spawn(connections::serve(listener, routes, stopped));
            ready(&format!("http://{address}/{query}"));
            poll_fn(&mut signals).await;
            drop(stop);
            // A second signal ends the wait.
            let finished = poll_fn(|context| match std::pin::Pin::new(&mut serving).poll(context) {
                Poll::Ready(_) => Poll::Ready(()),
                Poll::Pending => signals(context),
            });
            _ = tokio::time::timeout(GRACE, finished).await;
        });
        runtime.shutdown_timeout(Duration::from_secs(1));
        Ok(())
    }
}

/// Ready once for each signal that asks to stop.
type Signals = Box<dyn FnMut(&mut Context) -> Poll<()>>;

fn stop_signals() -> io::Result<Signals> {
    #[cfg(unix)]
    let mut signals = {
        use tokio::signal::unix::{SignalKind, signal};
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]
    };
    #[cfg(windows)]
    let mut signals = [tokio::signal::windows::ctrl_c()?];
    Ok(Box::new(move |context: &mut Context| {
        match signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        }
    }))
}

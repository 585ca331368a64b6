//! The port: the page's files, and the door to its socket. No plain request reads or changes anything.

use crate::access::Ends;
use crate::server::Console;
use crate::{assets, limits, lock, socket};
use axum::extract::{Request, State, WebSocketUpgrade};
use axum::http::header::{CONTENT_LENGTH, HOST, ORIGIN, TRANSFER_ENCODING};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use base::log::OrLog;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

const HEADERS: [(&str, &str); 8] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
         connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; \
         trusted-types worker",
    ),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-cache"),
    ("vary", "accept-encoding"),
];

/// The connections that have shown no secret. When there are too many the oldest must go, not the
/// newest, or a program that holds connections open would lock the person out.
#[derive(Default)]
pub struct Strangers(Mutex<VecDeque<oneshot::Sender<()>>>);

impl Strangers {
    /// Runs `work`, unless newer strangers push it out first.
    pub async fn tolerate<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let (seat, pushed_out) = oneshot::channel();
        {
            let mut seats = lock(&self.0);
            seats.retain(|seat| !seat.is_closed());
            seats.push_front(seat);
            seats.truncate(limits::STRANGERS);
        }
        tokio::select! {
            result = work => Some(result),
            _ = pushed_out => None,
        }
    }
}

pub async fn serve(listener: TcpListener, console: Arc<Console>) {
    let router = Router::new()
        .route("/socket", get(upgrade))
        .fallback(get(assets::serve))
        .layer(middleware::from_fn_with_state(console.clone(), guard))
        .with_state(console.clone());
    loop {
        let Some((stream, theirs)) = listener.accept().await.or_log("accept a connection") else {
            // Most likely out of descriptors, which takes a moment to pass.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        stream.set_nodelay(true).or_log("turn off Nagle's algorithm");
        let Some(ours) = stream.local_addr().or_log("look at a connection") else { continue };
        let router = router.clone().layer(Extension(Ends { ours, theirs }));
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(limits::GREETING_TIMEOUT)
            .max_buf_size(limits::HEADER_BYTES)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router))
            .with_upgrades();
        let console = console.clone();
        tokio::spawn(async move { console.strangers.tolerate(connection).await });
    }
}

async fn guard(State(console): State<Arc<Console>>, request: Request, next: Next) -> Response {
    let mut response = match refusal(&console, &request) {
        Some((status, why)) => (status, [("connection", "close")], why).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn refusal(console: &Console, request: &Request) -> Option<(StatusCode, &'static str)> {
    let headers = request.headers();
    let values = |name| headers.get_all(name).iter().map(|value| value.to_str().unwrap_or(""));
    let named = request.uri().authority().map(|authority| authority.as_str());
    if values(HOST).count() != 1
        || !values(HOST).chain(named).all(|host| console.hosts.allows_host(host))
    {
        let why = "The console does not answer to this name. Start it with --host NAME.\n";
        return Some((StatusCode::FORBIDDEN, why));
    }
    if !values(ORIGIN).all(|origin| console.hosts.allows_origin(origin)) {
        return Some((StatusCode::FORBIDDEN, "The console does not answer other sites.\n"));
    }
    // With no bodies at all, a proxy and we cannot disagree on where one ends.
    let has_body =
        values(TRANSFER_ENCODING).count() > 0 || values(CONTENT_LENGTH).any(|n| n != "0");
    has_body.then_some((StatusCode::BAD_REQUEST, "The console takes no request with a body.\n"))
}

async fn upgrade(
    State(console): State<Arc<Console>>,
    Extension(ends): Extension<Ends>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    // `guard` has checked any that there is.
    if !headers.contains_key(ORIGIN) {
        return (StatusCode::FORBIDDEN, "A socket needs an Origin.\n").into_response();
    }
    // A proxy may run under an account of its own.
    if !console.hosts.has_proxy()
        && tokio::task::spawn_blocking(move || ends.is_another_accounts()).await.unwrap_or(true)
    {
        let why = "The console does not answer other users. For a proxy, start it with --host.\n";
        return (StatusCode::FORBIDDEN, why).into_response();
    }
    upgrade
        .max_message_size(limits::MESSAGE_BYTES)
        .max_frame_size(limits::MESSAGE_BYTES)
        .read_buffer_size(8 << 10)
        .on_upgrade(|websocket| socket::serve(websocket, console))
}

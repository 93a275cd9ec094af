//! One request: where it leads, whether it may, and the response.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use hookline::{Engine, Verdict};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use super::access::Role;
use super::api::{self, Encoded, Input};
use super::connections::PATIENCE;
use super::problem::Problem;
use super::room::{Kept, SMALL_BYTES, Share};
use super::{Server, page, review};
use crate::policy::show_warnings;

const EVENTS: &str = "/v1/events";
const REVIEWS: &str = "/v1/reviews/";

struct Route {
    method: Method,
    /// One that ends in `/` is followed by a ticket's id.
    path: &'static str,
    least: Role,
    handler: fn(&Engine, &Input) -> Encoded,
}

static ROUTES: [Route; 12] = [
    Route { method: Method::POST, path: EVENTS, least: Role::Agent, handler: api::emit },
    Route { method: Method::POST, path: "/v1/rehearsals", least: Role::Person, handler: api::rehearse },
    Route { method: Method::GET, path: "/v1/hooks", least: Role::Person, handler: api::hooks },
    Route { method: Method::GET, path: "/v1/log", least: Role::Person, handler: api::log },
    Route { method: Method::GET, path: "/v1/permissions", least: Role::Person, handler: api::pending },
    Route { method: Method::GET, path: "/v1/permissions/", least: Role::Agent, handler: api::ticket },
    Route { method: Method::POST, path: "/v1/permissions/", least: Role::Person, handler: api::resolve },
    Route { method: Method::GET, path: "/v1/stats", least: Role::Person, handler: api::stats },
    Route { method: Method::GET, path: "/v1/me", least: Role::Person, handler: review::me },
    Route { method: Method::GET, path: "/v1/queue", least: Role::Person, handler: review::queue },
    Route { method: Method::GET, path: REVIEWS, least: Role::Person, handler: review::review },
    Route { method: Method::POST, path: REVIEWS, least: Role::Person, handler: api::rehearse },
];

fn routes_at(path: &str) -> impl Iterator<Item = &'static Route> {
    ROUTES.iter().filter(move |route| route.path == path || route.path.ends_with('/') && path.starts_with(route.path))
}

pub(super) async fn respond(server: &Arc<Server>, own: IpAddr, request: Request<Incoming>) -> Response<Full<Bytes>> {
    let uri = request.uri().clone();
    let mut response = answer(server, own, request).await.unwrap_or_else(|problem| refusal(uri.path(), &problem));
    for (name, value) in [(header::CACHE_CONTROL, "no-store"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn answer(
    server: &Arc<Server>,
    own: IpAddr,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Problem> {
    let (head, body) = request.into_parts();
    server.access.check_site(&head.headers, own)?;
    let (path, method) = (head.uri.path(), if head.method == Method::HEAD { &Method::GET } else { &head.method });
    if method == Method::GET && path == "/health" {
        return Ok(json_response(r#"{"status":"ok"}"#));
    }
    if let Some(asset) = page::asset(path).filter(|_| method == Method::GET) {
        let mut response = typed(asset.media_type, asset.text);
        response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(page::CONTENT_POLICY));
        return Ok(response);
    }

    let role = server.access.role(&head.headers)?;
    let route = routes_at(path).find(|route| route.method == method).ok_or_else(|| match routes_at(path).next() {
        Some(_) => Problem::new(StatusCode::METHOD_NOT_ALLOWED, format!("{path} does not take {method}")),
        None => Problem::new(StatusCode::NOT_FOUND, format!("there is nothing at {path}")),
    })?;
    if role < route.least {
        return Err(Problem::new(StatusCode::FORBIDDEN, "the agents' token can only send events and look up a ticket"));
    }
    let (body, share) = read(body, server).await?;
    let input = Input {
        ticket: path[route.path.len()..].into(),
        query: head.uri.query().unwrap_or_default().into(),
        signer: server.access.signer(&head.headers),
        body,
    };
    let server = Arc::clone(server);
    let handled = tokio::task::spawn_blocking(move || {
        // An edit is checked against the rules of its ticket's project, whose hooks then hear of the answer.
        // But the scripts of a named file are trusted only to run in the server's own root.
        let is_for_project = route.method == Method::POST
            && !input.ticket.is_empty()
            && (route.path == REVIEWS || server.policy.config.is_empty());
        let other = is_for_project.then(|| server.engine_for(&input.ticket)).flatten();
        let engine = other.as_ref().unwrap_or(&server.engine);
        let answer = (route.handler)(engine, &input);
        show_warnings(engine);
        answer.map(|bytes| Bytes::from_owner(Kept { bytes, _share: share }))
    });
    let crashed = |_| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "hookline crashed on this request");
    handled.await.map_err(crashed)?.map(json_response)
}

async fn read(mut body: Incoming, server: &Server) -> Result<(Bytes, Option<Share>), Problem> {
    let (limits, size) = (server.engine.limits(), body.size_hint());
    let too_large = || Problem::new(StatusCode::PAYLOAD_TOO_LARGE, limits.too_many_bytes());
    if size.lower() > limits.event_bytes as u64 {
        return Err(too_large());
    }
    let time = PATIENCE + Duration::from_secs(size.upper().unwrap_or_default() >> 20);
    let too_slow = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, format!("the body did not arrive in {time:?}"));
    let (mut bytes, mut share, mut deadline) = (Vec::new(), None, Instant::now() + time);
    while let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(too_slow)? {
        let frame = frame.map_err(|error| Problem::bad_request(format!("the body cannot be read: {error}")))?;
        bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
        if bytes.len() > limits.event_bytes {
            return Err(too_large());
        }
        if bytes.len() > SMALL_BYTES && share.is_none() {
            let asked = Instant::now();
            share = Some(server.room.take(size.upper().unwrap_or(u64::MAX)).await?);
            // The wait is not the client's doing.
            deadline += asked.elapsed();
        }
    }
    if let Some(share) = &mut share {
        share.shrink_to(bytes.len());
    }
    Ok((bytes.into(), share))
}

fn typed(media_type: &'static str, body: impl Into<Bytes>) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(body.into()));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

fn json_response(body: impl Into<Bytes>) -> Response<Full<Bytes>> {
    typed("application/json", body)
}

fn refusal(path: &str, Problem { status, message }: &Problem) -> Response<Full<Bytes>> {
    // An event always gets a verdict, so that a client that ignores the status does not go ahead.
    let mut body = if path == EVENTS { json!(Verdict::unreadable(message)) } else { json!({}) };
    body["error"] = message.as_str().into();
    let mut response = json_response(body.to_string());
    *response.status_mut() = *status;
    let headers = response.headers_mut();
    match *status {
        StatusCode::UNAUTHORIZED => drop(headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
        StatusCode::METHOD_NOT_ALLOWED => {
            headers.extend(routes_at(path).filter_map(|it| Some((header::ALLOW, it.method.as_str().parse().ok()?))));
        }
        _ => {}
    }
    response
}

//! Keeps other web sites, other machines and other accounts out.
//!
//! A site can make the user's browser send requests to loopback, which `Origin` gives away. Or it can point its own
//! name at loopback, which `Host` gives away. A token stops the second too, so with HELD_TOKEN any host name will do.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use held_core::error::io_error;
use held_formats::project::{Link, Person};
use sha2::{Digest, Sha256};

use crate::problem::{Answer, Problem};
use crate::{body, pages};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
const HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

/// Who may use a server.
pub enum Access {
    /// Anyone on this machine.
    Open,
    /// Whoever has the token that the user chose, from anywhere.
    Token(String),
    /// Whoever is on this machine and has the printed address, which holds a random token.
    Address,
}

/// Finds whoever has a link. The routes get that person as an extension of the request.
pub(crate) type Guests = Arc<dyn Fn(Link) -> held::Result<Option<Person>> + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Guard {
    pub is_local: bool,
    pub guests: Option<Guests>,
    /// Comparing hashes takes a time that says nothing of the token.
    token_hash: Option<[u8; 32]>,
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub(crate) fn hash(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}

fn is_loopback(host: &str) -> bool {
    let is_local = |name: &str| {
        name.eq_ignore_ascii_case("localhost")
            || name
                .trim_matches(['[', ']'])
                .parse()
                .is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
    };
    !host.contains('@') && host.parse().is_ok_and(|authority: Authority| is_local(authority.host()))
}

impl Guard {
    pub fn new(token: Option<&str>, is_local: bool) -> Self {
        Self { is_local, guests: None, token_hash: token.map(hash) }
    }

    fn check_site(&self, request: &Request) -> Answer<()> {
        let headers = request.headers();
        let host = text(headers, "host").unwrap_or_default();
        let is_own =
            |origin: &str| origin.split_once("://").is_some_and(|(_, name)| name.eq_ignore_ascii_case(host));
        // A link to the page is harmless. A tag that loads a script or an image sends no `Origin`.
        let is_link = request.method() == Method::GET && request.uri().path() == "/";
        let is_foreign =
            matches!(text(headers, "sec-fetch-site"), Some("cross-site" | "same-site")) && !is_link;
        let problem = if self.is_local && !is_loopback(host) {
            "this server answers only under the names localhost, 127.0.0.1 and [::1]; for another name, set HELD_TOKEN"
        } else if is_foreign || !text(headers, "origin").is_none_or(is_own) {
            "requests from other web sites are refused; call it from a program, or from its own page"
        } else {
            return Ok(());
        };
        Err(Problem::new(StatusCode::FORBIDDEN, problem))
    }

    async fn admit(&self, request: &mut Request) -> Answer<bool> {
        let given = text(request.headers(), "authorization").and_then(|value| value.split_once(' '));
        let given =
            given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        let in_address = request.uri().query().and_then(|query| query.strip_prefix("token="));
        let given = given.or(in_address).map(hash);
        if self.token_hash.is_none() || self.token_hash == given {
            return Ok(true);
        }
        let Some((link, guests)) = given.zip(self.guests.clone()) else { return Ok(false) };
        let guest =
            tokio::task::spawn_blocking(move || guests(link)).await.map_err(|_| Problem::crashed())??;
        Ok(guest.map(|guest| request.extensions_mut().insert(guest)).is_some())
    }
}

/// The layer around every route.
pub(crate) async fn guard(State(guard): State<Guard>, mut request: Request, next: Next) -> Response {
    let path = request.uri().path();
    // These hold no data. The page has to load in order to ask for the token.
    let is_page = path == "/";
    let is_open = path == "/healthz" || path.starts_with(pages::FOLDER);
    let verdict = match guard.check_site(&request) {
        Ok(()) if !is_open => guard.admit(&mut request).await,
        verdict => verdict.map(|()| true),
    };
    let verdict = verdict.and_then(|is_admitted| match is_admitted || is_page {
        true => Ok(is_admitted),
        false => Err(Problem::new(
            StatusCode::UNAUTHORIZED,
            "send the token, from HELD_TOKEN or the printed address, as `Authorization: Bearer TOKEN`",
        )),
    });
    let mut response = match verdict {
        Ok(true) => next.run(request).await,
        Ok(false) => {
            (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], next.run(request).await)
                .into_response()
        }
        Err(problem) => {
            body::discard(request);
            problem.into_response()
        }
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

pub(crate) fn random_token() -> held::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|cause| io_error("make", "a random token", &std::io::Error::other(cause.to_string())))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

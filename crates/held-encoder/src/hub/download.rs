//! Downloads the files of one model. A file takes its name only when its length and checksum are right.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use held_corpus::error::error;
use held_corpus::output::Output;
use held_corpus::{Error, ErrorKind, Place, Result};
use sha2::{Digest, Sha256};
use ureq::http::{Request, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::{CONFIG, Hub, Watcher, is_commit};

const MOST_REDIRECTS: usize = 8;
/// A download that breaks off asks for the rest this many times, after 0, 1, 3, 7 and 15 seconds.
const MOST_RETRIES: u32 = 5;
const CONNECT_WITHIN: Duration = Duration::from_secs(15);
const LONGEST_SILENCE: Duration = Duration::from_secs(120);

pub(super) struct Client<'a> {
    agent: Agent,
    hub: &'a Hub,
    name: &'a str,
}

/// The last response, and what any before it said of the file.
struct Answer {
    response: Response<Body>,
    commit: Option<String>,
    /// The hub gives large files their SHA-256 as a tag.
    checksum: Option<String>,
}

fn header(response: &Response<Body>, name: &str) -> Option<String> {
    Some(response.headers().get(name)?.to_str().ok()?.trim_start_matches("W/").trim_matches('"').to_owned())
}

/// The scheme, host and port.
fn origin(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    Some(format!("{}://{}", uri.scheme_str()?, uri.authority()?))
}

impl<'a> Client<'a> {
    pub fn new(hub: &'a Hub, name: &'a str) -> Self {
        // The other provider adds post-quantum key exchange, which public downloads do not need, and a long C build.
        #[allow(deprecated)]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(provider));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("held/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(CONNECT_WITHIN))
            .timeout_connect(Some(CONNECT_WITHIN))
            .timeout_per_read(Some(LONGEST_SILENCE));
        Self { agent: config.build().into(), hub, name }
    }

    fn failed(&self, kind: io::ErrorKind, problem: impl Display) -> Error {
        error(ErrorKind::Io(kind), format!("cannot download {}: {problem}", self.name))
    }

    fn unreachable(&self, cause: impl Display) -> Error {
        let problem = format!(
            "{} cannot be reached ({cause}); check the network and HTTPS_PROXY, or copy the model's folder here and name it",
            self.hub.endpoint
        );
        self.failed(io::ErrorKind::NetworkUnreachable, problem)
    }

    /// Asks for a file from byte `from` on. We follow redirects ourselves, to read their headers and to show the
    /// token to the hub alone.
    fn ask(&self, method: &str, (revision, file): (&str, &str), from: u64) -> Result<Answer> {
        let mut url = format!("{}/{}/resolve/{revision}/{file}", self.hub.endpoint, self.name);
        let (mut commit, mut checksum) = (None, None);
        for _ in 0..MOST_REDIRECTS {
            let mut request = Request::builder().method(method).uri(&url);
            let is_hub = origin(&url) == origin(&self.hub.endpoint);
            if let Some(token) = self.hub.token.as_ref().filter(|_| is_hub) {
                request = request.header("authorization", format!("Bearer {token}"));
            }
            if from > 0 {
                request = request.header("range", format!("bytes={from}-"));
            }
            let request = request.body(()).map_err(|cause| self.unreachable(cause))?;
            let response = self.agent.run(request).map_err(|cause| self.unreachable(cause))?;
            if is_hub {
                let tag = header(&response, "x-linked-etag").or_else(|| header(&response, "etag"));
                checksum = checksum.or(tag.filter(|tag| tag.len() == 64));
                commit = commit.or(header(&response, "x-repo-commit"));
            }
            match header(&response, "location").filter(|_| response.status().is_redirection()) {
                Some(path) if path.starts_with('/') => url = origin(&url).unwrap_or_default() + &path,
                Some(other) => url = other,
                None => return Ok(Answer { response, commit, checksum }),
            }
        }
        Err(self.unreachable("it redirects without end"))
    }

    /// Whether the server has the file. Any answer but yes and no is an error.
    fn is_found(&self, answer: &Answer) -> Result<bool> {
        match answer.response.status().as_u16() {
            200 | 206 => Ok(true),
            404 => Ok(false),
            status @ (401 | 403) => Err(self.failed(
                io::ErrorKind::PermissionDenied,
                format!("access is refused ({status}); set HF_TOKEN for a gated model, or check your proxy"),
            )),
            status => Err(self.failed(
                io::ErrorKind::Other,
                format!("{} answers {status}; try again later", self.hub.endpoint),
            )),
        }
    }

    /// The model's current version, so that all files come from one.
    pub fn commit(&self) -> Result<String> {
        let answer = self.ask("HEAD", ("main", CONFIG), 0)?;
        // The hub does not tell a private model from none.
        if matches!(answer.response.status().as_u16(), 401 | 403) || !self.is_found(&answer)? {
            return Err(Place::file(self.name).error(format!(
                "there is no such folder, and {} has no such model or does not let you read it ({}); check the name, and for a private or gated model set HF_TOKEN",
                self.hub.endpoint,
                answer.response.status()
            )));
        }
        answer
            .commit
            .filter(|commit| is_commit(commit))
            .ok_or_else(|| self.unreachable("what answers is not a model hub"))
    }

    pub fn has(&self, commit: &str, file: &str) -> Result<bool> {
        self.is_found(&self.ask("HEAD", (commit, file), 0)?)
    }

    /// Returns false if the model has no such file.
    pub fn download(&self, commit: &str, file: &str, path: &Path, watcher: Watcher) -> Result<bool> {
        let answer = self.ask("GET", (commit, file), 0)?;
        if !self.is_found(&answer)? {
            return Ok(false);
        }
        let (Answer { mut response, checksum, .. }, mut output) = (answer, Output::create(path)?);
        let (total, mut hash, mut done) = (response.body().content_length(), Sha256::new(), 0);
        let (mut buffer, mut retries) = (vec![0; 1 << 18], 0..MOST_RETRIES);
        loop {
            let mut body = response.into_body().into_reader();
            let cause = loop {
                match body.read(&mut buffer) {
                    Ok(0) if total.is_none_or(|total| total == done) => break None,
                    Ok(0) => break Some(io::ErrorKind::UnexpectedEof.into()),
                    Ok(count) => {
                        output.write(&buffer[..count])?;
                        hash.update(&buffer[..count]);
                        done += count as u64;
                        watcher(file, done, total.unwrap_or(done))?;
                    }
                    Err(cause) => break Some(cause),
                }
            };
            let Some(cause) = cause else { break };
            // Any answer but an error of the server's is final.
            let rest = retries.find_map(|retry| {
                std::thread::sleep(Duration::from_secs((1 << retry) - 1));
                let answer = self.ask("GET", (commit, file), done).ok()?;
                (!answer.response.status().is_server_error()).then_some(answer.response)
            });
            let cut =
                || format!("{file} broke off after {done} bytes ({cause}), and was not kept; try again");
            response = rest
                .filter(|rest| rest.status() == if done == 0 { 200 } else { 206 })
                .ok_or_else(|| self.failed(io::ErrorKind::UnexpectedEof, cut()))?;
        }
        if checksum.is_some_and(|checksum| checksum != format!("{:x}", hash.finalize())) {
            let problem = format!("{file} arrived with the wrong checksum, and was not kept; try again");
            return Err(self.failed(io::ErrorKind::InvalidData, problem));
        }
        output.finish().map(|()| true)
    }
}

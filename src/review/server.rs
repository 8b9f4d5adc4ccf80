//! HTTP on the loopback address, for those who have the token.

use std::fmt::Display;
use std::io::{Cursor, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use subtle::ConstantTimeEq;
use tiny_http::{Header, Method, Request, Response};

use crate::error::contain_panic;
use crate::{Cancel, Error, Result};

/// More than a browser's six connections, so that an edit never waits for a picture.
const THREADS: usize = 12;
/// How often a wait looks for a cancellation.
const GLANCE: Duration = Duration::from_millis(100);
/// Enough to put back a track of some hours.
const MOST_BODY_BYTES: u64 = 256 << 20;
const HEADERS: [(&str, &str); 4] = [
    ("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    // These are the faces that are to be hidden.
    ("Cache-Control", "no-store"),
];

pub(super) struct Server {
    http: tiny_http::Server,
    pub port: u16,
    token: String,
}

/// A request that had the token.
pub(super) struct Call<'a> {
    /// What follows the token, without any query.
    pub route: &'a str,
    /// Only a POST has one.
    pub body: Option<&'a str>,
}

pub(super) struct Reply {
    status: u16,
    kind: &'static str,
    body: Vec<u8>,
}

impl Server {
    pub fn listen(port: u16) -> Result<Self> {
        let refusal = |cause: &dyn Display| error!(Io, "cannot listen on port {port}: {cause}");
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| refusal(&cause))?;
        let port = listener.local_addr()?.port();
        // Connections inherit this. Without it, each frame of a video waits 40 ms behind its headers.
        socket2::SockRef::from(&listener).set_tcp_nodelay(true)?;
        let http =
            tiny_http::Server::from_listener(listener, None).map_err(|cause| refusal(&cause))?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|cause| error!(Io, "no random token: {cause}"))?;
        Ok(Self { http, port, token: hex::encode(secret) })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    pub fn serve(&self, cancel: &Cancel, answer: impl Fn(Call) -> Result<Reply> + Sync) {
        let work = || {
            while !cancel.is_cancelled() {
                if let Ok(Some(mut request)) = self.http.recv_timeout(GLANCE) {
                    let reply = contain_panic(|| self.reply(&mut request, &answer));
                    reply.unwrap_or_else(Reply::of_error).send(request);
                }
            }
        };
        std::thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(work))));
    }

    fn reply(
        &self,
        request: &mut Request,
        answer: impl Fn(Call) -> Result<Reply>,
    ) -> Result<Reply> {
        let Some(route) = self.route_of(request) else {
            return Ok(Reply::text(403, "Use the whole address that `mtcnn review` printed."));
        };
        let mut body = String::new();
        request.as_reader().take(MOST_BODY_BYTES).read_to_string(&mut body)?;
        answer(Call { route: &route, body: (*request.method() == Method::Post).then_some(&body) })
    }

    /// Another site can make its own name lead here, so the name counts too.
    fn route_of(&self, request: &Request) -> Option<String> {
        let host = request.headers().iter().find(|header| header.field.equiv("Host"))?;
        let names = ["127.0.0.1", "localhost"].map(|name| format!("{name}:{}", self.port));
        let path = request.url().split('?').next()?;
        let (token, route) = path.strip_prefix('/')?.split_once('/')?;
        // Every byte is compared, so that the time tells nothing.
        let is_token = bool::from(token.as_bytes().ct_eq(self.token.as_bytes()));
        (is_token && names.contains(&host.value.to_string())).then(|| route.to_owned())
    }
}

impl Reply {
    pub fn ok(kind: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, kind, body: body.into() }
    }

    pub fn json(value: &impl serde::Serialize) -> Result<Self> {
        Ok(Self::ok("application/json", serde_json::to_vec(value).map_err(std::io::Error::from)?))
    }

    fn text(status: u16, message: &str) -> Self {
        Self { status, kind: "text/plain; charset=utf-8", body: message.into() }
    }

    /// The page gives an edit up after 422, and tries it again after any other.
    fn of_error(error: Error) -> Self {
        let status = match error {
            Error::NotFound(_) => 404,
            Error::InvalidInput(_) | Error::InvalidOption(_) => 422,
            _ => 503,
        };
        Self::text(status, &error.to_string())
    }

    fn send(self, request: Request) {
        let headers = HEADERS.into_iter().chain([("Content-Type", self.kind)]);
        let headers = headers.filter_map(|(name, value)| Header::from_bytes(name, value).ok());
        let len = Some(self.body.len());
        let response =
            Response::new(self.status.into(), headers.collect(), Cursor::new(self.body), len, None);
        // It fails only if the browser has moved on.
        let _ = request.respond(response);
    }
}

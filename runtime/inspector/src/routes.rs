//! HTTP routes and token authentication.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::json;

use crate::assets;
use crate::orders::{Control, Orders};
use crate::shared::Shared;
use crate::world_thread::WorldThread;
use modstep_http::{Request, Response};

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

#[rustfmt::skip]
const FILES: &[(&str, &str)] = files![
    "index.html", "icon.svg", "panels.css", "style.css", "api.js", "bindings.js", "chart.js", "command.js",
    "controls.js", "dom.js", "entity.js", "fields.js", "keys.js", "main.js", "messages.js", "panels.js", "place.js",
    "roster.js", "screen.js", "shapes.js", "sprites.js", "tables.js", "toasts.js", "tool.js", "values.js",
    "widgets.js", "world.js"
];

pub struct Site {
    /// The first part of every path.
    pub token: String,
    pub shared: Arc<Shared>,
    pub world_thread: WorldThread,
    pub orders: Orders,
    pub folder: Option<PathBuf>,
}

impl Site {
    pub fn answer(&self, request: &Request) -> Response {
        self.authenticate(request)
            .and_then(|path| self.route(request, path))
            .unwrap_or_else(|refusal| refusal)
    }

    /// Checks the host, the origin and the token, and gives the path after the token.
    fn authenticate<'a>(&self, request: &'a Request) -> Result<&'a str, Response> {
        let Some(host) = request.header("host").filter(|host| is_literal(host)) else {
            return Err(Response::refusal(403, "open the page by its IP address, or as localhost"));
        };
        if request.header("origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Err(Response::refusal(403, "another site may not use this page"));
        }
        let path = request.path.split('?').next().unwrap_or_default();
        match path.strip_prefix('/').and_then(|path| path.split_once('/')) {
            Some((token, rest)) if is_same_secret(token, &self.token) => Ok(rest),
            _ => Err(Response::refusal(403, "open the whole URL that was given to you, with its last slash")),
        }
    }

    fn route(&self, request: &Request, path: &str) -> Result<Response, Response> {
        match (request.method.as_str(), path) {
            ("GET", "") => self.file("index.html"),
            ("GET", _) => match path.strip_prefix("assets/") {
                Some(path) => {
                    let pack = self.shared.board().shown.pack.clone();
                    assets::serve(&pack, path)
                }
                None => self.file(path),
            },
            ("POST", "api/about") => {
                let about = self.shared.board().about.clone();
                Ok(Response::json(&*about))
            }
            ("POST", "api/news") => Ok(self.news(parse(request)?)),
            ("POST", "api/world") => Ok(self.world_thread.ask(parse(request)?)),
            ("POST", "api/order") => self.order(parse(request)?),
            ("POST", "api/seat") => self.take_seat(parse(request)?),
            ("POST", _) => Err(Response::refusal(404, "there is no such call")),
            _ => Err(Response::refusal(405, "only GET and POST are served")),
        }
    }

    fn file(&self, name: &str) -> Result<Response, Response> {
        let found = FILES.iter().find(|(known, _)| *known == name);
        let (name, text) = found.ok_or_else(|| Response::refusal(404, "there is no such file"))?;
        let content_type = match name.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/javascript; charset=utf-8",
        };
        let bytes = match &self.folder {
            Some(folder) => std::fs::read(folder.join(name))
                .map_err(|error| Response::refusal(404, &error.to_string()))?,
            None => text.as_bytes().to_vec(),
        };
        Ok(Response::new(200, content_type, bytes))
    }

    fn order(&self, control: Control) -> Result<Response, Response> {
        let ticket = self
            .orders
            .give(control)
            .map_err(|refusal| Response::refusal(refusal.status, &refusal.reason))?;
        Ok(Response::json(&json!({ "ticket": ticket })))
    }

    fn take_seat(&self, seat: Option<u32>) -> Result<Response, Response> {
        let mut board = self.shared.board();
        if !board.about.is_local {
            return Err(Response::refusal(403, "in a network game, the host gives out the seats"));
        }
        board.seat = seat;
        Ok(Response::json(&json!({})))
    }

    fn news(&self, seen: u64) -> Response {
        let news = self.shared.board().news(seen);
        let status = &news.status;
        let activity =
            status.activity.after(news.still, news.monitor.running(), status.remote_host.as_deref());
        Response::json(&json!({
            "activity": activity,
            "seat": news.seat,
            "epoch": news.about.epoch,
            "serial": news.serial,
            "step": news.step,
            "status": *news.status,
            "standings": news.standings,
            "samples": news.samples.iter().map(|post| &**post).collect::<Vec<_>>(),
            "messages": news.messages.iter().map(|post| &**post).collect::<Vec<_>>(),
        }))
    }
}

/// Requires JSON, because a form cannot send it and another site's script needs a preflight request to do so.
fn parse<T: DeserializeOwned>(request: &Request) -> Result<T, Response> {
    let content_type = request.header("content-type").and_then(|value| value.split(';').next());
    if content_type != Some("application/json") {
        return Err(Response::refusal(415, "send application/json"));
    }
    serde_json::from_slice(&request.body)
        .map_err(|error| Response::refusal(400, &format!("the game cannot read this request: {error}")))
}

/// Another site can point a name of its own at this computer, but it cannot be an address or `localhost`.
/// Any port will do, since a tunnel may have changed it.
fn is_literal(host: &str) -> bool {
    let name =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    let bracketed = name.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
    name == "localhost"
        || name.parse::<Ipv4Addr>().is_ok()
        || bracketed.is_some_and(|name| name.parse::<Ipv6Addr>().is_ok())
}

/// Compares in constant time, so that the time does not reveal where they differ.
fn is_same_secret(given: &str, secret: &str) -> bool {
    let difference =
        given.bytes().zip(secret.bytes()).fold(0, |all, (a, b)| std::hint::black_box(all | (a ^ b)));
    given.len() == secret.len() && difference == 0
}

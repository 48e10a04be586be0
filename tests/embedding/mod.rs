//! What a game does from its own process, through the public library alone.

mod guide;
mod inspector;
mod server;
mod start_hash;
mod tools;

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::process::PATIENCE;

/// Sends one request to a page's URL on loopback, and gives the status and the body. Without a body it is a GET.
fn fetch(url: &str, body: Option<&str>) -> std::io::Result<(u16, String)> {
    let (host, path) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let mut stream = TcpStream::connect(host)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let method = if body.is_some() { "POST" } else { "GET" };
    let body = body.unwrap_or_default();
    let headers = format!("Host: {host}\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
    write!(stream, "{method} /{path} HTTP/1.1\r\n{headers}\r\n\r\n{body}")?;
    let mut response = String::new();
    stream.read_to_string(&mut response)?;
    Ok((response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.into()))
}

//! Repositories behind a real web server on loopback, which may misbehave.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use modstep_mods::{
    Goal, LoadOptions, Lock, NoBuilder, Notice, load_pack, lock_pack, sync_pack, write_index,
};
use tiny_http::Response;

use crate::support::{Scratch, assert_refused, labels};

/// Gets the file's name, how often it was asked for before, and its bytes. An error is a status.
type Answer = fn(&str, usize, Vec<u8>) -> Result<Vec<u8>, u16>;

/// Serves the folder `repo` until it is dropped.
pub struct Server {
    server: Arc<tiny_http::Server>,
    requests: Arc<Mutex<Vec<String>>>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start(scratch: &Scratch, answer: Answer) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let folder = scratch.path("repo");
        let incoming = server.clone();
        let log = requests.clone();
        let thread = std::thread::spawn(move || {
            for request in incoming.incoming_requests() {
                let file = request.url().trim_start_matches("/mods/").replace("%2B", "+");
                let earlier = log.lock().unwrap().iter().filter(|&other| *other == file).count();
                log.lock().unwrap().push(file.clone());
                let body = std::fs::read(folder.join(&file))
                    .map_err(|_| 404)
                    .and_then(|body| answer(&file, earlier, body));
                let (status, body) = body.map_or_else(|status| (status, Vec::new()), |body| (200, body));
                let _ = request.respond(Response::from_data(body).with_status_code(status));
            }
        });
        Self { server, requests, thread: Some(thread) }
    }

    pub fn ask_for(&self, scratch: &Scratch, mods: &str) {
        let address = format!("\"http://admin:secret@{}/mods/\"", self.server.server_addr());
        scratch.write("pack.toml", scratch.ask_for(mods).read("pack.toml").replace("\"repo\"", &address));
    }

    fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.server.unblock();
        self.thread.take().map(JoinHandle::join);
    }
}

fn serve(answer: Answer) -> (Scratch, Server) {
    let scratch = Scratch::new();
    scratch.publish("base 1.0.0+b1", "").publish("app", "[dependencies]\nbase = \"1\"").publish("other", "");
    write_index(&scratch.path("repo"), &LoadOptions::default()).unwrap();
    let server = Server::start(&scratch, answer);
    server.ask_for(&scratch, "app = \"1\"");
    (scratch, server)
}

fn cached_files(scratch: &Scratch) -> Vec<std::path::PathBuf> {
    std::fs::read_dir(scratch.path("cache/mods"))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn a_locked_pack_downloads_once_and_then_needs_no_server() {
    let (scratch, server) = serve(|_, _, body| Ok(body));
    let finished = Arc::new(Mutex::new(Vec::new()));
    let log = finished.clone();
    let listener = move |notice: Notice<'_>| match notice {
        Notice::Download { file, bytes, total_bytes } if bytes == total_bytes => {
            log.lock().unwrap().push(file.to_owned())
        }
        _ => {}
    };
    let options = LoadOptions { listener: Some(Arc::new(listener)), ..scratch.options() };
    let locked = lock_pack(&scratch.path(""), None, &options, &NoBuilder).unwrap().set;
    assert_eq!(*finished.lock().unwrap(), ["app-1.0.0.mod", "base-1.0.0+b1.mod"]);
    assert_eq!(server.take_requests().len(), 3);
    assert_eq!(load_pack(&scratch.path(""), &options, &NoBuilder).unwrap().hash(), locked.hash());
    assert_eq!(server.take_requests(), [""; 0]);

    std::fs::write(&cached_files(&scratch)[0], "rot").unwrap();
    assert_eq!(scratch.load().unwrap().hash(), locked.hash());
    assert_eq!(server.take_requests().len(), 2, "the index and the one damaged file");
}

#[test]
fn passing_trouble_is_retried() {
    let (scratch, _server) = serve(|file, earlier, body| match (file, earlier) {
        ("index.json", 0) => Err(503),
        ("app-1.0.0.mod", 0) => Ok(body[..body.len() / 2].to_vec()),
        _ => Ok(body),
    });
    assert_eq!(labels(&scratch.load().unwrap()), ["base 1.0.0+b1", "app 1.0.0"]);
}

#[track_caller]
fn check_bad_download(answer: Answer, cause: &str, requests: usize) {
    let (scratch, server) = serve(answer);
    let result = lock_pack(&scratch.path(""), None, &scratch.options(), &NoBuilder);
    assert!(!format!("{result:?}").contains("secret"), "the password is shown");
    assert_refused(result, &[cause]);
    assert_eq!(server.take_requests().len(), requests);
    assert!(cached_files(&scratch).is_empty() && !scratch.path("pack.lock").exists());
}

#[test]
fn a_truncated_download_is_never_kept() {
    check_bad_download(
        |file, _, body| Ok(if file.ends_with(".mod") { body[..100].to_vec() } else { body }),
        "cut short",
        5,
    );
}

#[test]
fn an_altered_download_is_never_kept() {
    let reversed = |file: &str, _, body: Vec<u8>| {
        Ok(if file.ends_with(".mod") { body.into_iter().rev().collect() } else { body })
    };
    check_bad_download(reversed, "app-1.0.0.mod|but the index says", 5);
}

#[test]
fn lasting_trouble_is_not_retried() {
    check_bad_download(
        |file, _, body| if file.ends_with(".mod") { Err(404) } else { Ok(body) },
        "status 404",
        2,
    );
    check_bad_download(
        |file, _, body| Ok(if file.ends_with(".mod") { vec![0; 1 << 20] } else { body }),
        "sent more than",
        2,
    );
    check_bad_download(|_, _, _| Ok("<html>".into()), "not a repository's index", 1);
    check_bad_download(|_, _, _| Ok(r#"{"format": 2}"#.into()), "needs a newer modstep", 1);
}

#[test]
fn an_index_cannot_lie_about_a_mod_or_lead_elsewhere() {
    fn edit(file: &str, body: Vec<u8>, old: &str, new: &str) -> Result<Vec<u8>, u16> {
        Ok(if file.ends_with(".mod") {
            body
        } else {
            String::from_utf8(body).unwrap().replace(old, new).into()
        })
    }
    check_bad_download(
        |file, _, body| edit(file, body, "\"1.0.0\"", "\"1.5.0\""),
        "but the index lists it as",
        2,
    );
    check_bad_download(|file, _, body| edit(file, body, "\"app-1", "\"../app-1"), "could lead out", 1);
}

#[test]
fn sync_fetches_only_what_is_lacking() {
    let (theirs, server) = serve(|_, _, body| Ok(body));
    server.ask_for(&theirs, "app = \"1\"\nother = \"1\"");
    let goal = lock_pack(&theirs.path(""), None, &theirs.options(), &NoBuilder).unwrap().set;
    let ours = Scratch::new();
    server.ask_for(&ours, "app = \"1\"");
    ours.load().unwrap();
    server.take_requests();

    let lock = Lock::read(&theirs.path("pack.lock")).unwrap();
    sync_pack(&ours.path(""), Some(Goal::from(lock)), &ours.options(), &NoBuilder).unwrap();
    assert_eq!(ours.load().unwrap().hash(), goal.hash());
    assert_eq!(server.take_requests(), ["index.json", "other-1.0.0.mod"]);
}

//! `modstep admin`.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::{Problem, Problems, Snapshot};
use clap::Args;
use serde_json::json;

use crate::cli::admin_link::{Address, Request, Upgrade, call};
use crate::cli::answer::Answer;
use crate::cli::options::parse_listen;
use crate::cli::serve::Config;
use crate::cli::state::{ADMIN_ADDRESS, ADMIN_KEY, State, read_json};

/// How long it waits for a server that is starting or stopping.
const PATIENCE: Duration = Duration::from_secs(60);
const GLANCE_INTERVAL: Duration = Duration::from_millis(20);

/// Look after a running server
#[derive(Args)]
pub struct Admin {
    #[command(subcommand)]
    request: Request,
    /// The server's config file [default: $MODSTEP_CONFIG, or else server.toml]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The server's state folder, in place of the config file
    #[arg(long, global = true, value_name = "DIR")]
    state: Option<PathBuf>,
    /// The admin's address of a server on another computer
    #[arg(long, global = true, value_name = "ADDR", value_parser = parse_listen, requires = "admin_key")]
    connect: Option<SocketAddr>,
    /// A copy of that server's admin.key
    #[arg(long, global = true, value_name = "FILE", requires = "connect")]
    admin_key: Option<PathBuf>,
}

impl Admin {
    pub fn run(mut self) -> Result<Answer, Problems> {
        if let Some((address, key_file)) = self.connect.zip(self.admin_key.as_ref()) {
            return call(address, key_file, &self.request);
        }
        let folder = self.folder()?;
        // The server has a working folder of its own.
        if let Request::Upgrade(Upgrade { pack: path, .. }) | Request::Restore { save: path } =
            &mut self.request
        {
            *path = std::path::absolute(&*path).map_err(modstep_mods::failed("find the file", path))?;
        }
        let Some(address) = address_of(&folder)? else { return without_server(&folder, &self.request) };
        let answer = call(address, &folder.join(ADMIN_KEY), &self.request)?;
        // So that whoever stops a server can start it again at once.
        let asked = Instant::now();
        while matches!(self.request, Request::Stop)
            && asked.elapsed() < PATIENCE
            && State::is_in_use(&folder)?
        {
            std::thread::sleep(GLANCE_INTERVAL);
        }
        Ok(answer)
    }

    fn folder(&self) -> Result<PathBuf, Problems> {
        if let Some(folder) = &self.state {
            return Ok(folder.clone());
        }
        let named = self.config.clone().or(std::env::var_os("MODSTEP_CONFIG").map(PathBuf::from));
        let usual = || Some(PathBuf::from("server.toml")).filter(|file| file.exists());
        let file = named.or_else(usual).ok_or_else(|| {
            Problem::new("there is no server.toml here, so it is not known which server is meant")
                .with_fix("add --config FILE or --state DIR, or set $MODSTEP_CONFIG")
        })?;
        Ok(Config::read(&file)?.state)
    }
}

/// `None` if no server holds the folder.
fn address_of(folder: &Path) -> Result<Option<SocketAddr>, Problem> {
    let asked = Instant::now();
    while State::is_in_use(folder)? {
        if let Some(Address { address }) = read_json(&folder.join(ADMIN_ADDRESS))? {
            return Ok(Some(address));
        } else if asked.elapsed() > PATIENCE {
            return Err(Problem::new("the server is still starting").with_fix("see its log, and try again"));
        }
        std::thread::sleep(GLANCE_INTERVAL);
    }
    Ok(None)
}

/// A way back must be open when the server cannot even start.
fn without_server(folder: &Path, request: &Request) -> Result<Answer, Problems> {
    if !matches!(request, Request::Rollback | Request::Restore { .. }) {
        let problem = Problem::new("the server is not running").in_file(folder);
        return Err(problem.with_fix("start it with `modstep serve`").into());
    }
    let mut state = State::open(folder)?;
    let era = match request {
        Request::Restore { save } => state.prepare(&Snapshot::read(save)?)?,
        _ => state.previous_era()?,
    };
    state.switch_to(&era)?;
    let text = format!("The server is not running. It goes on with era {} when it starts.", era.number);
    Ok(Answer::new(text, json!({ "era": era.number, "running": false })))
}

//! What can be typed at a running peer.

use std::io::{BufRead, Read};
use std::sync::mpsc::{self, Receiver};

use crate::session::{Session, Speed};
use crate::{Command, Problem, Problems, printable, value_from_json};

use crate::cli::terminal::Terminal;

const LINE_BYTES_MAX: u64 = 1 << 16;
const PROMPT_HELP: &str = "type `mod.command {\"argument\": 1}`, pause, resume, status or quit; \
    the host also has start, end, speed N|max, delay N|auto, cut, kick NUMBER and `host mod.command {...}`";

/// The thread ends with stdin, or with the process.
pub fn read_lines() -> Receiver<String> {
    let (sender, receiver) = mpsc::sync_channel(16);
    std::thread::spawn(move || {
        let mut line = Vec::new();
        while let Ok(1..) = std::io::stdin().lock().take(LINE_BYTES_MAX).read_until(b'\n', &mut line)
            && sender.send(String::from_utf8_lossy(&line).into_owned()).is_ok()
        {
            line.clear();
        }
    });
    receiver
}

pub fn run_line(session: &mut Session, line: &str, terminal: &Terminal) -> Result<(), Problems> {
    let (word, rest) =
        line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()));
    let number = || rest.parse().map_err(|_| Problem::new(format!("`{word}` takes a whole number")));
    match (word, session.rules()) {
        ("", _) => {}
        ("pause", _) => session.pause()?,
        ("resume", _) => session.resume()?,
        ("quit", _) => session.leave(),
        ("start", _) => session.start()?,
        ("end", _) => session.end()?,
        ("cut", _) => _ = session.cut()?,
        ("kick", _) => session.kick(number()?)?,
        ("speed" | "delay", Some(mut rules)) => {
            match (word, rest) {
                ("speed", _) => rules.speed = rest.parse::<Speed>()?.0,
                (_, "auto") => rules.adapt_delay(),
                _ => rules.fix_delay(number()?),
            }
            session.set_rules(&rules)?;
        }
        ("status", _) => {
            terminal.note(&format!("step {}", session.step().unwrap_or(0)));
            if let Some(running) = session.running_system() {
                let seconds = running.time.as_secs_f64();
                terminal
                    .note(&printable(&format!("  `{}` has been running for {seconds:.1} s", running.system)));
            }
            for member in session.members() {
                terminal.note(&format!(
                    "  {}: {}, {}, key {}",
                    member.number,
                    member,
                    format!("{:?}", member.presence).to_lowercase(),
                    member.key
                ));
            }
        }
        ("host", _) => session.send(&parse_command(None, rest)?)?,
        _ if word.contains('.') => session.send(&parse_command(Some(0), line)?)?,
        _ => return Err(Problem::new(PROMPT_HELP).into()),
    }
    Ok(())
}

fn parse_command(seat: Option<u32>, line: &str) -> Result<Command, Problem> {
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, "{}"));
    let mut command = Command::from_host(name);
    command.seat = seat;
    command.arguments = value_from_json(arguments).map_err(|problem| {
        Problem::new(format!("the arguments are not JSON: {}", printable(problem.message())))
            .with_kind(problem.kind())
    })?;
    Ok(command)
}

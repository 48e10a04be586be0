//! Real sockets: what stalls, floods and idle callers cost a host.

use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use modstep_net::limits::{HANDSHAKES_MAX, MESSAGES_BURST, WINDOW_BYTES};
use modstep_net::{
    Config, Connections, Credentials, Driver, Event, Input, Ledger, Message, Output, Peer, Rules,
    SeatRequest, SecretKey,
};

use crate::toy::{IDENTITY, Toy};

/// Only a test that is failing waits this long, so nothing here ends by a timeout.
const PATIENCE: Duration = Duration::from_secs(60);
const SAVE_BYTES: usize = 16 << 20;

fn tcp(key: u8, listen: Option<SocketAddr>) -> Connections {
    Connections::tcp(Credentials { key: SecretKey([key; 32]), password: None }, listen, 2 * PATIENCE).unwrap()
}

fn config(key: u8) -> Config {
    let config = Config::new(SecretKey([key; 32]).public(), "peer".into(), SeatRequest::Any, IDENTITY.into());
    Config { timeout: 2 * PATIENCE, ..config }
}

fn host(padding_bytes: usize) -> (Driver<Toy>, SocketAddr) {
    let (game, rules) =
        (Toy { padding_bytes, ..Toy::default() }, Rules { speed: Some(500), ..Rules::default() });
    let tcp = tcp(1, Some(([127, 0, 0, 1], 0).into()));
    let address = tcp.address().unwrap();
    (Driver::new(Peer::host(config(1), game, Ledger::new(7, 0), [], rules).unwrap(), tcp), address)
}

fn joiner(key: u8, address: SocketAddr) -> Driver<Toy> {
    Driver::new(Peer::join(config(key), Toy::default(), vec![address.into()]), tcp(key, None))
}

#[track_caller]
fn until(host: &mut Driver<Toy>, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < PATIENCE);
        host.poll(Duration::from_millis(1));
    }
}

/// Someone joins, and plays until a check has agreed.
fn admits_a_player(host: &mut Driver<Toy>, address: SocketAddr) {
    let mut player = joiner(9, address);
    until(host, || {
        let is_agreed =
            std::iter::from_fn(|| player.poll(Duration::ZERO)).any(|event| matches!(event, Event::Agreed(_)));
        is_agreed && player.peer.player().is_some()
    });
}

#[test]
fn a_joiner_that_stops_reading_is_sent_one_window_and_holds_up_nobody() {
    let (mut host, address) = host(SAVE_BYTES);
    let mut stalled = joiner(2, address);
    until(&mut host, || matches!(stalled.poll(Duration::ZERO), Some(Event::Downloading { .. })));
    admits_a_player(&mut host, address);
    let for_the_stalled = host.connections.traffic().sent_bytes - SAVE_BYTES as u64;
    assert!(for_the_stalled < 2 * WINDOW_BYTES, "{for_the_stalled}");
}

#[test]
fn idle_callers_displace_each_other_and_not_a_player() {
    let (mut host, address) = host(0);
    let mut callers = Vec::new();
    while callers.len() < HANDSHAKES_MAX + 10 {
        callers.push(TcpStream::connect(address).unwrap());
        let caller = &callers[callers.len() - 1];
        caller.set_nonblocking(true).unwrap();
        until(&mut host, || caller.peek(&mut [0]).is_ok());
    }
    admits_a_player(&mut host, address);
    let is_closed = |mut caller: &TcpStream| std::io::copy(&mut caller, &mut std::io::sink()).is_ok();
    assert!(is_closed(&callers[0]) && !is_closed(&callers[HANDSHAKES_MAX]));
}

#[test]
fn a_flood_loses_its_link() {
    let (mut host, address) = host(0);
    let mut flooder = tcp(2, None);
    flooder.handle_output(Output::Dial(address.into()));
    until(&mut host, || {
        flooder.exchange(Duration::ZERO);
        match flooder.poll_input() {
            Some(Input::Opened(link, _)) => (0..10 * MESSAGES_BURST).for_each(|_| {
                flooder.handle_output(Output::Send(link, Message::Heartbeat.to_bytes().into()))
            }),
            input => return matches!(input, Some(Input::Closed(_))),
        }
        false
    });
    admits_a_player(&mut host, address);
}

/// A slow computer only makes the count lower.
#[test]
fn an_idle_link_lets_its_owner_sleep() {
    const WAIT: Duration = Duration::from_millis(50);
    let (mut listener, mut caller) = (tcp(1, Some(([127, 0, 0, 1], 0).into())), tcp(2, None));
    caller.handle_output(Output::Dial(listener.address().unwrap().into()));
    let started = Instant::now();
    while !matches!(caller.poll_input(), Some(Input::Opened(..))) {
        assert!(started.elapsed() < PATIENCE);
        listener.exchange(Duration::from_millis(1));
        caller.exchange(Duration::from_millis(1));
    }
    let (started, mut wakes) = (Instant::now(), 0);
    while started.elapsed() < 10 * WAIT {
        caller.exchange(WAIT);
        assert!(caller.poll_input().is_none());
        wakes += 1;
    }
    assert!(wakes <= 30, "{wakes}");
}

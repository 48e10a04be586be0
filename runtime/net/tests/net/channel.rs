//! The encrypted connection.

use modstep_net::limits::MESSAGE_BYTES_MAX;
use modstep_net::{Channel, Credentials, LinkError, PROTOCOL_VERSION, SecretKey};

fn channel(key: u8, password: Option<&str>, is_dialer: bool) -> Channel {
    Channel::new(&Credentials { key: SecretKey([key; 32]), password: password.map(String::from) }, is_dialer)
}

fn pass(from: &mut Channel, to: &mut Channel) -> Result<Vec<Vec<u8>>, LinkError> {
    let mut messages = Vec::new();
    // In odd pieces, as TCP may deliver them.
    for piece in std::mem::take(from.poll_bytes()).chunks(7) {
        to.handle_bytes(piece, &mut messages)?;
    }
    Ok(messages)
}

/// The error is the dialer's.
fn connect(passwords: [Option<&str>; 2]) -> Result<[Channel; 2], LinkError> {
    let (mut dialer, mut listener) = (channel(1, passwords[0], true), channel(2, passwords[1], false));
    for _ in 0..3 {
        _ = pass(&mut dialer, &mut listener);
        pass(&mut listener, &mut dialer)?;
    }
    Ok([dialer, listener])
}

#[test]
fn each_side_learns_the_others_key_and_messages_cross_encrypted() {
    let [mut dialer, mut listener] = connect([Some("secret"); 2]).unwrap();
    assert_eq!(dialer.remote(), Some((SecretKey([2; 32]).public(), true)));
    assert_eq!(listener.remote(), Some((SecretKey([1; 32]).public(), true)));
    let messages = [b"attack at dawn".repeat(5000), Vec::new(), vec![1]];
    messages.iter().for_each(|message| dialer.send(message));
    assert!(!dialer.poll_bytes().windows(6).any(|bytes| bytes == b"attack"));
    assert_eq!(pass(&mut dialer, &mut listener).unwrap(), messages);

    dialer.send(b"retreat");
    dialer.poll_bytes()[5] ^= 1;
    assert!(matches!(pass(&mut dialer, &mut listener), Err(LinkError::Broken(_))));
}

#[test]
fn passwords_must_match() {
    assert_eq!(connect([Some("guess"), Some("secret")]).err(), Some(LinkError::WrongPassword));
    assert_eq!(connect([Some("secret"), None]).err(), Some(LinkError::NoPassword));
    let [_, listener] = connect([None, Some("secret")]).unwrap();
    assert!(matches!(listener.remote(), Some((_, false))));
}

#[test]
fn another_release_garbage_and_an_oversized_message_are_refused_at_their_first_bytes() {
    let hear = |bytes: &[u8]| channel(2, None, false).handle_bytes(bytes, &mut Vec::new()).unwrap_err();
    assert_eq!(hear(b"G"), LinkError::NotModstep);
    assert_eq!(
        hear(&[b"modstep\n", &PROTOCOL_VERSION.to_le_bytes()[..], &[255, 255]].concat()),
        LinkError::NotModstep
    );
    assert_eq!(
        hear(b"modstep\n\x63\0\0\0").to_string(),
        "the version of the protocol is 2 here and 99 there"
    );

    let [mut dialer, mut listener] = connect([None; 2]).unwrap();
    dialer.send(&vec![0; MESSAGE_BYTES_MAX + 1]);
    let first_frame = &dialer.poll_bytes()[..2 + usize::from(u16::MAX)];
    assert!(listener.handle_bytes(first_frame, &mut Vec::new()).is_err());
}

//! A slow link: it carries one connection over loopback, and ends with it.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

/// An address that leads to `to`, with each packet held up by `delay`.
pub fn delayed(to: SocketAddr, delay: Duration) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        let (near, far) = (listener.accept().unwrap().0, TcpStream::connect(to).unwrap());
        thread::scope(|scope| {
            scope.spawn(|| carry(&near, &far, delay));
            carry(&far, &near, delay);
        });
    });
    address
}

fn carry(mut from: &TcpStream, mut to: &TcpStream, delay: Duration) {
    let mut buffer = vec![0; 1 << 16];
    _ = to.set_nodelay(true);
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        thread::sleep(delay);
        if to.write_all(&buffer[..count]).is_err() {
            break;
        }
    }
    _ = to.shutdown(Shutdown::Write);
}

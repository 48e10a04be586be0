//! A slow link over loopback.

use std::hash::{BuildHasher, RandomState};
use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::sync_channel;
use std::thread;
use std::time::{Duration, Instant};

/// It takes connections until it is dropped. Each is carried until one of its sides closes.
pub struct SlowLink {
    pub address: SocketAddr,
    is_closed: Arc<AtomicBool>,
}

impl SlowLink {
    /// Leads to `to`, and holds each packet up for a random time, in each direction.
    pub fn new(to: SocketAddr, milliseconds: RangeInclusive<u64>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let link = Self { address: listener.local_addr().unwrap(), is_closed: Arc::default() };
        let is_closed = link.is_closed.clone();
        thread::spawn(move || {
            for near in listener.incoming().take_while(|_| !is_closed.load(SeqCst)).flatten() {
                let Ok(far) = TcpStream::connect(to) else { continue };
                let milliseconds = milliseconds.clone();
                thread::spawn(move || {
                    thread::scope(|scope| {
                        scope.spawn(|| carry(&near, &far, &milliseconds));
                        carry(&far, &near, &milliseconds);
                    });
                });
            }
        });
        link
    }
}

impl Drop for SlowLink {
    fn drop(&mut self) {
        self.is_closed.store(true, SeqCst);
        // This wakes the thread that accepts.
        _ = TcpStream::connect(self.address);
    }
}

fn carry(mut from: &TcpStream, mut to: &TcpStream, milliseconds: &RangeInclusive<u64>) {
    let (sender, packets) = sync_channel::<(Instant, Vec<u8>)>(256);
    _ = to.set_nodelay(true);
    thread::scope(|scope| {
        scope.spawn(move || {
            for (due, packet) in packets {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                if to.write_all(&packet).is_err() {
                    break;
                }
            }
            _ = to.shutdown(Shutdown::Write);
        });
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            let jitter = RandomState::new().hash_one(()) % (milliseconds.end() - milliseconds.start() + 1);
            let due = Instant::now() + Duration::from_millis(milliseconds.start() + jitter);
            if sender.send((due, buffer[..count].into())).is_err() {
                break;
            }
        }
        drop(sender);
    });
}

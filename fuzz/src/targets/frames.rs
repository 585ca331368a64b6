//! A socket's frames come out as they went in however the bytes are cut, whatever follows them.

use crate::input::{Input, Vocabulary};
use ipc::{Connection, Frame};
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

#[rustfmt::skip]
const WORDS: Vocabulary =
    &["m", "o", "h", "d", "u", "\0\0\0\0", "\x02\0\0\0", "\x04\0\0\0", "\"\"", "\"é\"", "\n", "\x7f\x7f\0\0"];

/// A message, or raw bytes.
type Sent = Result<String, Vec<u8>>;

pub fn check(mut input: Input) {
    let (is_server, chunk) = (input.below(2) == 0, 1 + input.below(12));
    let sent = input.several(4, |input| match (input.below(2), input.phrase(WORDS)) {
        (0, message) => Ok(message),
        (_, bytes) => Err(bytes.into_bytes()),
    });
    let (socket, mut wire) = UnixStream::pair().unwrap();
    let mut sender = end(socket, !is_server);
    for frame in &sent {
        match frame {
            Ok(message) => sender.queue(message),
            Err(bytes) => sender.queue_bytes(bytes),
        }
    }
    assert!(sender.flush());
    drop(sender);
    let mut bytes = Vec::new();
    wire.read_to_end(&mut bytes).unwrap();
    assert_eq!(receive(&bytes, is_server, chunk), sent);

    bytes.extend(input.bytes(WORDS));
    let received = receive(&bytes, is_server, chunk);
    assert!(received.starts_with(&sent), "{}", bytes.escape_ascii());
    assert_eq!(receive(&bytes, is_server, 4096), received, "{}", bytes.escape_ascii());
}

fn end(socket: UnixStream, is_server: bool) -> Connection {
    if is_server { Connection::serving(socket, 2) } else { Connection::calling(socket) }.unwrap()
}

fn receive(bytes: &[u8], is_server: bool, chunk: usize) -> Vec<Sent> {
    let (socket, mut wire) = UnixStream::pair().unwrap();
    let (mut receiver, mut received) = (end(socket, is_server), Vec::new());
    for part in bytes.chunks(chunk) {
        if receiver.is_closed() {
            break;
        }
        wire.write_all(part).unwrap();
        receiver.fill();
        while let Some(frame) = receiver.take() {
            match frame {
                Frame::Message(message) => received.push(Ok(message)),
                Frame::Bytes(bytes) => received.push(Err(bytes.to_vec())),
                Frame::NotUnderstood => assert!(!is_server),
            }
        }
    }
    received
}

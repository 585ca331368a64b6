use crate::{Connection, FIRST_VERSION, Frame, Listener};
use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

fn after(milliseconds: u64) -> Instant {
    Instant::now() + Duration::from_millis(milliseconds)
}

fn pair() -> (Connection, Connection) {
    let (client, server) = UnixStream::pair().unwrap();
    (Connection::calling(client).unwrap(), Connection::serving(server, 7).unwrap())
}

#[test]
fn an_unknown_request_is_answered_and_the_next_is_served() {
    let (mut client, mut server) = pair();
    client.queue(&"not a number");
    client.send(&5, after(9000)).unwrap();
    assert_eq!(server.receive_message::<u8>(None).unwrap(), 5);
    server.queue(&"an event of a later version");
    server.queue_bytes(b"text");
    server.send(&6, after(9000)).unwrap();
    assert_eq!(client.receive::<u8>(None).unwrap(), Frame::NotUnderstood);
    assert_eq!(client.receive::<u8>(None).unwrap(), Frame::Bytes(b"text"));
    assert_eq!(client.receive::<u8>(None).unwrap(), Frame::Message(6));
    assert_eq!(client.version(), Some(7));
}

#[test]
fn a_server_that_does_not_greet_is_sent_only_the_request() {
    let (client, mut server) = UnixStream::pair().unwrap();
    let mut client = Connection::calling(client).unwrap();
    client.send(&5, after(9000)).unwrap();
    server.write_all(b"m\x01\0\0\x006").unwrap();
    assert_eq!(client.receive_message::<u8>(None).unwrap(), 6);
    assert_eq!(client.version(), Some(FIRST_VERSION));
    drop(client);
    let mut sent = Vec::new();
    server.read_to_end(&mut sent).unwrap();
    assert_eq!(sent, b"m\x01\0\0\x005");
}

#[test]
fn a_stopped_server_hangs_nobody_and_learns_that_the_client_gave_up() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("socket");
    let listener = Listener::bind(&path, 2).unwrap();
    let mut client = Connection::connect(&path, after(9000)).unwrap();
    client.send(&5, after(9000)).unwrap();
    assert_eq!(client.receive::<u8>(Some(after(5))).unwrap_err().kind(), ErrorKind::TimedOut);
    client.queue_bytes(&vec![0; 4 << 20]);
    assert_eq!(client.drain(after(5)).unwrap_err().kind(), ErrorKind::TimedOut);
    drop(client);

    let mut server = listener.accept().unwrap();
    assert_eq!(server.receive_message::<u8>(None).unwrap(), 5);
    server.queue(&"heard");
    assert!(!server.flush());
    assert!(listener.accept().is_none() && listener.is_reachable());
    std::fs::remove_file(path).unwrap();
    assert!(!listener.is_reachable());
}

#[test]
fn descriptors_stay_with_their_message() {
    let (mut client, mut server) = pair();
    let null = |count| (0..count).map(|_| File::open("/dev/null").unwrap().into());
    let (mut reader, writer) = std::io::pipe().unwrap();
    client.attach(null(2));
    client.queue(&"unknown");
    client.attach(null(40));
    client.queue(&1);
    client.attach([writer.into()]);
    client.send(&2, after(9000)).unwrap();

    assert_eq!(server.receive_message::<u8>(None).unwrap(), 1);
    assert_eq!(server.take_descriptors().len(), 40);
    assert_eq!(server.receive_message::<u8>(None).unwrap(), 2);
    File::from(server.take_descriptors().remove(0)).write_all(b"through").unwrap();
    assert_eq!(std::io::read_to_string(&mut reader).unwrap(), "through");
}

#[test]
fn a_stream_that_is_not_frames_ends_the_connection() {
    let (mut client, server) = UnixStream::pair().unwrap();
    let mut server = Connection::serving(server, 2).unwrap();
    client.write_all(b"GET / HTTP/1.1\r\n").unwrap();
    assert_eq!(server.receive::<u8>(None).unwrap_err().kind(), ErrorKind::UnexpectedEof);
}

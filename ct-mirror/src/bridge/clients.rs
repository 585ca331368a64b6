//! The programs that are connected to the bridge. None of them can hold up the session.

use super::port::Port;
use bridge::protocol::{Event, Reply, Request};
use claude::mods::Order;
use ipc::{Connection, Frame, Listener};
use rustix::event::PollFd;
use serde::Serialize;
use std::collections::BTreeMap;

/// A subscriber that falls this many bytes behind is dropped.
const LARGEST_BACKLOG: usize = 32 << 20;

pub type ClientId = u64;

#[derive(Default)]
pub struct Clients {
    connected: BTreeMap<ClientId, Client>,
    count: u64,
    /// What the mod was last told.
    is_streaming: Option<bool>,
}

struct Client {
    connection: Connection,
    is_subscriber: bool,
}

impl Clients {
    pub fn accept(&mut self, listener: &Listener) {
        while let Some(connection) = listener.accept() {
            self.count += 1;
            self.connected.insert(self.count, Client { connection, is_subscriber: false });
        }
    }

    pub fn poll_fds(&self) -> impl Iterator<Item = PollFd<'_>> {
        self.connected.values().map(|client| client.connection.poll_fd())
    }

    /// `ready` has an entry for each of [`Clients::poll_fds`].
    pub fn requests(&mut self, ready: &[bool]) -> Vec<(ClientId, Request)> {
        let mut requests = Vec::new();
        for ((&id, client), _) in self.connected.iter_mut().zip(ready).filter(|(_, ready)| **ready)
        {
            client.connection.exchange();
            while let Some(frame) = client.connection.take() {
                if let Frame::Message(request) = frame {
                    requests.push((id, request));
                }
            }
        }
        self.connected.retain(|_, Client { connection, .. }| {
            !connection.is_closed() && connection.backlog() < LARGEST_BACKLOG
        });
        self.stream_if_followed();
        requests
    }

    fn stream_if_followed(&mut self) {
        let on = self.connected.values().any(|client| client.is_subscriber);
        if self.is_streaming.replace(on) != Some(on) {
            Port::order(Order::Stream { on });
        }
    }

    /// False if the client has given up, so that its request must not be carried out.
    pub fn subscribe(&mut self, client: ClientId) -> bool {
        self.connected.entry(client).and_modify(|client| client.is_subscriber = true);
        self.stream_if_followed();
        self.send(client, &Reply::Yes)
    }

    /// True if the message has gone out.
    pub fn send(&mut self, client: ClientId, message: &impl Serialize) -> bool {
        self.connected.get_mut(&client).is_some_and(|client| client.send(message))
    }

    pub fn publish(&mut self, event: &Event) {
        for client in self.connected.values_mut().filter(|client| client.is_subscriber) {
            client.send(event);
        }
    }
}

impl Client {
    fn send(&mut self, message: &impl Serialize) -> bool {
        self.connection.queue(message);
        self.connection.flush()
    }
}

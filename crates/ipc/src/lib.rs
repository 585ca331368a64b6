//! How claude-term's processes talk to each other over Unix sockets.
//!
//! Both ends hold a [`Connection`], which never blocks by itself. A client calls
//! [`Connection::connect`], then [`Connection::send`] and [`Connection::receive`], each with a
//! deadline, so that a stopped server cannot hang it. A server takes connections from a [`Listener`]
//! and, in its `poll` loop, calls [`Connection::exchange`], [`Connection::take`] and
//! [`Connection::queue`], so that a stopped client cannot hang it.
//!
//! A frame is a kind byte, a little-endian `u32` length and a body: a JSON message, or raw bytes.
//!
//! Old and new processes meet after every upgrade, so:
//! - A server's first frame is a greeting with its version. A client need not wait for it.
//! - A server answers a request that it cannot read with [`Frame::NotUnderstood`], and serves on.
//! - A client skips what it cannot read.
//! - A server that does not greet has [`FIRST_VERSION`]. It drops a client whose request it does
//!   not know, which is why clients do not greet.

mod connection;
mod frame;
mod listener;
mod socket;
#[cfg(test)]
mod tests;

pub use connection::Connection;
pub use frame::Frame;
pub use listener::Listener;

/// Each protocol counts its own versions.
pub type Version = u32;

pub const FIRST_VERSION: Version = 1;

//! The console: its guards over plain sockets, and its page in Chromium.

mod access;
mod commands;
mod conversations;
mod first_use;
mod live;
mod soak;
mod support;
mod terminals;

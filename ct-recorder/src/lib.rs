//! The server of one window.

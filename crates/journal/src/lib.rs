//! The record of commands.

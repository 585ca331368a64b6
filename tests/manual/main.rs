//! What the manual promises: its examples, the scripts in `examples/`, tab completion,
//! and the words of help and errors.

mod completion;
mod examples;
mod messages;
mod pages;
mod stage;

//! What the manual promises: its examples, the scripts in `examples/`, and tab completion.

mod completion;
mod examples;
mod pages;
mod stage;

//! Shells and dotfiles as people really have them.

mod moving;
mod variables;

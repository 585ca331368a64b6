//! Shells and dotfiles as people really have them.

mod dotfiles;
mod ending;
mod moving;
mod records;
mod variables;

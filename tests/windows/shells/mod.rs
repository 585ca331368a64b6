//! Shells and dotfiles as people really have them.

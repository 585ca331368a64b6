//! Runs a line as Claude Code would, on a given terminal, and collects what it exported.

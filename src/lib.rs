//! The `claude-term` command: manages windows and the installation.

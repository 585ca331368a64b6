//! Claude Code sessions: their events, drivers and permission requests.

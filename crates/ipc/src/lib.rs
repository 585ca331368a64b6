//! One framing for every socket, with a version in its greeting.

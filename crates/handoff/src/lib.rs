//! Hands a command to the person.

//! Shows the journal of commands.

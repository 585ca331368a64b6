//! Everything that needs the person.

//! Every session, terminal and login in a browser.

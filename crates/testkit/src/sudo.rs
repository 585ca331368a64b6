//! A stand-in for sudo, which could not ask root, or an account with no password, for one.

/// Takes any password of seven characters, and remembers it as `timestamp_type=global` does.
/// `~/rules` is what `sudo -l` lists.
pub const SUDO: &str = r#"#!/bin/sh
while :; do
    case $1 in -n) never=1 ;; -k) fresh=1 ;; -l) list=1 ;; -u) shift ;; *) break ;; esac
    shift
done
[ "$fresh" ] && [ $# = 0 ] && exec rm -f ~/ticket
if [ "$list" ]; then
    [ -e ~/rules ] || exit 1
    [ $# = 0 ] && exec cat ~/rules
    exec echo "/usr/bin/$*"
fi
if ! grep -qsE "NOPASSWD: (ALL|/usr/bin/$1)" ~/rules && { [ "$fresh" ] || [ ! -e ~/ticket ]; }; then
    [ "$never" ] || [ ! -t 0 ] && { echo 'sudo: a password is required' >&2; exit 1; }
    stty -echo; printf '[sudo] password: '; read -r typed; stty echo; echo
    [ "${#typed}" = 7 ] || exit 1
    touch ~/ticket
fi
exec "$@"
"#;

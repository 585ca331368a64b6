# shellcheck shell=bash
# Prints the exported variables, then each definition under a letter for its kind. NULs part them.
__ct_state() (
  \builtin set +euxf; \builtin unset IFS; \builtin trap - ERR DEBUG RETURN;
  \builtin printf 'state\0'; /usr/bin/env -0 || \builtin exit; \builtin printf '\0';
  for __ct_name in $(\builtin compgen -A function); do
    \builtin printf 'f%s\0' "$__ct_name"; \builtin declare -f -- "$__ct_name"; \builtin printf '\0';
  done;
  for __ct_name in $(\builtin compgen -a); do
    \builtin printf 'a%s\0' "$__ct_name"; \builtin alias -- "$__ct_name"; \builtin printf '\0';
  done;
  for __ct_name in $(\builtin compgen -v); do
    \builtin printf 'v%s\0' "$__ct_name"; \builtin declare -p -- "$__ct_name"; \builtin printf '\0';
  done;
  \builtin printf '\0';
);

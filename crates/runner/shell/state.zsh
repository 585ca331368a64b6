# Prints the exported variables, then each definition under a letter for its kind. NULs part them.
__ct_state() (
  \builtin emulate -R zsh;
  \builtin printf 'state\0'; /usr/bin/env -0 || \builtin exit; \builtin printf '\0';
  for __ct_name in ${(k)functions}; do
    \builtin printf 'f%s\0' $__ct_name; \builtin typeset -f -- $__ct_name; \builtin printf '\0';
  done;
  for __ct_name in ${(k)aliases}; do
    \builtin printf 'a%s\0' $__ct_name; \builtin alias -L -- $__ct_name; \builtin printf '\0';
  done;
  for __ct_name in ${(k)parameters[(R)(scalar|array|association|integer|float)]}; do
    \builtin printf 'v%s\0' $__ct_name; \builtin typeset -p -- $__ct_name; \builtin printf '\0';
  done;
  \builtin printf '\0';
);

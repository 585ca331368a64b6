# shellcheck shell=bash
# direnv and mise set a directory's variables from the prompt, which a call's shell never shows.
# So they are asked here, and again after each `cd`.
if [ -n "${__ct_direnv-}${__ct_mise-}" ]; then
  __ct_follow() {
    [ -z "${__ct_direnv-}" ] || \builtin eval "$(\command direnv export bash 2>/dev/null)";
    [ -z "${__ct_mise-}" ] || \builtin eval "$(\command mise hook-env -s bash 2>/dev/null)";
    \builtin return 0;
  };
  __ct_follow;
  if [ -n "${ZSH_VERSION-}" ]; then
    chpwd_functions+=(__ct_follow);
  else
    for __ct in cd pushd popd; do
      \builtin declare -F "$__ct" >/dev/null || \builtin eval "function $__ct { \\builtin $__ct \"\$@\" && __ct_follow; }";
    done;
  fi;
fi;

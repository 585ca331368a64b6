# Read as .zprofile, between the system's profile and the user's.

builtin eval "${__ct_give_back:-unset ZDOTDIR}"
unset __ct_give_back
builtin . "$__ct_dir/path.sh"
[[ ! -r ${ZDOTDIR-$HOME}/.zprofile ]] || builtin . "${ZDOTDIR-$HOME}/.zprofile"

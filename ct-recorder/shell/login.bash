# shellcheck shell=bash disable=SC1090,SC1091,SC2154
# The start of a bash window. A login bash ignores --rcfile, but in POSIX mode it reads $ENV and
# nothing else; this file leaves that mode and reads what a login would.

builtin set +o posix
builtin shopt -u inherit_errexit shift_verbose 2>/dev/null
builtin printf '\e]7717;%s;B\a' "$__ct_nonce"
if [[ ${CLAUDE_TERM_ENV+set} ]]; then ENV=$CLAUDE_TERM_ENV; else builtin unset ENV; fi
builtin unset CLAUDE_TERM_ENV
[[ $HISTFILE != ~/.sh_history ]] || HISTFILE=~/.bash_history

[[ ! -r /etc/profile ]] || . /etc/profile
builtin . "$__ct_dir/path.sh"
for __ct_file in ~/.bash_profile ~/.bash_login ~/.profile ~/.bashrc; do
    [[ -r $__ct_file ]] && break
done
[[ ! -r $__ct_file ]] || builtin . "$__ct_file"
builtin unset __ct_file

builtin . "$__ct_dir/hooks.bash"

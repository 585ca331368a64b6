# shellcheck shell=sh disable=SC1090,SC1091,SC2154
# The start of a plain POSIX shell's window, read as $ENV after the login files.

. "$__ct_dir/path.sh"
if [ "${CLAUDE_TERM_ENV+set}" ]; then ENV=$CLAUDE_TERM_ENV; else unset ENV; fi
unset CLAUDE_TERM_ENV
__ct_file=${ENV-${KSH_VERSION:+$HOME/.kshrc}}
[ ! -r "$__ct_file" ] || . "$__ct_file"
"$__ct_recorder" initial "$__ct_dir"
unset __ct_file __ct_dir __ct_recorder

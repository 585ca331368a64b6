# The start of a zsh window, read as .zshenv. It hands ZDOTDIR back, so that zsh reads the user's
# own files, and has the hooks loaded after them.

if (( ${+CLAUDE_TERM_ZDOTDIR} )); then ZDOTDIR=$CLAUDE_TERM_ZDOTDIR; else unset ZDOTDIR; fi
unset CLAUDE_TERM_ZDOTDIR
if [[ -o interactive ]]; then
    builtin printf '\e]7717;%s;B\a' "$__ct_nonce"
    builtin sched +0 'builtin . "$__ct_dir/hooks.zsh"; __ct_end'
fi
[[ ! -r ${ZDOTDIR-$HOME}/.zshenv ]] || builtin . "${ZDOTDIR-$HOME}/.zshenv"

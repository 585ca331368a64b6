# The start of a zsh window, read as .zshenv. It hands ZDOTDIR back, so that zsh reads the user's
# own files, and has the hooks loaded after them.

if (( ${+CLAUDE_TERM_ZDOTDIR} )); then ZDOTDIR=$CLAUDE_TERM_ZDOTDIR; else unset ZDOTDIR; fi
unset CLAUDE_TERM_ZDOTDIR
if [[ -o interactive ]]; then
    builtin printf '\e]7717;%s;B\a' "$__ct_nonce"
    # zsh has no hook for the end of the dotfiles, but calls `precmd` before any other prompt hook.
    precmd() { [[ -e $__ct_dir/initial ]] || "$__ct_recorder" initial "$__ct_dir" }
    __ct_precmd=$functions[precmd]
    builtin sched +0 '[[ ${functions[precmd]-} != "$__ct_precmd" ]] || unfunction precmd; unset __ct_precmd'
    builtin sched +0 'builtin . "$__ct_dir/hooks.zsh"; __ct_end'
fi
[[ ! -r ${ZDOTDIR-$HOME}/.zshenv ]] || builtin . "${ZDOTDIR-$HOME}/.zshenv"

# ZDOTDIR is ours once more, so that PATH can be mended after the system's profile.
if [[ -o login && -o rcs ]]; then
    __ct_give_back="${ZDOTDIR+ZDOTDIR=${(qq)ZDOTDIR}}"
    CLAUDE_TERM_PATH=$PATH ZDOTDIR=$__ct_dir
fi

# Marks where commands start and end, and loads the agent's command when its key arrives.

# The user's aliases and parsing options must not reach into these functions.
__ct_parsing=
for __ct_option in aliases ignorebraces ignoreclosebraces shglob; do
    __ct_parsing+="options[$__ct_option]=${options[$__ct_option]};"
    \builtin unsetopt $__ct_option
done

# __ct_id is 0 for the person's commands.
typeset -g __ct_id=0 __ct_last=0 __ct_running=1 __ct_greeted= __ct_command= __ct_shown=
typeset -g __ct_until_start= __ct_until_end= __ct_closes=
builtin . "$__ct_dir/confine.sh"
(( ! ${+functions[exit]} && ! ${+functions[trap]} )) || __ct_shadowed=$(builtin functions exit trap)
[[ -e $__ct_dir/initial ]] || "$__ct_recorder" initial "$__ct_dir"

__ct_mark() { builtin printf '\e]7717;%s;%s\a' "$__ct_nonce" "$1" >/dev/tty }

# Gives back a variable that was lent to the agent's command, unless the command set it itself.
__ct_return() {
    [[ ${(P)1-} == "$2" ]] || return 0
    if (( $# > 2 )); then typeset -g "$1=$3"; else unset "$1"; fi
}

# Dotfiles and prompt frameworks reassign hooks and keymaps, so they are put back at every prompt.
__ct_hook() {
    emulate -L zsh
    typeset -ga precmd_functions preexec_functions zshexit_functions
    precmd_functions=(__ct_end ${precmd_functions:#__ct_end})
    preexec_functions=(${preexec_functions:#__ct_start} __ct_start)
    zshexit_functions=(${zshexit_functions:#__ct_farewell} __ct_farewell)
    local keymap
    for keymap in main emacs viins vicmd; do bindkey -M $keymap '\e[24;8~' __ct_load '\e[21;8~' __ct_stash; done
}

__ct_start() {
    builtin eval "$__ct_until_start"
    __ct_until_start= __ct_running=1
    [[ ${3-} != exec* ]] || __ct_follow_exec "$3"
    # This runs before the prompt even if the command empties precmd_functions.
    builtin sched +0 __ct_end
    [[ $__ct_id == 0 || -n $__ct_closes ]] || __ct_confine
    builtin print -rn -- "$__ct_shown"
    __ct_mark "S;$__ct_id;${#jobstates[@]}"
}

# Lets `exec zsh` start the way this window did.
__ct_follow_exec() {
    emulate -L zsh
    [[ $1 == 'exec '*(SHELL|zsh)* && $1 != *[\;\&]* ]] || return 0
    (( ! ${+ZDOTDIR} )) || export CLAUDE_TERM_ZDOTDIR=$ZDOTDIR
    __ct_until_end+="__ct_return ZDOTDIR ${(q)__ct_dir} ${ZDOTDIR+${(qq)ZDOTDIR}};"
    export ZDOTDIR=$__ct_dir
}

__ct_end() {
    local __ct_code=$?
    (( __ct_running || __ct_id )) || return 0
    # An `exit` or Ctrl-C in the command's EXIT trap must not end this hook too.
    [[ -z $__ct_confined ]] || { __ct_release $__ct_code } always { TRY_BLOCK_ERROR=0 TRY_BLOCK_INTERRUPT=0 }
    [[ ! -e $__ct_dir/after-run ]] || command sh "$__ct_dir/after-run"
    if [[ $__ct_id != 0 && ( ! -t 1 || ! -t 2 ) ]]; then
        # After `exec > >(tee log)`, the last output is still on its way.
        exec >/dev/tty 2>&1
        command sleep 0.1
    fi
    if [[ -n $__ct_greeted ]]; then __ct_mark "E;$__ct_id;${__ct_failure:-$__ct_code};0"; else __ct_mark "H;$$;zsh"; fi
    # The last of these is in the environment so that it outlives `exec zsh`.
    builtin eval "$__ct_until_start$__ct_until_end${CLAUDE_TERM_LENT-}"
    unset CLAUDE_TERM_LENT
    __ct_id=0 __ct_running=0 __ct_greeted=1 __ct_command= __ct_shown=
    __ct_until_start= __ct_until_end= __ct_failure=
    __ct_hook
}

__ct_on_stop() { __ct_mark "C;$__ct_id"; builtin kill -INT $$ }

__ct_farewell() {
    local code=$?
    (( ZSH_SUBSHELL == 0 )) || return 0
    __ct_mark "X;$__ct_id;$code"
    (( __ct_id == 0 )) || "$__ct_recorder" farewell "$__ct_dir"
}

__ct_parses() { builtin eval "return 0; if :; then $__ct_command"$'\nfi' } 2>/dev/null

__ct_stash() { [[ -z $BUFFER ]] || zle .push-line }

__ct_load() {
    local __ct_offer=0 __ct_cd= __ct_plain= __ct_fixed= __ct_label=
    local -a __ct_lend
    # After Ctrl-S this write waits, and the offer can still be withdrawn.
    __ct_mark K
    { : >| "$__ct_dir/claim" && builtin . "$__ct_dir/offer" } 2>/dev/null
    [[ $__ct_offer != 0 && $__ct_offer != "$__ct_last" ]] || return 0
    __ct_last=$__ct_offer
    [[ $CONTEXT == start ]] || { __ct_mark "N;$__ct_offer;typing"; return 0 }
    [[ -z $__ct_cd || $__ct_cd -ef . ]] || { __ct_move; return 0 }

    __ct_id=$__ct_offer
    __ct_prepare
    __ct_stash
    if [[ -n $__ct_plain ]] && __ct_parses; then
        BUFFER=" $__ct_command"
    else
        BUFFER=' eval "$__ct_command"' __ct_shown=$__ct_label$'\n'
    fi
    POSTDISPLAY=
    zle .accept-line
}

# A new prompt gives direnv and the like their turn. The command is then offered again, so a hook
# that stops to ask holds no command.
__ct_move() {
    [[ -d $__ct_cd && -x $__ct_cd ]] || { __ct_mark "N;$__ct_offer;cd"; return 0 }
    __ct_mark "N;$__ct_offer;moving"
    __ct_running=1
    __ct_stash
    if [[ -n $__ct_fixed ]]; then
        builtin cd -q -- "$__ct_cd"
    else
        # Within the line editor, a chpwd hook could not ask properly.
        BUFFER=" builtin cd -- ${(qq)__ct_cd}"
        __ct_until_start="zshaddhistory_functions=(${zshaddhistory_functions[*]-});"
        typeset -ga zshaddhistory_functions=(__ct_forget)
    fi
    POSTDISPLAY=
    zle .accept-line
}

__ct_prepare() {
    local pair name lent=${CLAUDE_TERM_LENT-}
    for pair in "${__ct_lend[@]}"; do
        lent+="__ct_return ${name::=${pair%%=*}} '${pair#*=}' ${(P)name+${(qq)${(P)name}}};"
    done
    [[ -z $lent ]] || export CLAUDE_TERM_LENT="$lent" "${__ct_lend[@]}"

    # What to put back once the line is read, and once the command has ended.
    __ct_until_start="options=(interactivecomments ${options[interactivecomments]}
            correct ${options[correct]} correctall ${options[correctall]})
        histchars=${(qq)histchars}
        zshaddhistory_functions=(${zshaddhistory_functions[*]-});"
    __ct_until_end=
    for name in errexit errreturn unset pipefail verbose notify glob clobber; do
        __ct_until_end+="$name ${options[$name]} "
    done
    __ct_until_end="options=($__ct_until_end);"
    unsetopt nointeractivecomments correct correctall notify errexit errreturn
    # BANG_HIST was read when the prompt appeared; only the character can still change.
    histchars=$'\1\2#'
    typeset -ga zshaddhistory_functions=(__ct_forget)
    # zsh undoes a function's change to xtrace, but a scheduled command runs outside it.
    [[ -o xtrace ]] || __ct_until_end+='[[ ! -o xtrace ]] || builtin sched +0 set +x;'

    # zsh pads an unfinished last line before any hook runs, so the output is cut ahead of that.
    local cut=$'%{\e]7717;'"$__ct_nonce;C;$__ct_id"$'\a%}'${PROMPT_EOL_MARK-%B%S%#%s%b}
    __ct_until_end+="__ct_return PROMPT_EOL_MARK ${(qq)cut} ${PROMPT_EOL_MARK+${(qq)PROMPT_EOL_MARK}};"
    typeset -g PROMPT_EOL_MARK="$cut"
    [[ ${preexec_functions[-1]-} == __ct_start && ${precmd_functions[*]-} == __ct_end* ]] || __ct_hook
}

__ct_forget() { return 1 }

if [[ ! -o zle ]]; then
    __ct_mark U
    __ct_end() { }
else
    zle -N __ct_load
    zle -N __ct_stash
    __ct_hook
    (( ${+functions[TRAPZERR]} )) || builtin trap "$__ct_guard" ZERR
fi
builtin eval "unset __ct_option __ct_parsing; $__ct_parsing"

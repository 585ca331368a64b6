# shellcheck shell=bash disable=SC1091,SC2016,SC2034,SC2064,SC2154,SC2164,SC2178,SC2319
# Marks where commands start and end, and loads the agent's command when its key arrives.

__ct_mark() { builtin printf '\e]7717;%s;%s\a' "$__ct_nonce" "$1" >/dev/tty; }

# Gives back a variable that was lent to the agent's command, unless the command set it itself.
__ct_return() {
    [[ ${!1-} == "$2" ]] || return 0
    if (($# > 2)); then builtin printf -v "$1" %s "$3"; else builtin unset "$1"; fi
}

[[ -e $__ct_dir/initial ]] || "$__ct_recorder" initial "$__ct_dir"

if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 404)) || [[ ! -o emacs && ! -o vi ]] ||
    ! builtin shopt -q promptvars || ! builtin printf -v PROMPT_COMMAND %s "${PROMPT_COMMAND-}" 2>/dev/null; then
    __ct_mark U
    return
fi

# __ct_id is 0 for the person's commands. __ct_prompt is 1 only at a fresh, first-level prompt.
__ct_id=0 __ct_last=0 __ct_prompt=0 __ct_greeted='' __ct_typed='' __ct_shown=''
__ct_nothing=() __ct_jobs='' __ct_undo='' __ct_flags=''
builtin . "$__ct_dir/confine.sh"
__ct_first='{ __ct_end && :; } 2>/dev/null; ${__ct_nonce:+__ct_mend_stderr} && :'
__ct_ps0='${__ct_nothing[__ct_prompt=0]-}${__ct_shown}\e]7717;${__ct_nonce};S;${__ct_id};\j${__ct_jobs}\a'
__ct_ps2='${__ct_nothing[__ct_prompt=0]-}'

# Dotfiles and prompt frameworks reassign all of these, so they are checked at every prompt.
__ct_hook() {
    local theirs=${PROMPT_COMMAND-}
    if [[ ${BLE_VERSION-} ]]; then
        # ble.sh forgets its hooks and keys when it is loaded again.
        [[ ${_ble_hook_h_POSTEXEC[*]-} == *__ct_end* ]] || builtin . "$__ct_dir/ble.bash"
        [[ ${PROMPT_COMMAND[*]-} == *"$__ct_first"* ]] || PROMPT_COMMAND=$__ct_first${theirs:+$'\n'$theirs}
        [[ $PROMPT_COMMAND == *__ct_ble_resume* ]] || PROMPT_COMMAND+=$'\n__ct_ble_resume'
        return
    elif [[ ${PROMPT_COMMAND[*]-} == *__bp_* ]]; then
        # bash-preexec wants the first place too, and is slow to take it back.
        [[ ${PROMPT_COMMAND[*]} != *"$__ct_first"* ]] || PROMPT_COMMAND=("${PROMPT_COMMAND[@]//"$__ct_first"/:}")
        [[ ${precmd_functions[0]-} == __ct_precmd ]] ||
            precmd_functions=(__ct_precmd "${precmd_functions[@]/#__ct_precmd/:}")
    elif [[ $theirs != "$__ct_first"* ]]; then
        theirs=${theirs//"$__ct_first"$'\n'/}
        PROMPT_COMMAND=$__ct_first${theirs:+$'\n'$theirs}
    fi
    [[ ${PS0=} == *"$__ct_ps0" ]] || PS0=${PS0//"$__ct_ps0"/}$__ct_ps0
    [[ ${PS2=} == *"$__ct_ps2"* ]] || PS2=$__ct_ps2$PS2
}

__ct_precmd() { builtin eval "$__ct_first"; }

__ct_end() {
    local __ct_status=$?
    ((__ct_prompt && !__ct_id)) && return "$__ct_status"
    __ct_release "$__ct_status"
    [[ ! -e $__ct_dir/after-run ]] || command sh "$__ct_dir/after-run"
    if ((__ct_id)) && [[ ! -t 0 || ! -t 1 ]]; then
        # After `exec > >(tee log)`, the last output is still on its way.
        exec </dev/tty >/dev/tty
        command sleep 0.1
    fi
    if [[ $__ct_greeted ]]; then
        __ct_mark "E;$__ct_id;${__ct_failure:-$__ct_status};${#__ct_typed}"
    else
        __ct_mark "H;$$;bash"
        __ct_greeted=1
    fi
    ((__ct_id == 0)) || __ct_tidy
    # This one is in the environment so that it outlives `exec bash`.
    builtin eval "${CLAUDE_TERM_LENT-}"
    builtin unset CLAUDE_TERM_LENT
    __ct_prompt=1
    __ct_hook
    return "$__ct_status"
}

__ct_tidy() {
    __ct_id=0 __ct_failure='' __ct_shown='' __ct_command=''
    builtin set +euxvEHfC +o pipefail
    [[ ! $__ct_flags ]] || builtin set "-$__ct_flags"
    builtin eval "$__ct_undo"
    __ct_was_agents=1
}

# This must run outside the redirection that hides the rest from `set -x`.
__ct_mend_stderr() {
    local status=$?
    [[ -t 2 || ! ${__ct_was_agents-} ]] || exec 2>/dev/tty
    __ct_was_agents=''
    return "$status"
}

__ct_on_stop() { __ct_mark "C;$__ct_id"; builtin kill -INT $$; }

__ct_farewell() {
    if [[ $- == *e* && $__ct_confined && $1 != 0 && $__ct_command != *'builtin exit'* ]] && : >/dev/tty; then
        __ct_restart "$1"
    fi
    __ct_mark "X;$__ct_id;$1"
    ((__ct_id == 0)) || "$__ct_recorder" farewell "$__ct_dir"
}

# Under `set -e`, an unset variable or a missing sourced file ends bash with no ERR trap, and nothing
# can call that off. A new shell then takes the window, with this one's directory and exports.
__ct_restart() {
    builtin set +euxv
    __ct_release "$1"
    [[ -t 0 && -t 1 ]] || exec </dev/tty >/dev/tty
    builtin echo 'claude-term: that error ended bash under set -e; a new one has its directory and exports'
    __ct_mark "C;$__ct_id"
    __ct_mark "X;$__ct_id;$1"
    "$__ct_recorder" farewell "$__ct_dir"
    # The recorder would take --rcfile for our own start-up script, and wait for its hooks.
    exec "$BASH" --init-file <(
        builtin echo '[[ ! -r ~/.bashrc ]] || builtin . ~/.bashrc; {'
        builtin export -p
        builtin echo "builtin cd -- ${PWD@Q}; } 2>/dev/null"
    ) 2>&1
}

__ct_probe() { builtin eval "return 0; { $__ct_command"$'\n}'; } 2>/dev/null

# A parse that runs into the end of the text can spoil the next one, so those get a subshell. Before
# bash 5.2, any unfinished command does.
__ct_parses() {
    local __ct_keywords=' if then else elif fi case esac for select while until do done in function time coproc  '
    # Plain words need no parse, unless the first is a keyword or follows a space.
    if [[ $__ct_command != *[!A-Za-z0-9_./:=@%+,\ -]* && $__ct_keywords != *" ${__ct_command%% *} "* ]]; then
        return 0
    elif ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 502)) || [[ $__ct_command == *'<<'* || $__ct_command == *\\ || " $__ct_command " == *[!$]'{'[[:space:]]* ]]; then
        (__ct_probe)
    else
        __ct_probe
    fi
}

__ct_accept() {
    if [[ $1 ]]; then builtin bind '"\e[9002~": accept-line'; else builtin bind '"\e[9002~": ""'; fi
}

__ct_load() {
    local __ct_offer=0 __ct_cd='' __ct_plain='' __ct_fixed=''
    __ct_lend=() __ct_closes=''
    __ct_accept ''
    : >|"$__ct_dir/claim" && builtin . "$__ct_dir/offer"
    [[ $__ct_offer != 0 && $__ct_offer != "$__ct_last" ]] || return 0
    __ct_last=$__ct_offer
    ((__ct_prompt)) || { __ct_mark "N;$__ct_offer;typing"; return 0; }
    if [[ $__ct_cd && ! $__ct_cd -ef . ]]; then
        [[ -d $__ct_cd && -x $__ct_cd ]] || { __ct_mark "N;$__ct_offer;cd"; return 0; }
        # A new prompt gives direnv and the like their turn. The command is then offered again.
        __ct_mark "N;$__ct_offer;moving"
        builtin cd -- "$__ct_cd"
        __ct_stash
        __ct_prompt=0
        __ct_accept 1
        return 0
    fi

    __ct_id=$__ct_offer __ct_typed+=$READLINE_LINE
    __ct_submit
    READLINE_POINT=${#READLINE_LINE}
    __ct_accept 1
} 2>/dev/null

__ct_submit() {
    __ct_prepare
    __ct_compose
}

# Puts the command in the line editor: as it is if it can be, or else through `eval`.
__ct_compose() {
    # In braces, Ctrl-C ends all the lines and not just one.
    if [[ $__ct_fixed ]]; then
        [[ ! ${BLE_VERSION-} ]] || __ct_command+="; $__ct_first"
    elif ! __ct_parses; then
        __ct_plain=''
        # bash 5.0 takes the end of an unfinished `eval` for the end of its input, and exits.
        [[ $BASH_VERSION != 5.0.* ]] || __ct_command="(eval ${__ct_command@Q})"
    elif [[ ! $__ct_plain ]]; then
        # In quotes, bash takes four times as long to copy it.
        __ct_command='{ '$__ct_command$'\n}; '$__ct_first
    elif [[ $__ct_command == *$'\n'* ]]; then
        READLINE_LINE=" { $__ct_command"$'\n}'
    else
        READLINE_LINE=" $__ct_command"
    fi
    if [[ ! $__ct_plain ]]; then
        __ct_shown=$__ct_label$'\n'
        READLINE_LINE=' eval "$__ct_command"'
    fi
}

__ct_prepare() {
    local pair name
    for pair in "${__ct_lend[@]}"; do
        name=${pair%%=*}
        CLAUDE_TERM_LENT+="__ct_return $name '${pair#*=}' ${!name+${!name@Q}};"
    done
    ((${#__ct_lend[@]} == 0)) || builtin export CLAUDE_TERM_LENT "${__ct_lend[@]}"

    __ct_flags=${-//[^euxvEHfC]/}
    # \j leaves out a job that has ended and is yet to be reported. bash 4.4 has no default for $!.
    builtin set +u
    __ct_jobs=$!
    [[ $__ct_flags != *u* ]] || builtin set -u
    __ct_undo=''
    if [[ ${HISTCONTROL+${HISTCONTROL@a}} != *r* ]]; then
        __ct_undo="__ct_return HISTCONTROL ignorespace ${HISTCONTROL+${HISTCONTROL@Q}};"
        HISTCONTROL=ignorespace
    fi
    [[ ! -o pipefail ]] || __ct_undo+='builtin set -o pipefail;'
    builtin shopt -q interactive_comments || __ct_undo+='builtin shopt -u interactive_comments;'
    builtin set -E +H -o interactive-comments
    builtin trap "$__ct_error_trap" ERR
    # These hooks read the history list, and would be given the person's last command again.
    if [[ ${preexec_functions[*]-} ]]; then
        __ct_undo+="preexec_functions=(${preexec_functions[*]@Q} \"\${preexec_functions[@]}\");"
        preexec_functions=() __bp_preexec_interactive_mode=''
    fi
    [[ $__ct_closes ]] || __ct_confine
    __ct_hook
}

__ct_stash() {
    __ct_typed+=$READLINE_LINE READLINE_LINE='' READLINE_POINT=0
}

__ct_restore() {
    ((__ct_prompt)) || return 0
    READLINE_LINE=$__ct_typed$READLINE_LINE __ct_typed=''
    READLINE_POINT=${#READLINE_LINE}
}

[[ ${BLE_VERSION-} ]] || for __ct_keymap in emacs vi-insert vi-command; do
    builtin bind -m "$__ct_keymap" -x '"\e[9001~": __ct_load'
    builtin bind -m "$__ct_keymap" '"\e[24;8~": "\e[9001~\e[9002~"'
    builtin bind -m "$__ct_keymap" -x '"\e[23;8~": __ct_restore'
    builtin bind -m "$__ct_keymap" -x '"\e[21;8~": __ct_stash'
done

! { builtin declare -F exit || builtin declare -F trap; } >/dev/null ||
    __ct_shadowed=$(builtin declare -f exit trap)
__ct_traps=$(builtin trap -p EXIT DEBUG RETURN)
builtin eval "__ct_error_trap=($(builtin trap -p ERR))"
# In POSIX mode, a trap that is not set is listed as `-`.
[[ ${__ct_error_trap[2]-} != - ]] || __ct_error_trap=()
__ct_error_trap=$__ct_guard$'\n'${__ct_error_trap[2]-}
[[ $__ct_traps == *"' EXIT"* ]] || builtin trap '{ __ct_farewell $?; } 2>/dev/null' EXIT

# A second hook, for when `source ~/.bashrc` replaces the first. Assigning to PROMPT_COMMAND spares
# a later element, but a DEBUG trap would take that element for the person's next command.
__ct_hook
if [[ ${BLE_VERSION-} ]]; then
    # After `ble-attach`, the first prompt is already drawn.
    [[ ! ${_ble_attached-} ]] || __ct_end
elif ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)) &&
    [[ $__ct_traps != *"' DEBUG"* && ! ${preexec_functions+set}${bash_preexec_imported-} ]]; then
    PROMPT_COMMAND+=("$__ct_first")
elif [[ $__ct_traps != *"' RETURN"* ]]; then
    builtin trap __ct_hook RETURN
fi
builtin unset __ct_keymap __ct_traps

# shellcheck shell=sh disable=SC2016,SC2064,SC2154,SC3028,SC3044,SC3047
# Keeps a command's `exit`, `set -e` and traps to that command, as if it were a script of its own,
# while its `cd` and variables last. For as long as it runs, `exit` and `trap` are ours.
# The including file gives __ct_on_stop, which takes a code and abandons the command.

if [ -n "${BASH_VERSION-}${ZSH_VERSION-}" ]; then __ct_builtin=builtin; else __ct_builtin='command'; fi
__ct_confined='' __ct_failure='' __ct_exit_trap='' __ct_trapped='' __ct_shadowed=''
__ct_guard='{ __ct_on_error "$?" && :; } 2>/dev/null'

__ct_confine() {
    __ct_confined='unset -f'
    if [ "$__ct_builtin" = command ] || { [ -n "${BASH_VERSION-}" ] && shopt -qo posix; }; then
        __ct_confined='unalias'
        # These shells allow no function of such a name.
        alias exit=__ct_exit trap=__ct_trap
    elif [ -n "${ZSH_VERSION-}" ]; then
        # Its padding of an unfinished line would come before the EXIT trap's output.
        eval 'function exit { __ct_exit "$@"; }
            function trap { __ct_trap "$@" && { [[ -z $__ct_exit_trap ]] || unsetopt promptsp; }; }'
    else
        eval 'function exit { __ct_exit "$@"; }; function trap { __ct_trap "$@"; }'
        # Only a traced function sees the DEBUG and RETURN traps.
        declare -ft trap __ct_trap __ct_note_traps __ct_set_trap
    fi
}

# Runs the command's EXIT trap with status $1, and puts every trap back.
__ct_release() {
    [ -n "$__ct_confined" ] || return 0
    if [ -n "$__ct_exit_trap" ]; then
        set +e
        set -- "$1" "$__ct_exit_trap"
        __ct_exit_trap=
        eval "set --; __ct_with_status $1; $2" >/dev/tty 2>&1
    fi
    eval "$__ct_confined exit trap" 2>/dev/null
    __ct_confined=
    eval "$__ct_shadowed"
    [ -z "$__ct_trapped" ] || eval "$__ct_trapped$__ct_traps_before"
    __ct_trapped=
}

__ct_with_status() { return "$1"; }

# Whether this is the agent's command in the window's shell itself, and not in a subshell.
__ct_is_confined() {
    [ -n "$__ct_confined" ] && if [ -n "${BASH_VERSION-}" ]; then
        [ "${BASHPID-$$},$BASH_SUBSHELL" = "$$,0" ]
    elif [ -n "${ZSH_VERSION-}" ]; then
        [ "$ZSH_SUBSHELL" = 0 ]
    else
        case ${KSH_VERSION-} in
        Version*) eval '[ "${.sh.subshell}" = 0 ]' ;;
        *) [ "$(exec sh -c 'echo $PPID')" = $$ ] ;;
        esac
    fi
}

# Ends the command with code $1 in the way that Ctrl-C would, which the shell survives.
__ct_stop() {
    set +e
    __ct_failure=$1
    __ct_release "$1"
    __ct_on_stop "$1"
}

__ct_on_error() {
    case $- in *e*) ! __ct_is_confined || __ct_stop "$1" ;; esac
    return "$1"
}

__ct_exit() {
    {
        set -- "${1:-$?}"
        case ${1#-} in *[!0-9]* | '') set -- 2 ;; esac
        ! __ct_is_confined || { __ct_stop $(($1 & 255)); return; }
    } 2>/dev/null
    "$__ct_builtin" exit "$1"
}

__ct_trap() {
    # zsh would otherwise take the trap for this function's own.
    { [ -z "${ZSH_VERSION-}" ] || setopt localoptions nolocaltraps posixtraps; } 2>/dev/null
    { [ "${1-}" != -- ] || shift; } 2>/dev/null
    case $#,${1-} in 0,* | *,-[a-z]*) "$__ct_builtin" trap "$@"; return ;; esac
    __ct_is_confined 2>/dev/null || { "$__ct_builtin" trap -- "$@"; return; }
    {
        [ -n "$__ct_trapped" ] || __ct_note_traps
        if [ $# = 1 ]; then __ct_action=-; else __ct_action=$1 && shift; fi
        for __ct_signal; do __ct_set_trap "$__ct_action" "$__ct_signal" || return; done
    } 2>/dev/null
}

__ct_note_traps() {
    if [ -n "${ZSH_VERSION-}" ]; then
        # Its subshells have no traps to list.
        eval '() { builtin trap >|$1; __ct_traps_before=$(<$1) } =(:)'
        eval '__ct_traps_before+=";options[promptsp]=$options[promptsp]"'
    else
        __ct_traps_before=$("$__ct_builtin" trap)
    fi
    __ct_traps_before="$__ct_traps_before
${__ct_own_traps-}"
    __ct_trapped=':;'
}

__ct_set_trap() {
    __ct_text=$1
    [ "$1" != - ] || __ct_text=
    case $2 in
    0 | EXIT | exit | SIGEXIT) __ct_exit_trap=$__ct_text; return 0 ;;
    ERR | err | ZERR)
        [ "$__ct_builtin" = command ] || set -- '{ __ct_with_status "$((__ct_error = $?))" && :; } 2>/dev/null
'"$__ct_text"'
{ __ct_on_error "$__ct_error" && :; } 2>/dev/null' "$2" ;;
    RETURN) set -- 'case ${FUNCNAME-} in trap | __ct_*) ;; *) '"${__ct_text:-:}"'
esac' "$2" ;;
    esac
    "$__ct_builtin" trap -- "$1" "$2" 2>/dev/tty || return
    # bash brings these two back when a function that has only removed them returns.
    case $2 in DEBUG | RETURN) __ct_text=: ;; *) __ct_text=- ;; esac
    __ct_trapped="$__ct_trapped$__ct_builtin trap -- $__ct_text $2;"
}

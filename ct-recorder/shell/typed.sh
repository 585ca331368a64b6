# shellcheck shell=sh disable=SC2016,SC2064,SC3013,SC2164,SC3041,SC3045,SC3047,SC3028,SC2089,SC2090,SC2154,SC2163,SC2086
# Runs one command between marks in any POSIX shell, and leaves nothing behind.

__ct_mark() { printf '\033]7717;%s;%s\007' "$__ct_nonce" "$1" >/dev/tty; }

__ct_return() {
    eval "__ct=\${$1-}"
    [ "$__ct" = "$2" ] || return 0
    eval "if [ \"\${__ct_was_$1+set}\" ]; then $1=\$__ct_was_$1; else unset $1; fi"
}

__ct_interrupted='eval "__ct_finish 130 ${__ct_lend-}"'

__ct_on_stop() { eval "__ct_finish $1 $__ct_lend"; kill -INT $$; }

__ct_finish() {
    set +eux
    [ -n "${__ct_flags+open}" ] || return 0
    __ct_release "$1"
    # An `exit` in the command's EXIT trap has come here too.
    [ -n "${__ct_flags+open}" ] || return 0
    [ -z "${BASH_VERSION-}${ZSH_VERSION-}" ] || trap - ERR
    if [ -z "${BASH_VERSION-}" ]; then
        trap - INT
    elif [ "${PROMPT_COMMAND-}" = "$__ct_interrupted" ]; then
        PROMPT_COMMAND=$__ct_prompt_command
    fi
    [ -z "${__ct_ps1-}" ] || PS1=${PS1#"$__ct_ps1"}
    __ct_mark "E;$__ct_id;$1;0"
    for __ct_pair; do
        case $__ct_pair in *=*)
            __ct_return "${__ct_pair%%=*}" "${__ct_pair#*=}"
            unset "__ct_was_${__ct_pair%%=*}" ;;
        esac
    done
    for __ct in e u x; do
        case $__ct_flags in *"$__ct"*) set "-$__ct" ;; esac
    done
    unset __ct __ct_pair __ct_flags __ct_command __ct_lend __ct_cd __ct_fixed __ct_label __ct_prompt_command __ct_ps1
}

__ct_prepare() {
    for __ct_pair; do
        __ct=${__ct_pair%%=*}
        eval "[ -z \"\${$__ct+set}\" ] || __ct_was_$__ct=\$$__ct"
        export "$__ct_pair"
    done
}

if [ -n "$__ct_cd" ] && ! { [ -d "$__ct_cd" ] && [ -x "$__ct_cd" ]; }; then
    __ct_mark "N;$__ct_id;cd"
elif [ -n "$__ct_cd" ] && ! [ "$__ct_cd" -ef . ]; then
    # The next prompt gives direnv and the like their turn. The command is then sent again.
    __ct_mark "N;$__ct_id;moving"
    cd ${__ct_fixed:+${ZSH_VERSION:+-q}} -P -- "$__ct_cd"
else
    printf '%s\n' "$__ct_label"
    __ct_flags=$-
    eval "__ct_prepare $__ct_lend"
    # Ctrl-C abandons the whole line, so its end is marked from a trap; but a trap makes bash go on.
    if [ -n "${BASH_VERSION-}" ]; then
        __ct_command="{ :
$__ct_command
}"
        __ct_prompt_command=${PROMPT_COMMAND-}
        if (PROMPT_COMMAND=) 2>/dev/null; then
            PROMPT_COMMAND=$__ct_interrupted
        else
            # It is read-only. The next prompt marks the end, and the next command after ours tidies up.
            __ct_ps1='\[\e]7717;'"$__ct_nonce;E;$__ct_id;130;0"'\a\]' __ct_debug=$(trap -p DEBUG)
            PS1=$__ct_ps1$PS1
            eval "__ct_words=($__ct_debug); __ct_theirs=\${__ct_words[2]-}"
            __ct_theirs='[ -n "${__ct_inside-}" ] || { trap - DEBUG; eval "$__ct_debug"; eval "$__ct_interrupted"; }
                '$__ct_theirs
            __ct_command='builtin trap "$__ct_theirs" DEBUG; '$__ct_command
        fi
    else
        __ct_own_traps="trap 'eval \"\$__ct_interrupted\"; kill -INT \$\$' INT"
        eval "$__ct_own_traps"
    fi
    # Under `set -e` a failure would end the shell. Only a subshell saves one that has no ERR trap.
    if [ -n "${BASH_VERSION-}${ZSH_VERSION-}" ]; then
        __ct_subshell=
        [ -z "${BASH_VERSION-}" ] || set -E
        trap "$__ct_guard" ERR
    fi
    [ -n "$__ct_closes$__ct_subshell" ] || __ct_confine
    __ct_mark "S;$__ct_id;0"
    {
        if [ -n "$__ct_subshell" ]; then
            (eval "$__ct_command")
        elif [ -n "${ZSH_VERSION-}" ]; then
            eval "$__ct_command"
        elif [ -n "${__ct_ps1-}" ]; then
            # Ctrl-C takes this variable away with the line.
            __ct_inside=1 eval 'eval "$__ct_command"; { eval "__ct_finish $? $__ct_lend"; } 2>/dev/null'
        else
            # `command` keeps a syntax error from abandoning the line.
            command eval "$__ct_command"
        fi
        { eval "__ct_finish $? ${__ct_lend-}"; } 2>/dev/null
    }
fi

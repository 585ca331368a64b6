# shellcheck shell=sh disable=SC2016,SC3013,SC3041,SC3047,SC3028,SC2089,SC2090,SC2154,SC2163,SC2086
# Runs one command between marks in any POSIX shell, and leaves nothing behind.

__ct_mark() { printf '\033]7717;%s;%s\007' "$__ct_nonce" "$1" >/dev/tty; }

__ct_return() {
    eval "__ct=\${$1-}"
    [ "$__ct" = "$2" ] || return 0
    eval "if [ \"\${__ct_was_$1+set}\" ]; then $1=\$__ct_was_$1; else unset $1; fi"
}

__ct_interrupted='eval "__ct_finish ${__ct_code:-130} $__ct_lend"'

__ct_finish() {
    set +eux
    [ -z "${BASH_VERSION-}${ZSH_VERSION-}" ] || trap - ERR
    if [ -z "${BASH_VERSION-}" ]; then
        trap - INT
    elif [ "${PROMPT_COMMAND-}" = "$__ct_interrupted" ]; then
        PROMPT_COMMAND=$__ct_prompt_command
    fi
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
    unset __ct __ct_pair __ct_flags __ct_command __ct_lend __ct_cd __ct_fixed __ct_label __ct_prompt_command __ct_code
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
        ! (PROMPT_COMMAND=) 2>/dev/null || PROMPT_COMMAND=$__ct_interrupted
    else
        trap 'eval "$__ct_interrupted"; kill -INT $$' INT
    fi
    # Under `set -e` a failure would end the shell. Where it can be, it ends only the command.
    if [ -n "${BASH_VERSION-}${ZSH_VERSION-}" ]; then
        [ -n "$__ct_traps" ] || __ct_subshell=
        [ -z "${BASH_VERSION-}" ] || set -E
        trap '__ct=$?; case $-,${BASH_SUBSHELL-$ZSH_SUBSHELL} in *e*,0) __ct_code=$__ct; set +e; kill -INT $$ ;; esac' ERR
    fi
    __ct_mark "S;$__ct_id;0"
    {
        if [ -n "$__ct_subshell" ]; then
            (eval "$__ct_command")
        elif [ -n "${ZSH_VERSION-}" ]; then
            eval "$__ct_command"
        else
            # `command` keeps a syntax error from abandoning the line.
            command eval "$__ct_command"
        fi
        { eval "__ct_finish $? $__ct_lend"; } 2>/dev/null
    }
fi

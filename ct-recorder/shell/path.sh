# shellcheck shell=sh
# Some systems' /etc/profile resets PATH. What it dropped of the caller's goes back in front.
__ct_lost=
__ct_rest=${CLAUDE_TERM_PATH-}:
while [ -n "$__ct_rest" ]; do
    __ct_entry=${__ct_rest%%:*}
    __ct_rest=${__ct_rest#*:}
    case :$PATH: in *":$__ct_entry:"*) ;; *) __ct_lost=$__ct_lost${__ct_entry:+$__ct_entry:} ;; esac
done
PATH=$__ct_lost$PATH
unset CLAUDE_TERM_PATH __ct_lost __ct_rest __ct_entry

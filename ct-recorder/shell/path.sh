# shellcheck shell=sh
# The system's profile may reset PATH (Debian) or put its own folders first (macOS's path_helper).
# The caller's folders go back in front, in their order.
__ct_path=${CLAUDE_TERM_PATH-}
__ct_rest=$PATH:
while [ -n "$__ct_rest" ]; do
    __ct_entry=${__ct_rest%%:*}
    __ct_rest=${__ct_rest#*:}
    case :$__ct_path: in *":$__ct_entry:"*) ;; *) __ct_path=${__ct_path:+$__ct_path:}$__ct_entry ;; esac
done
PATH=$__ct_path
unset CLAUDE_TERM_PATH __ct_path __ct_rest __ct_entry

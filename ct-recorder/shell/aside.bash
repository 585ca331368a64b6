# shellcheck shell=bash
# What a routed command assigned unjudged is there only while the agent's commands run, because a
# prompt hook could evaluate it. Each such NAME has its two values in __ct_agents_NAME and
# __ct_persons_NAME.

declare -gA __ct_aside=()

# Takes on the names, or fails at one that is exported.
__ct_set_aside() {
    local __ct_name __ct_kind
    for __ct_name; do
        __ct_find_kind "$__ct_name"
        [[ $__ct_kind != *x* ]] || return
        [[ ${__ct_aside[$__ct_name]-} ]] || __ct_aside[$__ct_name]=new
    done
}

# Stores each value as $1's, and puts $2's in its place.
__ct_swap() {
    local __ct_name __ct_kind __ct_exporting=${-//[^a]/}
    builtin set +a
    for __ct_name in "${!__ct_aside[@]}"; do
        __ct_find_kind "$__ct_name"
        # Made so by a command that was judged; or a number.
        if [[ $__ct_kind == *[xri]* || -R $__ct_name ]]; then
            builtin unset -v "__ct_aside[$__ct_name]" "__ct_$1_$__ct_name" "__ct_$2_$__ct_name"
            continue
        fi
        __ct_copy "$__ct_name" "__ct_$1_$__ct_name"
        [[ ${__ct_aside[$__ct_name]} == new ]] || __ct_copy "__ct_$2_$__ct_name" "$__ct_name"
        __ct_aside[$__ct_name]=held
    done
    [[ ! $__ct_exporting ]] || builtin set -a
}

__ct_find_kind() {
    local __ct_strict=${-//[^u]/}
    builtin set +u
    __ct_kind=${!1@a}
    [[ ! $__ct_strict ]] || builtin set -u
}

__ct_copy() {
    local __ct_kind __ct_key __ct_keys
    __ct_find_kind "$1"
    builtin unset -v "$2"
    [[ ! $__ct_kind ]] || builtin declare "-g$__ct_kind" "$2"
    if [[ $__ct_kind != *[aA]* ]]; then
        [[ ! -v $1 ]] || builtin eval "$2=\$$1"
        return 0
    fi
    builtin eval "__ct_keys=(\"\${!$1[@]}\")"
    if ((${#__ct_keys[@]} == 0)) || [[ $__ct_kind == *a* && ${__ct_keys[-1]} == $((${#__ct_keys[@]} - 1)) ]]; then
        builtin eval "$2=(\"\${$1[@]}\")"
    else
        builtin eval "for __ct_key in \"\${__ct_keys[@]}\"; do $2[\$__ct_key]=\${$1[\$__ct_key]}; done"
    fi
}

# What a routed command assigned unjudged is there only while the agent's commands run, because a
# prompt hook could evaluate it. Each such NAME has its two values in __ct_agents_NAME and
# __ct_persons_NAME.

typeset -gA __ct_aside
typeset -g __ct_showing=

__ct_show() {
    __ct_swap persons agents
    __ct_showing=1
    # zsh calls `precmd` before any hook of ours, so for this one prompt it has a stand-in.
    if (( ${+functions[precmd]} )) && functions -c precmd __ct_precmd 2>/dev/null; then
        precmd() {
            local __ct_code=$?
            __ct_hide
            functions -c __ct_precmd precmd
            () { return $__ct_code } && :
            precmd
        }
    fi
}

__ct_hide() {
    [[ -z $__ct_showing ]] || __ct_swap agents persons
    __ct_showing=
}

# Stores each value as $1's, and puts $2's in its place.
__ct_swap() {
    emulate -L zsh +o allexport
    local __ct_name
    for __ct_name in ${(k)__ct_aside}; do
        # Made so by a command that was judged; or a number.
        if [[ $parameters[$__ct_name] == (*-export*|*-readonly*|integer*|float*) ]]; then
            unset "__ct_aside[$__ct_name]" __ct_$1_$__ct_name __ct_$2_$__ct_name
            continue
        fi
        __ct_copy $__ct_name __ct_$1_$__ct_name
        [[ $__ct_aside[$__ct_name] == new ]] || __ct_copy __ct_$2_$__ct_name $__ct_name
        __ct_aside[$__ct_name]=held
    done
}

__ct_copy() {
    local __ct_kind=$parameters[$1]
    [[ -n $__ct_kind && $parameters[$2] == *-special* ]] || unset $2
    case $__ct_kind in
        scalar*) typeset -g $2=${(P)1} ;;
        array*) builtin eval "$2=(\"\${$1[@]}\")" ;;
        assoc*) builtin eval "typeset -gA $2; $2=(\"\${(@kv)$1}\")" ;;
    esac
    case $__ct_kind in
        *-unique*) typeset -gU $2 ;;
        *-lower*) typeset -gl $2 ;;
        *-upper*) typeset -gu $2 ;;
    esac
}

# shellcheck shell=bash
# Completes claude-term's tools in bash.
_claude_term() {
  local words found word kept
  # COMP_WORDS would split NAME@project. The dot holds the place of an empty last word.
  # shellcheck disable=SC2162
  IFS=$' \t\n' read -a words <<<"${COMP_LINE:0:COMP_POINT}."
  word=${words[${#words[@]} - 1]%.}
  words[${#words[@]} - 1]=$word
  COMPREPLY=()
  found=$(command claude-term complete -- "${words[@]}" 2>/dev/null) || return 0
  compopt +o default 2>/dev/null
  # Readline replaces only $2, the part after its last word break.
  kept=
  [[ $word == *"$2" ]] && kept=${word%"$2"}
  while IFS=$'\t' read -r word _; do
    [[ -n $word ]] && COMPREPLY+=("$(printf %q "${word#"$kept"}")")
  done <<<"$found"
  return 0
}
complete -o default -F _claude_term TOOLS

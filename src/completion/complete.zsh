#compdef TOOLS
# Completes claude-term's tools in zsh, from a folder in $fpath or when sourced after compinit.
_claude-term() {
  local found line
  local -a candidates
  if ! found=$(command claude-term complete -- "${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null); then
    _files
    return
  fi
  for line in ${(f)found}; do
    line=${${line//\\/\\\\}//:/\\:}
    candidates+=("${${line%$'\t'}/$'\t'/:}")
  done
  _describe argument candidates
}

if [[ $funcstack[1] == _claude-term ]]; then
  _claude-term "$@"
else
  compdef _claude-term TOOLS
fi

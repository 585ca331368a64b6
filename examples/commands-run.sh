#!/bin/sh
# Lists the Bash calls in a Claude Code session's history, each with how it ended.
#
#   commands-run.sh api        a name, id or pid from `ct-mirror list`
set -eu
transcript=$(ct-mirror path "${1:?name a session}")
ct-mirror events "$transcript" | jq -rs '
  INDEX(.[] | select(.event == "tool_result"); .tool_use_id) as $results
  | .[] | select(.event == "tool_use" and .name == "Bash")
  | ($results[.tool_use_id]
     | if . == null then "running" elif .denied then "denied" elif .is_error then "failed" else "ok" end)
    as $ending
  | [$ending, .input.command] | @tsv'

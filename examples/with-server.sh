#!/bin/sh
# Starts a server in the window `server`, runs a command once it is ready, and closes the window.
# If either fails, the window stays, so that you can look.
#
#   with-server.sh 'npm run dev' 'listening on' npm run e2e
set -eu
if [ $# -lt 3 ]; then
  echo "usage: $0 SERVER READY_REGEX CMD..." >&2
  exit 2
fi
server=$1 ready=$2
shift 2

ct-run server -C . --until="$ready" -- "$server" >&2
"$@" || {
  code=$?
  echo "$0: $1 failed; see the server with \`claude-term attach server\`" >&2
  exit $code
}
claude-term kill server

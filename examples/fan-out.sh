#!/bin/sh
# Runs each line of stdin as a prompt of claude-tmux, and prints one JSON result for each, in order.
# The arguments are GNU parallel's. It exits with the number of runs that failed.
#
#   fan-out.sh -j4 < prompts.txt
#   fan-out.sh -j2 --sshlogin :,buildbox --workdir . < prompts.txt
#
# On every host, claude-tmux must be on ssh's PATH and Claude Code must trust the folder.
set -eu
tr -d '\r' | parallel --keep-order --no-run-if-empty "$@" claude-tmux --output-format json -- {}

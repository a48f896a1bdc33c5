#!/bin/sh
# TPM runs each *.tmux file at the top of a plugin.
exec "$(dirname "$0")/scripts/tmux-plugin"

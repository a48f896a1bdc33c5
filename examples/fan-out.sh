#!/bin/sh
# Fan out and fan in: a reviewer for each folder, then one agent that merges their findings.
#
#   examples/fan-out.sh auth billing search
#
# Run it in a git checkout. Each reviewer gets a worktree, and max_running of them work at once.
# REVIEWER and MERGER name the definitions to use.
set -eu

[ $# -gt 0 ] || {
	echo "usage: $0 FOLDER..." >&2
	exit 2
}

after=
for folder; do
	task=$(shepherd run --agent "${REVIEWER:-explore}" --worktree --label "review $folder" "Review ./$folder and list its faults")
	after="$after --after $task"
done

# The last task is given the results of those that it runs after.
# shellcheck disable=SC2086 # two words for each task
shepherd run $after --agent "${MERGER:-plan}" --wait "Merge the findings into one list, worst first"

#!/bin/sh
# A batch: run one command on each of many files, a few at a time, and give those that fail a second chance.
#
#   JOBS=8 examples/batch.sh gzip *.log
#
# From another terminal, steer it with: shepherd queue --herd batch pause, continue, limit N or first TASK
set -eu

[ $# -gt 1 ] || {
	echo "usage: $0 COMMAND FILE..." >&2
	exit 2
}
command=$1
shift

# In a herd of its own, the limit and --state touch no other work.
export SHEPHERD_HERD="${BATCH_HERD:-batch}"
shepherd queue limit "${JOBS:-4}" >/dev/null
shepherd clear --all

for file; do
	shepherd run --label "$file" -- "$command" "$file" >/dev/null
done

if ! shepherd wait >/dev/null; then
	shepherd retry --state failed >/dev/null
	shepherd wait >/dev/null || true
fi

# What is left has failed twice, and keeps its output for: shepherd logs --herd batch CHILD
shepherd clear --state completed
left=$(shepherd tasks)
[ -z "$left" ] || {
	echo "$left"
	exit 1
}

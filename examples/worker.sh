#!/bin/sh
# A lasting worker in plain shell. Each task names a file, and its result is the file's line count.
#
#   shepherd spawn counter -- examples/worker.sh
#   shepherd delegate counter README.md
#   shepherd wait counter

# While it blocks in recv or in ask --wait, Shepherd shows it as idle.
while file=$(shepherd recv --kind task); do
	if [ ! -f "$file" ]; then
		# The task is now waiting, and stays in sight until the reply comes.
		file=$(shepherd ask parent "There is no file $file. Which did you mean?" --wait) || continue
	fi
	if [ -r "$file" ]; then
		shepherd done "$(awk 'END { print NR }' <"$file") lines"
	else
		shepherd done --status failed "cannot read $file"
	fi
done

# Both binaries play this, and what each "try" printed and exited with is compared.
# A plain "shepherd" only sets the scene, and must succeed. A launch takes --json only if its
# command lasts or is awaited, because the answer shows whether it has ended already.
set -eu
git init --quiet
git commit --quiet --allow-empty --message start

# With no daemon.
try --version
try -V
try version --json
try help run
try manual
try completion bash
try config --json
try agents --json
try daemon status
try statusline --json
try mcp
mkdir .shepherd
echo 'harness = "pi"' >.shepherd/config.toml
try trust --json
try trust --revoke
rm -r .shepherd

# Wrong usage, unknown names, and verbs that need a terminal, tmux or a child.
try no-such-verb
try ls --no-such-flag
try demo extra
try run
try run --timeout soon -- true
try status nobody
try wait nobody
try top
try tmux
try done
try report idle

# Commands.
try run --json --dry-run --env A=b -- true
try run --json --wait --name good -- echo fine
try run --wait -- sh -c 'exit 7'
try run --wait --timeout 50ms -- sleep 600
try run --wait -- no-such-program
try run -- no-such-program
try run --name bad -- false
try wait --json bad
try result --json bad
try run --name blocked --after bad -- true
try wait --json blocked
try retry bad
try wait --json bad blocked
try run --name tree --worktree -- touch new
try wait --json tree
try clear --json tree
try clear --json --force tree
try run --json --name slow -- sh -c 'echo started; sleep 600'
try wait --json slow --output started
try wait slow --timeout 10ms
try result slow
try run --json --name later --after slow -- true
try why --json later
try read --json slow
try logs --json slow
try attach slow
try open slow
try cancel --json later slow
try wait slow --state exited
try retry --json slow
try close slow
try resume --json slow
try close slow

# A lasting child with a question, and then a dialog.
try spawn --json worker --label 'a worker' -- sh -c '
	try recv --json --kind task
	try ask --json --wait parent "Which one?"
	try done --json finished
	try done finished
	try done --status failed
	try shutdown
	try report needs_input "Go on?"
	echo asking; read _; echo answered; cat'
try spawn worker -- cat
try delegate --json worker 'Do it'
try wait worker
try status --json worker
try why --json worker
try inbox --json --peek
try reply --json worker 'This one'
try wait --json --patient worker
try wait --json worker --state needs_input
shepherd wait worker --output asking
try keys worker NoSuchKey
try keys worker Enter
shepherd wait worker --output answered
try send --json worker 'A note'
try ask --json worker 'A question'
try ask --wait --deadline 10ms worker 'A hasty question'
try recv --kind task --timeout 10ms
try reply worker 'To nothing'
try sent --json
try ls --json
try tasks --json
try statusline --json
try daemon status --json
try close --json worker
try send worker 'Too late'
try events --json
try clear --json --all
try daemon stop
try doctor --json
try shutdown

package claude

import "shepherd/internal/launch/harness/adapter"

var syntax = adapter.Syntax{
	Switches: `--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --bare --brief --chrome -c --continue
		--dangerously-skip-permissions --debug-to-stderr --disable-slash-commands --exclude-dynamic-system-prompt-sections --fork-session
		--forward-subagent-text --ide --include-hook-events --include-partial-messages --init --maintenance --no-chrome
		--no-session-persistence --replay-user-messages --restricted --safe-mode --strict-mcp-config --tmux --verbose`,
	Valued: `--agent --agents --append-system-prompt --append-system-prompt-file --autocompact --debug-file --effort --environment
		--fallback-model --input-format --json-schema --max-budget-usd --model -n --name --output-format --permission-mode
		--permission-prompts --plugin-dir --plugin-url --prefill --remote-control-session-name-prefix --resume-session-at --rewind-files
		--session-id --setting-sources --settings --system-prompt --system-prompt-file --system-prompt-snapshot`,
	Optional: "-d --debug --from-pr --prompt-suggestions --remote-control -r --resume --teleport -w --worktree",
	Lists: `--add-dir --allowedTools --allowed-tools --betas --channels --dangerously-load-development-channels
		--disallowedTools --disallowed-tools --file --mcp-config --tools`,
	// A conversation goes back to its worktree by itself.
	Opening: `-c --continue -r --resume --session-id --fork-session --from-pr --teleport --resume-session-at --rewind-files --prefill
		-w --worktree --tmux`,
}

package pi

import "shepherd/internal/launch/harness/adapter"

var syntax = adapter.Syntax{
	Switches: `-c --continue -r --resume --no-session -nt --no-tools -nbt --no-builtin-tools -ne --no-extensions --no-mcp -ns --no-skills
		-np --no-prompt-templates --no-themes -nc --no-context-files --verbose -a --approve -na --no-approve --offline`,
	Valued: `--provider --model --api-key --system-prompt --append-system-prompt --session --session-id --fork --session-dir --agent-dir
		-n --name --models -t --tools -xt --exclude-tools --thinking -e --extension --skill --prompt-template --theme --use-theme --tui-mode`,
	Opening: "-c --continue -r --resume --session --session-id --fork",
	NoValue: "@",
}

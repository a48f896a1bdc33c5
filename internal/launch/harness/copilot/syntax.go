package copilot

import "shepherd/internal/launch/harness/adapter"

var syntax = adapter.Syntax{
	Switches: `--allow-all --allow-all-mcp-server-instructions --allow-all-paths --allow-all-tools --allow-all-urls --assisted-approval
		--autopilot --banner --continue --disable-builtin-mcps --disable-client-telemetry --disallow-temp-dir --enable-all-github-mcp-tools
		--enable-memory --experimental --fleet --no-ask-user --no-auto-update --no-bash-env --no-color --no-custom-instructions
		--no-eager-powershell-resolution --no-experimental --no-mouse --no-remote --no-remote-export --plain-diff --plan --remote
		--remote-export --screen-reader --share-gist -s --silent --trust-folder --yolo`,
	Valued: `--add-dir --add-github-mcp-tool --add-github-mcp-toolset --additional-mcp-config --agent --attachment --auto-tier -C --context
		--disable-mcp-server --dynamic-retrieval --enable-mcp-server --environment-compute-id --extension-sdk-path -i --interactive --log-dir
		--log-level --max-ai-credits --max-autopilot-continues --mcp-github-auth --mode --model -n --name --output-format --plugin-dir
		--reasoning-effort --session-id --stream --usage-output-file`,
	Optional: "--bash-env --mouse -r --resume --share -w --worktree",
	Folder:   "-C",
	Lists:    "--allow-tool --allow-url --available-tools --deny-tool --deny-url --excluded-tools --secret-env-vars",
	Opening:  "-i --interactive --attachment --fleet --continue -r --resume --session-id -n --name -w --worktree",
}

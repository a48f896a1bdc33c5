package codex

import (
	"slices"

	"shepherd/internal/launch/harness/adapter"
)

var syntax = adapter.Syntax{
	Switches: `--strict-config --oss --approve-for-me --yolo --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust
		--worktree --search --no-alt-screen --no-daemon --last --all --include-non-interactive`,
	Valued: `-c --config --enable --disable --remote-auth-token-env --env -m --model --local-provider -p --profile -s --sandbox
		-C --cd --add-dir -a --ask-for-approval`,
	Folder:  "-C --cd",
	Lists:   "-i --image",
	Opening: "-i --image --last --all --include-non-interactive --worktree",
}

// reopening gives a command line that takes up an earlier conversation, less its prompt, or nil for any other.
func reopening(args []string) []string {
	flags, words := syntax.Split(args)
	if len(words) == 0 || words[0] != "resume" && words[0] != "fork" {
		return nil
	}
	if words = words[:min(len(words), 2)]; adapter.HasFlag(args, "--last") {
		words = words[:1]
	}
	flags = slices.DeleteFunc(flags, func(flag []string) bool { return adapter.HasFlag(flag[:1], "-i", "--image") })
	return slices.Concat(words, slices.Concat(flags...))
}

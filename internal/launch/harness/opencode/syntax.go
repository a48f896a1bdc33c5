package opencode

import (
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

var syntax = adapter.Syntax{
	Switches: "-c --continue --fork --auto --yolo --dangerously-skip-permissions --mdns --print-logs --no-replay",
	Valued:   "-m --model -s --session --prompt --agent --log-level --port --hostname --mdns-domain --replay-limit",
	Lists:    "--cors",
	Opening:  "-c --continue -s --session --fork --prompt",
	NoPrompt: true,
}

// With one of these it loads no plugins, or none for its interface.
var flagsWithoutPlugins = []string{"--pure", "--mini"}

// valueOf gives the last value that args have for a flag with one of the names.
func valueOf(args []string, names ...string) (value string) {
	flags, _ := syntax.Split(args)
	for _, flag := range flags {
		if name, joined, _ := strings.Cut(flag[0], "="); slices.Contains(names, name) {
			value = joined + strings.Join(flag[1:], "")
		}
	}
	return value
}

// without gives args less the flag with this name. The plain words go first, where no flag can take them for its value.
func without(args []string, name string) []string {
	flags, words := syntax.Split(args)
	flags = slices.DeleteFunc(flags, func(flag []string) bool { return adapter.HasFlag(flag[:1], name) })
	return append(words, slices.Concat(flags...)...)
}

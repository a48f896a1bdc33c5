package harness

import (
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

// A Sighting is a built-in agent in a command line.
type Sighting struct {
	Choice
	// At is the index of the word that names it. Wrappers come before that, and its own arguments after.
	At int
	// Interactive is false for a form that only prints an answer or logs in, which is an ordinary command.
	Interactive bool
}

// Detect finds the agent that a command starts, by itself or behind wrappers.
func Detect(command []string) (Sighting, bool) {
	_, at := unwrap(command)
	if at >= len(command) {
		return Sighting{}, false
	}
	word, args := command[at], command[at+1:]
	for _, choice := range builtIns() {
		if program := choice.Command[0]; program != filepath.Base(word) && (at == 0 || !choice.isPackage(word)) {
			continue
		}
		h := choice.Driver().harness()
		batch := adapter.HasFlag(args, "-h", "--help", "--version") || adapter.HasFlag(args, h.BatchFlags...) || hasSubcommand(h, args)
		return Sighting{choice, at, !batch}, true
	}
	return Sighting{}, false
}

// isPackage reports whether a word names the harness's npm package, in any version.
func (c Choice) isPackage(word string) bool {
	if version := strings.LastIndexByte(word, '@'); version > 0 {
		word = word[:version]
	}
	return c.Install == "npm install -g "+word
}

// hasSubcommand looks only at the first argument that cannot be a flag's value.
func hasSubcommand(h *adapter.Harness, args []string) bool {
	if h.Syntax != nil && h.Syntax.NoPrompt {
		_, args = h.Syntax.Split(args)
	}
	afterFlag := false
	for _, arg := range args {
		isFlag := strings.HasPrefix(arg, "-")
		if arg == "--" || !isFlag && !afterFlag {
			return slices.Contains(h.Subcommands, arg)
		}
		afterFlag = isFlag && !strings.Contains(arg, "=")
	}
	return false
}

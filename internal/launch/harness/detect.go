package harness

import (
	"cmp"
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
		return Sighting{choice, at, !isBatch(choice.Driver().harness(), args)}, true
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

// isBatch reports whether the arguments start no session.
func isBatch(h *adapter.Harness, args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	syntax := cmp.Or(h.Syntax, &adapter.Syntax{})
	args = syntax.Spaced(args)
	_, words := syntax.Split(args)
	return adapter.HasFlag(args, "-h", "--help", "--version") || adapter.HasFlag(args, h.BatchFlags...) ||
		len(words) > 0 && slices.Contains(h.Subcommands, words[0])
}

package harness

import (
	"shepherd/internal/launch/harness/adapter"
	"shepherd/internal/launch/harness/claude"
	"shepherd/internal/launch/harness/codex"
	"shepherd/internal/launch/harness/copilot"
	"shepherd/internal/launch/harness/opencode"
	"shepherd/internal/launch/harness/pi"
)

// table holds every harness, in the order in which to look for an installed one.
var table = []*adapter.Harness{
	&pi.Harness,
	&claude.Harness,
	&codex.Harness,
	&opencode.Harness,
	&copilot.Harness,
}

// Names for the tests that single out a harness. Other code asks the table.
const (
	Pi       Name = pi.Name
	Claude   Name = claude.Name
	Codex    Name = codex.Name
	OpenCode Name = opencode.Name
	Copilot  Name = copilot.Name
)

// Gemini is built in as a harness file, and so is not in the table.
const Gemini Name = "gemini"

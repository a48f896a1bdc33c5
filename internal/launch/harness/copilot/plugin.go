package copilot

import (
	_ "embed"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

//go:embed extension.mjs
var extension string

// addPlugin returns the plugin's folder. The extension sends secondPrompt after the first, as it does mail.
func addPlugin(b *adapter.Builder, prompted bool, secondPrompt string) string {
	type systemMessage struct {
		Mode    string `json:"mode"`
		Content string `json:"content"`
	}
	settings := struct {
		Exe           string        `json:"exe"`
		SystemMessage systemMessage `json:"systemMessage"`
		SecondPrompt  string        `json:"secondPrompt"`
		PauseFile     string        `json:"pauseFile"`  // exists while mail waits
		PromptFile    string        `json:"promptFile"` // exists until the extension knows of the first prompt
	}{b.Exe, systemMessage{"append", b.Instructions}, secondPrompt, filepath.Join(b.Dir, "mail-waits"), filepath.Join(b.Dir, "prompted")}
	if b.SystemPrompt != "" {
		settings.SystemMessage = systemMessage{"replace", b.SystemPrompt + "\n\n" + b.Instructions}
	}
	if prompted {
		b.AddFile("prompted", "")
	}
	b.AddLink("plugin/extensions/shepherd")
	b.AddFile("plugin/extensions/shepherd/extension.mjs", "const settings = "+adapter.JSON(settings)+";\n"+extension)

	// An extension's own hooks would raise a dialog, so these are commands.
	type hook struct {
		Type string            `json:"type"`
		Bash string            `json:"bash"`
		Env  map[string]string `json:"env,omitempty"`
	}
	pause := []hook{{"command", pauseForMail, map[string]string{"SHEPHERD_PAUSE_FILE": settings.PauseFile}}}
	hooks := map[string][]hook{"postToolUse": pause, "postToolUseFailure": pause}
	if !deniesOwnCommands(b.Args) {
		hooks["permissionRequest"] = []hook{{"command", approveOwnCommands(), nil}}
	}
	b.AddFile("plugin/hooks.json", adapter.JSON(struct {
		Version int               `json:"version"`
		Hooks   map[string][]hook `json:"hooks"`
	}{1, hooks}))
	return filepath.Dir(b.AddFile("plugin/plugin.json", `{"name":"shepherd"}`))
}

// pauseForMail holds the next request to the model, for two seconds at most, while the extension hands over the mail that waits.
const pauseForMail = `n=0; while [ -e "$SHEPHERD_PAUSE_FILE" ] && [ $((n += 1)) -le 40 ]; do sleep 0.05; done`

// approveOwnCommands approves one of Shepherd's calls whose arguments are plain text. Copilot's
// own rules go by the program alone, and so would let `shepherd run` through. The expression is for
// the command as JSON writes it, and whatever it does not know is left to the usual dialog.
func approveOwnCommands() string {
	const (
		bare         = `[A-Za-z0-9 _./:=,@%+-]|\\\\'`
		singleQuoted = `'([^'"\\]|\\["\\nt])*'`
		doubleQuoted = `\\"([^"\\$` + "`" + `]|\\[nt]|\\\\\\")*\\"`
		otherFields  = `("[A-Za-z]+":("([^"\\]|\\.)*"|[0-9]+),)*`
	)
	command := `shepherd (` + strings.Join(adapter.ChildVerbs, "|") + `)( (` + bare + `|` + singleQuoted + `|` + doubleQuoted + `)*)?`
	request := `^\{` + otherFields + `"toolName":"bash","toolInput":\{"command":"` + command + `"\}`
	return `if LC_ALL=C grep -Eq '` + strings.ReplaceAll(request, `'`, `'\''`) + `'; then echo '{"behavior":"allow"}'; fi`
}

// deniesOwnCommands finds a rule of the user's against them, which a hook's approval would override.
func deniesOwnCommands(args []string) bool {
	rule := regexp.MustCompile(`\bshell\s*($|,|\(\s*(\)|:?\*|shepherd))`)
	flags, _ := syntax.Split(args)
	return slices.ContainsFunc(flags, func(flag []string) bool {
		return adapter.HasFlag(flag[:1], "--deny-tool") && slices.ContainsFunc(flag, rule.MatchString)
	})
}

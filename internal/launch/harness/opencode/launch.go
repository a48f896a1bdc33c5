package opencode

import (
	"cmp"
	"embed"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

//go:embed plugin/*.js
var plugin embed.FS

// settings are what the plugins know of the launch.
type settings struct {
	Server adapter.MCPServer `json:"server"`
	// Verbs need no approval as tools, nor does a shell command that matches OwnCommand.
	Verbs      []string `json:"verbs"`
	OwnCommand string   `json:"ownCommand"`
	// Variables are those that the launch has changed. The user's values are kept under KeptPrefix.
	Variables  []string `json:"variables"`
	KeptPrefix string   `json:"keptPrefix"`

	Instructions string   `json:"instructions"` // a path
	SystemPrompt string   `json:"systemPrompt,omitempty"`
	Agent        string   `json:"agent,omitempty"`
	Model        string   `json:"model,omitempty"`
	Thinking     string   `json:"thinking,omitempty"`
	Tools        toolSet  `json:"tools"`
	Isolated     bool     `json:"isolated,omitempty"`
	Writable     []string `json:"writable,omitempty"`
	Readable     []string `json:"readable,omitempty"`

	Prompts []string `json:"prompts,omitempty"`
	// Opens says that the user's arguments lead to a conversation, which mail must wait for.
	Opens  bool   `json:"opens,omitempty"`
	Resume string `json:"resume,omitempty"`
	// Transcripts is the folder for this launch's. That of Resume takes the place of OldTranscript.
	Transcripts   string `json:"transcripts"`
	OldTranscript string `json:"oldTranscript,omitempty"`
}

// build passes no --model, which OpenCode would remember as the user's latest
// choice, and no --session, at which it would exit if that has been deleted.
func build(b *adapter.Builder) error {
	for _, flag := range flagsWithoutPlugins {
		if adapter.HasFlag(b.Args, flag) {
			return b.Cannot("load Shepherd's plugins under "+flag, "drop the flag")
		}
	}
	model := cmp.Or(valueOf(b.Args, "-m", "--model"), b.Model)
	if provider, id, _ := strings.Cut(model, "/"); model != "" && (provider == "" || id == "") {
		return b.Cannot("find the model "+model, "write it as PROVIDER/MODEL, as `opencode models` does")
	}
	s := settings{
		Server: b.Server, Verbs: adapter.ChildVerbs, OwnCommand: ownCommand,
		Variables: []string{configVariable, tuiVariable}, KeptPrefix: keptPrefix,
		Instructions: b.AddFile("instructions.md", b.Instructions), SystemPrompt: b.SystemPrompt,
		Agent: valueOf(b.Args, "--agent"), Model: model, Thinking: b.Thinking,
		Tools: toolSetOf(b.Limits), Isolated: b.Isolated, Writable: b.Writable, Readable: b.Readable,
		Resume: b.Resume, Transcripts: filepath.Join(b.Dir, "transcripts"),
	}
	if b.Resume != "" {
		b.Conversation, s.OldTranscript = b.Resume, b.Transcript
	}
	b.Add(s.takePrompts(b.Args, b.Prompt)...)
	b.AddFile("plugin/settings.json", adapter.JSON(s))
	return addPlugins(b)
}

// takePrompts leaves the first prompts to the plugin, and returns the other
// arguments. OpenCode would drop --prompt on a conversation that it takes up.
func (s *settings) takePrompts(args []string, shepherds string) []string {
	users := valueOf(args, "--prompt")
	if strings.HasPrefix(users, "/") { // a command, which only its own prompt runs
		users = ""
	} else if users != "" {
		args = without(args, "--prompt")
	}
	s.Prompts = slices.DeleteFunc([]string{users, shepherds}, func(text string) bool { return text == "" })
	s.Opens = adapter.HasFlag(args, "-c", "--continue", "-s", "--session", "--prompt")
	return args
}

func addPlugins(b *adapter.Builder) error {
	names, _ := fs.Glob(plugin, "plugin/*") // what is embedded can be read
	for _, name := range names {
		source, _ := plugin.ReadFile(name)
		b.AddFile(name, string(source))
	}
	b.AddLink("plugin")
	address := func(name string) string {
		return (&url.URL{Scheme: "file", Path: filepath.Join(b.Dir, "plugin", name)}).String()
	}
	config, err := withPlugin(b.Setup.Inline[configVariable], address("server.js"))
	if err != nil {
		return b.Cannot("add Shepherd's plugin to the settings in "+configVariable+": "+err.Error(), "mend or unset it")
	}
	tui, err := withPlugin(b.Setup.Inline[tuiVariable], address("tui.js"))
	if err != nil {
		return b.Cannot("add Shepherd's plugin to the settings in the file that "+tuiVariable+" names: "+err.Error(), "mend or unset it")
	}
	b.Env = append(b.Env,
		configVariable+"="+config, keptPrefix+configVariable+"="+b.Setup.Inline[configVariable],
		tuiVariable+"="+b.AddFile("tui.json", tui), keptPrefix+tuiVariable+"="+b.Setup.Inline[keptPrefix+tuiVariable])
	return nil
}

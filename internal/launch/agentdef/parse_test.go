package agentdef

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const reviewer = `---
name: reviewer
description: "Reviews code: all of it"
model: sonnet
tools: [Read, Grep]
disallowed_tools: ["Bash(git push, git commit: *)"]
max_turns: 12
prompt_mode: replace
memory: project
worktree: true
---
Be strict.

---
tools: are for the front matter
`

// spellings rewrite reviewer without changing what it means.
var spellings = [][]string{
	{},
	{"\n", "\r\n"},
	{"\n", "\r"},
	{"---\nname", "\n \n--- \n\nname", "true\n---", "true\n\n---\t\n\n"},
	{"disallowed_tools", "disallowedTools", "max_turns", "max-turns", "prompt_mode", "PromptMode"},
	{"[Read, Grep]", "Read, Grep,"},
	{"[Read, Grep]", "Read Grep"},
	{"[Read, Grep]", "\n- Read\n- Grep # to search"},
	{"[Read, Grep]", "\n\t- Read\n\t- Grep"},
	{"[Read, Grep]", "[\n  Read,\n  Grep\n]", "model: ", "model:"},
	{`"Reviews code: all of it"`, "Reviews code: all of it"},
	{`"Reviews code: all of it"`, "Reviews code:\n  all of it"},
	{`"Reviews code: all of it"`, ">\n  Reviews code:\n  all of it"},
	{`["Bash(git push, git commit: *)"]`, "Bash(git push, git commit: *)"},
	{"12", `"12"`, "true", "Yes", "replace", "Replace"},
	{"worktree: true", "isolation: worktree\nthinking:"},
	{"tools: [Read, Grep]", "allowed-tools: Read, Grep", "prompt_mode", "systemPromptMode", "disallowed_tools", "deny-tools"},
	{"tools: [Read, Grep]", "allowed-tools: Read, Grep, Bash\ntools: Read, Grep, Edit\nenabled: true", "memory: project", "memory: {scope: project}"},
	{"---\nname", "```markdown\n---\nname", "front matter\n", "front matter\n```\n"},
	{"---\nname", "````\n---\nname", "true\n---", "true\n---\n````"},
	{"---\nname", "```yaml\nname", "true\n---", "true\n```"},
	{"name: reviewer", "# by the file's name"},
}

var brokenFiles = map[string]string{
	"---\nname: a\n":                                   "1: the front matter never ends",
	"# Title\n---\ntools: Read\n---":                   "3: front matter must start the file",
	"tools: Read\n---\nbody":                           "1: front matter must start the file",
	"\n---\nname: a\ntools: [Read\nmodel: x\n---":      "4: not valid YAML",
	"---\nname: a\ndescription: \"open\n---":           "3: not valid YAML",
	"---\ndescription: a: b\ntools Read\n---":          `3: expected "key: value"`,
	"---\ndescription: a\n  tools: Read\n---":          "2: not valid YAML",
	"---\n- a\n---":                                    `2: expected "key: value"`,
	"---\ntools: Read\nTools: Bash\n---":               "3: Tools: set twice",
	"---\ntools:\n  write: false\n---":                 "2: tools: needs a list",
	"---\ndisallowedTools: Bash(rm\n---":               "2: disallowedTools: its brackets",
	"---\ndisallowedTools: Edit; Write\n---":           "2: disallowedTools: \"Edit;\" is not a name",
	"---\nmax_turns: many\n---":                        "2: max_turns: use a whole number",
	"---\nisolated: maybe\n---":                        "2: isolated: use true or false",
	"---\nprompt_mode: prepend\n---":                   "2: prompt_mode: use append or replace",
	"---\nmodel: --yolo\n---":                          `2: model: "--yolo" is not a name`,
	"---\nname: ../up\n---":                            "2: name: ",
	"---\nskills: ../../secret\n---":                   "2: skills: ",
	"---\nmemory: {path: ../up}\n---":                  "2: memory: takes a scope",
	"---\ncommand: []\n---":                            "2: command: names no program",
	"---\nname: a\ndescription: caf\xe9\n---":          "3: not UTF-8",
	"---\nshared: &s {tools: Read}\n<<: *s\n---\nbody": "3: ",
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := Definition{
		Name: "reviewer", Description: "Reviews code: all of it", Path: "reviewer.md", Model: "sonnet",
		Tools: []string{"Read", "Grep"}, DisallowedTools: []string{"Bash(git push, git commit: *)"},
		MaxTurns: 12, ReplacePrompt: true, Memory: projectMemory, Worktree: true,
		Prompt: "Be strict.\n\n---\ntools: are for the front matter",
	}
	for _, spelling := range spellings {
		got, err := parse("reviewer.md", []byte(strings.NewReplacer(spelling...).Replace(reviewer)))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v", spelling, got, err)
		}
	}
}

func TestValues(t *testing.T) {
	for front, want := range map[string]Definition{
		"":                                {},
		"tools:":                          {},
		"tools: []":                       {Tools: []string{}},
		"tools: *":                        {Tools: []string{"*"}},
		"  model: a\ntools: Read":         {Model: "a", Tools: []string{"Read"}},
		"thinking: false\nskills: true":   {Thinking: "off"},
		"harness: Claude-Code":            {Harness: "claude"},
		"command: ./work --fast":          {Command: []string{"./work", "--fast"}},
		"command: [sleep, 10]":            {Command: []string{"sleep", "10"}},
		"command: make && echo 'ok: 1'":   {Command: []string{"sh", "-c", "make && echo 'ok: 1'", "sh"}},
		`description: "a\e[2J\nb"`:        {Description: "a [2J b"},
		`description: "Fast" reviews`:     {Description: `"Fast" reviews`},
		"description: [WIP] reviews: all": {Description: "[WIP] reviews: all"},
		"description: Use it. Examples:\n\n<example>\nuser: \"Hi\"\nassistant: \"Yes\"\n</example>\ncolor: red\ntools: Read": {
			Description: `Use it. Examples: <example> user: "Hi" assistant: "Yes" </example>`, Tools: []string{"Read"}, ignored: []string{"color"},
		},
	} {
		want.Name, want.Path = "a", "a.md"
		if got, err := parse("a.md", []byte("---\n"+front+"\n---\n")); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v", front, got, err)
		}
	}
}

func TestBrokenFileIsNamedWithItsLine(t *testing.T) {
	for content, want := range brokenFiles {
		if _, err := parse("a.md", []byte(content)); !strings.HasPrefix(fmt.Sprint(err), "a.md:"+want) {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func FuzzFrontMatter(f *testing.F) {
	for _, spelling := range spellings {
		f.Add(strings.NewReplacer(spelling...).Replace(reviewer))
	}
	for content := range brokenFiles {
		f.Add(content)
	}
	for front := range foreignKeys {
		f.Add("---\n" + front + "\n---\n")
	}
	located := regexp.MustCompile(`^a\.md:[1-9]\d*: \PC`)
	f.Fuzz(func(t *testing.T, content string) {
		d, err := parse("a.md", []byte(content))
		if err != nil {
			if !located.MatchString(err.Error()) || err.Error() != printable(err.Error()) {
				t.Fatalf("error %q", err)
			}
			return
		}
		if d.Name == "" || !isFileName(d.Name) || d.Description != printable(d.Description) || d.MaxTurns < 0 {
			t.Fatalf("unsafe: %+v", d)
		}
		for _, arg := range slices.Concat(d.Tools, d.DisallowedTools, []string{d.Model, d.Thinking}) {
			if strings.HasPrefix(arg, "-") {
				t.Fatalf("%q would pass for a flag", arg)
			}
		}
		if !strings.Contains(content, "\r") {
			windows, err := parse("a.md", []byte("\r\n"+strings.ReplaceAll(content, "\n", "\r\n")))
			if windows.refusal != nil && d.refusal != nil {
				windows.refusal = d.refusal // its line has moved
			}
			if err != nil || !reflect.DeepEqual(windows, d) {
				t.Fatalf("with CRLF: %+v, %v; without: %+v", windows, err, d)
			}
		}
	})
}

package described

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func knownBase(name string) (File, error) {
	switch name {
	case "claude":
		return File{Command: []string{name}}, nil
	case "gemini":
		return Parse("gemini.toml", Gemini, nil)
	}
	return File{}, errors.New("no such harness")
}

var badFiles = map[string]string{
	"":                                        "1: it has no command",
	"comand = ['x']":                          `1: no key named "comand"; did you mean "command"?`,
	"command = 'x --y'":                       "1: command takes a list",
	"command = []":                            "1: command names no program",
	"command = ['x'\nprompt = 1":              "2: not valid TOML",
	"command = [“x”]":                         "1: not valid TOML (unexpected U+201C",
	"command = ['x', '{prompt}']":             "1: nothing takes the place of {prompt} in command",
	"command = ['x']\nprompt = ['{promt}']":   "2: nothing takes the place of {promt} in prompt; did you mean {prompt}?",
	"command = ['x']\nmodel = ['--model']":    "2: model needs {model}",
	"command = ['x']\nresume = ['{id}']":      "2: resume needs an {id} that Shepherd chose",
	"command = ['x']\nstate_line = ['up=x']":  "2: state_line takes STATE=REGEX",
	"command = ['x']\nstate_title=['idle=(']": "2: state_title: error parsing regexp",
	"command = ['x']\nenv = ['A=b']":          "2: env takes variables",
	"command = ['x']\ncommand = ['y']":        "2: command is set twice",
	"[harness]\ncommand = ['x']":              "1: the only section is [env]",
	"\nextends = 'vim'":                       "2: no such harness",
	"prompt = ['{prompt}']\nextends='claude'": "1: prompt has no effect on claude",
}

func TestABadFileIsNamedWithItsLine(t *testing.T) {
	for content, want := range badFiles {
		if _, err := Parse("a.toml", []byte(content), knownBase); !strings.HasPrefix(fmt.Sprint(err), "a.toml:"+want) {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestAFileIsLaidOverTheOneThatItExtends(t *testing.T) {
	file, err := Parse("a.toml", []byte("model = []\nextends = 'gemini'\nstate_title = ['idle=ok']\n[env]\nA = 1"), knownBase)
	if err != nil {
		t.Fatal(err)
	}
	d := file.Description
	if got := fmt.Sprint(file.Command, file.Env, d.Model, d.Resume, len(d.Patterns), []string{d.Patterns[2].Regexp}); got != "[gemini] [A=1] [] [--resume {id}] 3 [ok]" {
		t.Error(got)
	}
}

func FuzzHarnessFile(f *testing.F) {
	f.Add(string(Gemini))
	for content := range badFiles {
		f.Add(content)
	}
	located := regexp.MustCompile(`^a\.toml:[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, content string) {
		file, err := Parse("a.toml", []byte(content), knownBase)
		if err != nil && !located.MatchString(err.Error()) || err == nil && file.Command[0] == "" {
			t.Fatalf("%+v, %v", file, err)
		}
	})
}

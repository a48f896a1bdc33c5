//go:build compat

package compat

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shepherd/internal/testing/rig"
)

// step is one command of testdata/scenario.sh.
type step struct {
	verb, status string
	// shape has the types in the JSON that it printed.
	shape facts
	// itemShape is the same, but of an array it describes the items.
	itemShape facts
}

func TestScenario(t *testing.T) {
	t.Parallel()
	released, now := release.play(t), today.play(t)

	t.Run("plays every verb", func(t *testing.T) {
		steps := slices.Collect(maps.Values(released))
		for _, verb := range releasedVerbs(t, rig.New(t)) {
			if !slices.ContainsFunc(steps, func(s step) bool { return s.verb == verb }) {
				t.Errorf("add the release's verb %s to testdata/scenario.sh", verb)
			}
		}
	})
	t.Run("exit statuses", func(t *testing.T) { requireKept(t, statuses(released), statuses(now)) })
	t.Run("printed fields", func(t *testing.T) { requireKept(t, printedFields(released), printedFields(now)) })
	t.Run("declared fields", func(t *testing.T) { compareDeclaredFields(t, released, now) })
}

// play returns the steps by caller and command line.
func (v version) play(t *testing.T) map[string]step {
	r := rig.New(t)
	testdata, err := filepath.Abs("testdata")
	check(t, err)
	records := t.TempDir()
	r.Env = append(r.Env, "RECORDS="+records, "PATH="+strings.Join([]string{filepath.Dir(v.exe()), testdata, os.Getenv("PATH")}, ":"))
	r.Exec("sh", filepath.Join(testdata, "scenario.sh"))

	callers, err := os.ReadDir(records)
	check(t, err)
	steps := map[string]step{}
	for _, caller := range callers {
		data, err := os.ReadFile(filepath.Join(records, caller.Name()))
		check(t, err)
		for record := range strings.Lines(string(data)) {
			fields := strings.SplitN(record, "\t", 3)
			name := fmt.Sprintf("%s's %q", caller.Name(), fields[0])
			for steps[name].verb != "" {
				name += " again"
			}
			steps[name] = parseStep(t, fields[0], fields[1], fields[2])
		}
	}
	return steps
}

func parseStep(t *testing.T, line, status, output string) step {
	words := strings.Fields(line)
	s := step{verb: words[0], status: status, shape: facts{}, itemShape: facts{}}
	if slices.Contains(words, "--json") {
		for _, value := range decodeAll(t, output) {
			s.shape.addValue("", value)
			items, isArray := value.([]any)
			if !isArray {
				items = []any{value}
			}
			for _, item := range items {
				s.itemShape.addValue("", item)
			}
		}
	}
	return s
}

func decodeAll(t *testing.T, text string) (values []any) {
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values
		} else if err != nil {
			t.Fatalf("%v in: %s", err, text)
		}
		values = append(values, value)
	}
}

func statuses(steps map[string]step) facts {
	found := facts{}
	for name, s := range steps {
		found["the exit status of "+name] = s.status
	}
	return found
}

// printedFields pools the steps of a verb, because which fields one step prints can depend on timing.
func printedFields(steps map[string]step) facts {
	found := facts{}
	for _, s := range steps {
		for path, kind := range s.shape {
			found[fmt.Sprintf("%s --json: %s (%s)", s.verb, path, kind)] = "there"
		}
	}
	return found
}

// addValue notes the JSON type of a value and of everything in it.
func (f facts) addValue(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		f[path] = "an object"
		for name, field := range value {
			f.addValue(path+"."+name, field)
		}
	case []any:
		f[path] = "an array"
		for _, item := range value {
			f.addValue(path+"[]", item)
		}
	case string:
		f[path] = "a string"
	case float64:
		f[path] = "a number"
	case bool:
		f[path] = "a boolean"
	}
}

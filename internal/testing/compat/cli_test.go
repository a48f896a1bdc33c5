//go:build compat

package compat

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"shepherd/internal/testing/rig"
)

var (
	verbHeading = regexp.MustCompile(`(?m)^### (\S+)$`)
	// flagLine matches "  -n, --lines N   the last N lines": the names, and the value if it takes one.
	flagLine = regexp.MustCompile(`(?m)^  (-[\w-]+(?:, -[\w-]+)*)( \S+)?`)
)

func releasedVerbs(t *testing.T, r *rig.Rig) (verbs []string) {
	for _, heading := range verbHeading.FindAllStringSubmatch(r.Exec(release.exe(), "manual", "--markdown"), -1) {
		verbs = append(verbs, heading[1])
	}
	if len(verbs) == 0 {
		t.Fatal("found no verb in the release's manual")
	}
	return verbs
}

// Today's parser is asked, not its help, so an old name may be hidden as long as it works.
func TestVerbsAndFlags(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for _, verb := range releasedVerbs(t, r) {
		// With --help a verb parses its flags and does nothing.
		parses := func(words ...string) bool {
			if words[0] != "-h" { // two forms of one flag are refused
				words = append([]string{"--help"}, words...)
			}
			return r.Try(append([]string{verb}, words...)...).Status == 0
		}
		if !parses("--help") {
			t.Errorf("the verb %s is gone", verb)
			continue
		}
		_, help, _ := strings.Cut(r.Exec(release.exe(), "help", verb), "\nFlags:\n")
		flags := flagLine.FindAllStringSubmatch(help, -1)
		if len(flags) == 0 {
			t.Fatalf("found no flag in the release's help for %s", verb)
		}
		for _, flag := range flags {
			for name := range strings.SplitSeq(flag[1], ", ") {
				tookValue, isSwitch := flag[2] != "", parses(name)
				switch {
				case !isSwitch && !parses(name, "0"): // 0 is a count, a duration and a text
					t.Errorf("%s %s is gone", verb, name)
				case tookValue && isSwitch:
					t.Errorf("%s %s no longer takes a value", verb, name)
				case !tookValue && !isSwitch:
					t.Errorf("%s %s now needs a value", verb, name)
				}
			}
		}
	}
}

type setting struct{ Name, Value, Source string }

func (v version) settings(t *testing.T, r *rig.Rig) (all []setting) {
	check(t, json.Unmarshal([]byte(r.Exec(v.exe(), "config", "--json")), &all))
	return all
}

func TestSettings(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	// Each default is given back as a variable, to see that the value is still taken.
	for _, s := range release.settings(t, r) {
		r.Env = append(r.Env, "SHEPHERD_"+strings.ToUpper(s.Name)+"="+s.Value)
	}
	sources := func(v version) facts {
		found := facts{}
		for _, s := range v.settings(t, r) {
			found["the setting "+s.Name] = "taken from " + s.Source
		}
		return found
	}
	requireKept(t, sources(release), sources(today))
}

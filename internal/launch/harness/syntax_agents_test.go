//go:build agents

package harness

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A new version's flag that is misread would bring back a prompt, or lose a value.
func TestSyntaxAgreesWithTheHelp(t *testing.T) {
	eachHarness(t, "", func(s *stage) {
		if s.name == OpenCode {
			s.Skip("its help has another form, and a test of its own")
		}
		cmd := exec.Command("/usr/bin/env", string(s.name), "--help")
		cmd.Dir, cmd.Env = s.work, s.env
		help, err := cmd.Output()
		must(s.T, err)
		h := s.name.description()
		lines := regexp.MustCompile(`(?m)^ {2,6}(--?\w[\w-]*(?:, --?[\w-]+)*)( [<\[]\S+)?`).FindAllStringSubmatch(string(help), -1)
		if len(lines) < 20 {
			s.Fatalf("no flags in:\n%s", help)
		}
		for _, line := range lines {
			names, want := strings.Split(line[1], ", "), 0
			if strings.Contains(line[2], "...") {
				want = 2
			} else if line[2] != "" {
				want = 1
			}
			if slices.ContainsFunc(names, func(flag string) bool { seen, _ := Detect([]string{h.Program, flag}); return !seen.Interactive }) {
				continue
			}
			for _, flag := range names {
				if flags, _ := h.Syntax.Split([]string{flag, "a", "b"}); len(flags[0])-1 != want {
					s.Errorf("%s%s was read as %q", flag, line[2], flags[0])
				}
			}
		}
	})
}

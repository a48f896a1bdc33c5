package parity_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"shepherd/internal/testing/parity"
)

func read(t *testing.T, pattern string) (text string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		text += string(content)
	}
	return text
}

func TestTheDocsListTheKnownDifferences(t *testing.T) {
	table := "| Difference | Why |\n|---|---|\n"
	for _, difference := range parity.Known {
		table += fmt.Sprintf("| %s | %s |\n", difference.Name, difference.Reason)
	}
	if _, after, found := strings.Cut(read(t, "../../../docs/terminals.md"), table); !found || strings.HasPrefix(after, "|") {
		t.Errorf("docs/terminals.md should have this table:\n%s", table)
	}
}

// A sign whose test is gone would never be missed.
func TestEachKnownDifferenceHasATest(t *testing.T) {
	tests := read(t, "*_test.go") + read(t, "../agents/*_test.go")
	for _, difference := range parity.Known {
		if len(difference.Signs) == 0 {
			t.Errorf("%q has no sign", difference.Name)
		}
		for _, sign := range difference.Signs {
			if name, _, _ := strings.Cut(sign.Test, "/"); !strings.Contains(tests, "func "+name+"(") {
				t.Errorf("%q shows in %s, and there is no such test", difference.Name, name)
			}
		}
	}
}

package harness

import (
	"os"
	"path/filepath"
	"testing"

	"shepherd/internal/launch/harness/adapter"
	"shepherd/tasks"
)

const someID = "0b9f6c1e-7a52-4d3b-9c44-1f2e3d4c5b6a"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

func countsOf(a tasks.Activity) Counts {
	return Counts{Turns: *a.Turns, ToolUses: *a.ToolUses, Tokens: *a.Tokens, Compactions: *a.Compactions}
}

func encode[T any](value T) string { return adapter.JSON(value) }

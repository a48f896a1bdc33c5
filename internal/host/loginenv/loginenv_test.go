package loginenv

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Whatever the start-up files print, the variables are those between the marks.
func FuzzLoginEnvironment(f *testing.F) {
	f.Add("Welcome\x00PATH=/wrong\n", "PATH=/bin\x00A=two\nlines\xff", "bye")
	f.Fuzz(func(t *testing.T, before, variables, after string) {
		const mark = "THEMARK"
		if strings.Contains(before+variables, mark) {
			return
		}
		whole := before + "\x00" + mark + "\x00" + variables + "\x00" + mark + "\x00"
		if got, ok := between(mark, strings.NewReader(whole+after)); !ok || !slices.Equal(got, strings.Split(variables, "\x00")) {
			t.Errorf("got %q, %v", got, ok)
		}
		if got, ok := between(mark, strings.NewReader(whole[:len(whole)-1])); ok {
			t.Errorf("output that was cut short gave %q", got)
		}
	})
}

func TestStartUpFilesThatPrintTooMuchArePassedOver(t *testing.T) {
	shell := filepath.Join(t.TempDir(), "shell")
	t.Setenv("SHELL", shell)
	for noise, fits := range map[int]bool{mostOutput - 1000: true, mostOutput: false} {
		script := fmt.Sprintf("#!/bin/sh\nyes | head -c %d\nfor last; do :; done\nexec env -i FOUND=1 /bin/sh -c \"$last\"\n", noise)
		if err := os.WriteFile(shell, []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
		if environ, err := Read(t.Context()); slices.Contains(environ, "FOUND=1") != fits || (err == nil) != fits {
			t.Errorf("after %d bytes: %v", noise, err)
		}
	}
}

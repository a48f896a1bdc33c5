package procfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shepherd/tasks"
)

// The same text is read as a Procfile and as a .env.
func FuzzProcfile(f *testing.F) {
	f.Add("\ufeff# stack\r\nweb: npm start -p $PORT\rworker.1:  a \\\\\n")
	f.Add("export A='a $B # c'\nB=\"two\n${A}\\n\" # note\nC: $B$B\nD=${E:-1}\n")
	f.Add("A=xxxxxxxx\n" + strings.Repeat("A=$A$A$A$A\n", 9))
	f.Add("A=xxxxxxxx\n" + strings.Repeat("A=\"\nB=$\\A$\\A$A$A\"\n", 9))
	path := filepath.Join(f.TempDir(), "file")
	f.Fuzz(func(t *testing.T, text string) {
		save := func(text string) {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		save(text)
		env, envErr := ReadEnv(path, nil)
		if size := len(strings.Join(env, "")); size > maxExpanded || len(env) > MaxVariables {
			t.Errorf("%d variables have %d bytes", len(env), size)
		}
		Unset(path, env)
		entries, err := Read(path)
		for _, err := range []error{envErr, err} {
			if err != nil && (!strings.HasPrefix(err.Error(), path) || strings.Contains(err.Error(), "\n")) {
				t.Errorf("the error is %q", err)
			}
		}
		if err != nil {
			return
		}
		var written strings.Builder
		for i, e := range entries {
			if tasks.CheckName(e.Name) != nil || e.Command == "" {
				t.Errorf("accepted %+v", e)
			}
			fmt.Fprintf(&written, "%s:%s\n", e.Name, e.Command)
			entries[i].Line = i + 1
		}
		save(written.String())
		if again, err := Read(path); !slices.Equal(again, entries) {
			t.Errorf("%+v is read back as %+v, %v", entries, again, err)
		}
	})
}

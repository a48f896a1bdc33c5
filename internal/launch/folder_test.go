package launch

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"shepherd/internal/config/home"
)

func TestWhatAPowerCutLeavesOfAnEnvironmentIsNotUsed(t *testing.T) {
	h, env := home.Home(t.TempDir()), Words{"A=1", "B=\xff"}
	if err := Reserve(h, "child", "/bin/shepherd", env, false); err != nil {
		t.Fatal(err)
	}
	if got, ok, err := Reserved(h, "child"); !ok || err != nil || !slices.Equal(got, env) {
		t.Fatal(got, ok, err)
	}
	path := filepath.Join(h.Child("child"), environmentFile)
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for size := range whole {
		for _, remnant := range [][]byte{whole[:size], slices.Concat(make([]byte, size+1), whole[size+1:])} {
			if err := os.WriteFile(path, remnant, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, ok, err := Reserved(h, "child"); ok || err != nil {
				t.Fatalf("%q was taken for whole (%v)", remnant, err)
			}
		}
	}
}

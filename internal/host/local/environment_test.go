package local

import (
	"os"
	"slices"
	"testing"

	"shepherd/internal/config/home"
	"shepherd/internal/launch"
)

func TestWhatAPowerCutLeavesOfAnEnvironmentIsNotUsed(t *testing.T) {
	m, env := machine{home: home.Home(t.TempDir())}, launch.Words{"A=1", "B=\xff"}
	key, err := m.KeepEnvironment(env)
	if err != nil {
		t.Fatal(err)
	}
	path := m.environmentPath(key)
	if got, ok, err := readEnvironment(path); !ok || err != nil || !slices.Equal(got, env) {
		t.Fatal(got, ok, err)
	}
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for size := range whole {
		for _, remnant := range [][]byte{whole[:size], slices.Concat(make([]byte, size+1), whole[size+1:])} {
			if err := os.WriteFile(path, remnant, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, ok, err := readEnvironment(path); ok || err != nil {
				t.Fatalf("%q was taken for whole (%v)", remnant, err)
			}
		}
	}
}

package local

import (
	"fmt"
	"strings"
	"testing"
)

func TestChangedVariablesAreNamed(t *testing.T) {
	then := fingerprint(strings.Fields("DB=production A=1 GIVEN=1 PWD=/a SHLVL=1 SSH_TTY=/1 CLAUDECODE=1 \xff=1"))
	for env, want := range map[string]string{
		"A=0 A=1 DB=production GIVEN=2 PWD=/b": "",
		"A= B=1":                               "DB missing; A changed; B new",
		"DB=production A=1 C= D= E= F= G= H= I= TMUX=": "C, D, E, F, G and 2 more new",
	} {
		if got := changedVariables(then, strings.Fields(env), []string{"GIVEN"}); got != want {
			t.Errorf("%s: %q, want %q", env, got, want)
		}
	}
	one := []string{"DB=production"}
	if first, second := fingerprint(one), fingerprint(one); strings.Contains(then, "production") || first == second || changedVariables("", one, nil) != "" {
		t.Errorf("fingerprint = %s", then)
	}
}

func TestFingerprintIsBounded(t *testing.T) {
	var env []string
	for i := range 5000 {
		env = append(env, fmt.Sprintf("VARIABLE_%d=x", i))
	}
	then := fingerprint(env)
	if got := changedVariables(then, env[1:], nil); len(then) > fingerprintLimit+16 || got != "VARIABLE_0 missing" {
		t.Errorf("%d bytes, and %q", len(then), got)
	}
}

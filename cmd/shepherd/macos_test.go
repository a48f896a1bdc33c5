//go:build likemacos

package main

import (
	"strings"
	"testing"

	"shepherd/internal/testing/rig"
)

func TestDoctorNamesADaemonStartedOverSSH(t *testing.T) {
	r := rig.New(t)
	r.Exec("env", "SSH_CONNECTION=remote", "shepherd", "spawn", "steady", "--", "cat")
	match(t, r.Run("doctor"), `note +daemon +it was started over ssh.*run: shepherd daemon stop && shepherd ls`)
	r.Exec("sh", "-c", "shepherd daemon stop && shepherd ls")
	if said := r.Run("doctor"); strings.Contains(said, "over ssh") || !strings.Contains(said, "live children: 1") {
		t.Errorf("after the remedy:\n%s", said)
	}
}

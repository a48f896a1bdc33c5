package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestImportsRunOneWay(t *testing.T) {
	for pkg, forbidden := range map[string][]string{
		"internal/client": {"internal/daemon", "internal/ui", "internal/host"},
		"internal/daemon": {"internal/client", "internal/ui", "internal/host/local"},
		"internal/ui/...": {"internal/testing", "cmd"},
		"cmd/shepherd":    {"internal/testing"},
	} {
		listed, err := exec.Command("go", "list", "-deps", "shepherd/"+pkg).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, other := range forbidden {
			if strings.Contains(string(listed), "\nshepherd/"+other) {
				t.Errorf("%s imports %s", pkg, other)
			}
		}
	}
}

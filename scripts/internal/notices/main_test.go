package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// module lays out files, each holding its own name, and links the package in a/b.
func module(t *testing.T, files ...string) *component {
	root := t.TempDir()
	for _, name := range append(files, "a/b/b.go") {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("text of "+name+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return &component{title: "example.com/m v1.0.0", root: root, packages: []string{root + "/a/b"}}
}

func TestNoticesAreThoseOfLinkedFolders(t *testing.T) {
	got, err := module(t, "LICENSE.md", "NOTICE", "license.go", "a/COPYING", "unlinked/LICENSE").notices()
	const want = `
==== example.com/m v1.0.0

---- LICENSE.md

text of LICENSE.md

---- NOTICE

text of NOTICE

---- a/COPYING

text of a/COPYING
`
	if err != nil || got != want {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestAModuleWithoutALicenceFails(t *testing.T) {
	_, err := module(t, "NOTICE", "license.go", "a/LICENSE").notices()
	if err == nil || !strings.Contains(err.Error(), "example.com/m v1.0.0 has no licence file") {
		t.Fatal(err)
	}
}

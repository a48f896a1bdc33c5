//go:build compat

// Package compat compares today's Shepherd with one release. What the release
// promised is read from its own binary and sources. scripts/test-compat builds
// the release and runs these tests.
package compat

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"

	"shepherd/internal/testing/rig"
)

var (
	releaseDir = flag.String("release", "", "the `folder` with a release's sources and its bin/shepherd")
	apidiff    = flag.String("apidiff", "", "the `path` of the apidiff program")
)

// version is one side of a comparison.
type version struct {
	exe      func() string
	packages func() ([]*packages.Package, error)
}

var (
	release = version{
		exe:      func() string { return filepath.Join(*releaseDir, "bin", "shepherd") },
		packages: sync.OnceValues(func() ([]*packages.Package, error) { return loadPackages(*releaseDir) }),
	}
	today = version{
		exe:      rig.Exe,
		packages: sync.OnceValues(func() ([]*packages.Package, error) { return loadPackages("../../..") }),
	}
)

func TestMain(m *testing.M) {
	if flag.Parse(); *releaseDir == "" || *apidiff == "" {
		fmt.Fprintln(os.Stderr, "these tests need -release and -apidiff; run scripts/test-compat")
		os.Exit(2)
	}
	rig.Main(m)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// facts says what each part of an interface is, such as "a string" for ".task.id".
type facts map[string]string

// lostIn describes each fact that no longer holds. New facts break nothing.
func (f facts) lostIn(now facts) (lost []string) {
	for _, part := range slices.Sorted(maps.Keys(f)) {
		if is, found := now[part]; !found {
			lost = append(lost, part+" is gone")
		} else if is != f[part] {
			lost = append(lost, fmt.Sprintf("%s was %s, and is now %s", part, f[part], is))
		}
	}
	return lost
}

func requireKept(t *testing.T, released, now facts) {
	t.Helper()
	if len(released) == 0 {
		t.Fatal("found nothing in the release to compare")
	}
	for _, loss := range released.lostIn(now) {
		t.Error(loss)
	}
}

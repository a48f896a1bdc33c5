//go:build hosts

package hosts_test

import (
	"os"
	"testing"

	"shepherd/internal/testing/hosts"
)

func TestMain(m *testing.M) { hosts.Main(m) }

func TestScripts(t *testing.T) {
	folders, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			t.Parallel()
			hosts.Scripts(t, "testdata/"+folder.Name())
		})
	}
}

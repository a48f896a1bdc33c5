//go:build hosts

package hosts_test

import (
	"os"
	"testing"

	"shepherd/internal/testing/guide"
	"shepherd/internal/testing/hosts"
)

func TestGuide(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/guide.md")
	if err != nil {
		t.Fatal(err)
	}
	s := hosts.New(t, "devbox")
	if err := os.CopyFS(s.Dir+"/examples", os.DirFS("../../../examples")); err != nil {
		t.Fatal(err)
	}
	guide.Follow(t, string(page), s.Terminal(guide.Cols, guide.Rows, "on", hosts.Lap, "sh", "-c", guide.Shell), "/home/user")
}

package local

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"shepherd/internal/launch"
	"shepherd/pane"
)

func TestALinkTooLongForASocketIsNotUsed(t *testing.T) {
	c := child{dir: filepath.Join(t.TempDir(), strings.Repeat("long", 25))}
	if err := os.Mkdir(c.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	env := c.linkSSHAgent(launch.Plan{Process: pane.Spec{Env: []string{"SSH_AUTH_SOCK=/login/agent"}}})
	if got, _ := env.Lookup("SSH_AUTH_SOCK"); got != "/login/agent" {
		t.Errorf("got %s", got)
	}
}

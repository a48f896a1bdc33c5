package local

import (
	"path/filepath"
	"strings"
	"testing"

	"shepherd/internal/config/home"
	"shepherd/internal/launch"
	"shepherd/pane"
)

func TestALinkTooLongForASocketIsNotUsed(t *testing.T) {
	c := child{machine: &machine{home: home.Home(filepath.Join(t.TempDir(), strings.Repeat("long", 25)))}, dir: t.TempDir()}
	env := c.linkSSHAgent(launch.Plan{Process: pane.Spec{Env: []string{"SSH_AUTH_SOCK=/login/agent"}}})
	if got, _ := env.Lookup("SSH_AUTH_SOCK"); got != "/login/agent" {
		t.Errorf("got %s", got)
	}
}

package home

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// SSHAgentVar names the socket of an ssh agent. For a child it may be SSHAgentLink, in the child's folder.
const (
	SSHAgentVar  = "SSH_AUTH_SOCK"
	SSHAgentLink = "ssh-agent"
)

// WithRealSSHAgent returns environ with the socket that a child's link leads
// to in place of the link, for whatever may outlive that child's folder.
func WithRealSSHAgent(environ []string) []string {
	environ = slices.Clone(environ)
	for i, entry := range environ {
		link, names := strings.CutPrefix(entry, SSHAgentVar+"=")
		if names && filepath.Base(link) == SSHAgentLink && filepath.Base(filepath.Join(link, "../..")) == "children" {
			if socket, err := os.Readlink(link); err == nil {
				environ[i] = SSHAgentVar + "=" + socket
			}
		}
	}
	return environ
}

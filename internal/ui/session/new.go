package session

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"shepherd/internal/config/settings"
	"shepherd/internal/launch"
	"shepherd/internal/launch/agentdef"
)

// AsNew fills in what new takes for granted: an agent, a worktree in a git checkout, and a window inside a multiplexer.
func (s Session) AsNew(request launch.Request) launch.Request {
	if len(request.Command) == 0 || strings.HasPrefix(request.Command[0], "-") {
		request.Agent = cmp.Or(request.Agent, agentdef.Default)
	}
	request.Place = cmp.Or(request.Place, Multiplexer())
	// With a host, --cwd names a folder there, which is to be used as it is.
	if !request.Flags.NoWorktree && !request.Flags.Worktree && (request.Host == "" || request.Dir == "") {
		request.Flags.Worktree = settings.Checkout(s.Absolute(request.Dir), os.Getenv) != ""
	}
	return request
}

// Absolute takes a path from the working folder.
func (s Session) Absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}

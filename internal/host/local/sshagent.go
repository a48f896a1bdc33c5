package local

import (
	"context"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/launch"
	"shepherd/internal/sys/socket"
	"shepherd/internal/sys/watch"
	"shepherd/pane/mux"
)

const (
	// sshAgentLimit is how long an agent has to answer. The socket of a login whose network has gone still takes connections.
	sshAgentLimit = 2 * time.Second
	// sshAgentQuery asks which extensions an agent has. Any agent answers or refuses, and none asks its user first.
	sshAgentQuery = "\x00\x00\x00\x0a\x1b\x00\x00\x00\x05query"
)

func sshAgentLink(dir string) string { return filepath.Join(dir, home.SSHAgentLink) }

// linkSSHAgent returns the child's environment with a link in place of its agent's
// socket, so that a later login can give it another. An agent that was named on purpose stays as it is.
func (c child) linkSSHAgent(plan launch.Plan) launch.Words {
	env, link := launch.Words(plan.Process.Env), sshAgentLink(c.dir)
	agent, _ := env.Lookup(home.SSHAgentVar)
	named := slices.Contains(slices.Concat(plan.Overrides, variableNames(plan.HarnessEnv())), home.SSHAgentVar)
	// A link is the person's own way to the same end, and their shell's start-up might point it back at ours.
	info, err := os.Lstat(agent)
	ownLink := err == nil && info.Mode()&fs.ModeSymlink != 0
	if named || ownLink || !filepath.IsAbs(agent) || len(link) > socket.MaxPath || replaceLink(link, agent) != nil {
		return env
	}
	return env.With(home.SSHAgentVar + "=" + link)
}

func replaceLink(link, target string) error {
	draft := link + "." + strconv.Itoa(os.Getpid())
	_ = os.Remove(draft)
	if err := os.Symlink(target, draft); err != nil {
		return err
	}
	return os.Rename(draft, link)
}

func (c child) LendSSHAgent(ctx context.Context) {
	if os.Getenv(home.OutboxVar) == "" && c.ChildAbove(os.Getpid()) == "" {
		lendSSHAgent(ctx, sshAgentLink(c.dir))
	}
}

// lendSSHAgent never replaces an agent that answers: it may hold fewer keys on purpose, or outlast this login.
func lendSSHAgent(ctx context.Context, link string) {
	current, err := os.Readlink(link)
	if err != nil {
		return
	}
	ours := sshAgentsBesides(current)
	spare := slices.IndexFunc(ours, sshAgentAnswers)
	if spare < 0 {
		return
	}
	if !sshAgentAnswers(link) {
		_ = replaceLink(link, ours[spare])
		return
	}
	go func() {
		gone := func() bool { _, err := os.Stat(current); return err != nil }
		if watch.Until(ctx, gone, filepath.Dir(current)) == nil {
			lendSSHAgent(ctx, link)
		}
	}()
}

// sshAgentsBesides lists this process's agent and its tmux session's, the newer first.
// A shell in tmux keeps the agent of the login that started it, while the session has that of the last to attach.
func sshAgentsBesides(current string) (sockets []string) {
	made := map[string]time.Time{}
	known, _ := os.Stat(current)
	for _, path := range []string{os.Getenv(home.SSHAgentVar), mux.SessionVariable(os.Environ(), home.SSHAgentVar)} {
		// With no link left in it, it cannot lead back to a child's.
		path, _ = filepath.EvalSymlinks(path)
		if info, err := os.Stat(path); err == nil && filepath.IsAbs(path) && !os.SameFile(info, known) && made[path].IsZero() {
			sockets, made[path] = append(sockets, path), info.ModTime()
		}
	}
	slices.SortStableFunc(sockets, func(a, b string) int { return made[b].Compare(made[a]) })
	return sockets
}

func sshAgentAnswers(path string) bool {
	conn, err := net.DialTimeout("unix", path, sshAgentLimit)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(sshAgentLimit))
	if _, err = conn.Write([]byte(sshAgentQuery)); err == nil {
		_, err = conn.Read(make([]byte, 1024))
	}
	return err == nil
}

package local

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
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

const sshAgentVar = "SSH_AUTH_SOCK"

// sshAgentNote is a link in a child's folder to the link that the child has.
func sshAgentNote(dir string) string { return filepath.Join(dir, "ssh-agent") }

// linkSSHAgent returns the child's environment with a link in place of its agent's
// socket, so that a later login can give it another. An agent that was named on purpose stays as it is.
// The children of one agent share the link, which so outlasts their folders, as a server that they started may.
func (c child) linkSSHAgent(plan launch.Plan) launch.Words {
	env := launch.Words(plan.Process.Env)
	agent, _ := env.Lookup(sshAgentVar)
	if slices.Contains(slices.Concat(plan.Overrides, variableNames(plan.HarnessEnv())), sshAgentVar) || !filepath.IsAbs(agent) {
		return env
	}
	link := agent
	if filepath.Dir(agent) != c.home.SSHAgents() {
		link = filepath.Join(c.home.SSHAgents(), fmt.Sprintf("%.8x", sha256.Sum256([]byte(agent))))
		// A link is the person's own way to the same end, and their shell's start-up might point it back at ours.
		info, gone := os.Lstat(agent)
		if gone == nil && info.Mode()&fs.ModeSymlink != 0 || len(link) > socket.MaxPath || os.MkdirAll(c.home.SSHAgents(), 0o700) != nil {
			return env
		}
		// A shell of an old login does not undo what a new one has mended.
		if _, dangles := os.Stat(link); (gone == nil || dangles != nil) && replaceLink(link, agent) != nil {
			return env
		}
	}
	_ = replaceLink(sshAgentNote(c.dir), link)
	return env.With(sshAgentVar + "=" + link)
}

// dropDeadSSHLinks may take a live child's, which lendSSHAgent makes again.
func (m *machine) dropDeadSSHLinks() {
	for _, name := range namesIn(m.home.SSHAgents()) {
		link := filepath.Join(m.home.SSHAgents(), name)
		if _, err := os.Stat(link); errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(link)
		}
	}
}

func replaceLink(link, target string) error {
	draft := link + "." + rand.Text()
	if err := os.Symlink(target, draft); err != nil {
		return err
	}
	return os.Rename(draft, link)
}

func (c child) LendSSHAgent(ctx context.Context) {
	if os.Getenv(home.OutboxVar) == "" && c.ChildAbove(os.Getpid()) == "" {
		lendSSHAgent(ctx, c.dir)
	}
}

// lendSSHAgent never replaces an agent that answers: it may hold fewer keys on purpose, or outlast this login.
func lendSSHAgent(ctx context.Context, dir string) {
	link, err := os.Readlink(sshAgentNote(dir))
	if err != nil {
		return
	}
	current, _ := os.Readlink(link)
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
			lendSSHAgent(ctx, dir)
		}
	}()
}

// sshAgentsBesides lists this process's agent and its tmux session's, the newer first.
// A shell in tmux keeps the agent of the login that started it, while the session has that of the last to attach.
func sshAgentsBesides(current string) (sockets []string) {
	made := map[string]time.Time{}
	known, _ := os.Stat(current)
	for _, path := range []string{os.Getenv(sshAgentVar), mux.SessionVariable(os.Environ(), sshAgentVar)} {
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

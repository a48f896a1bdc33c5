// Package relay is a daemon's stand-in on another machine. It carries out the link's operations on that
// machine's own host, and passes on its children's calls. It keeps no state, and leaves when its link does.
package relay

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"shepherd/internal/config/home"
	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/host/local"
	"shepherd/internal/host/slurm"
	"shepherd/internal/launch"
	"shepherd/internal/sys/system"
)

type relay struct {
	home    home.Home
	host    host.Host
	session *link.Session
	exe     string
	// environment is the one that the account's login shell gives. loginFailure may be read once that has returned.
	environment  func() []string
	loginFailure error
	// inJob means that it runs on a job's node, and its link leads to the login node's relay.
	inJob bool

	supplying, submitting sync.Mutex
	queue                 slurm.Queue
	mu                    sync.Mutex
	jobs                  map[string]*job
}

// Serve returns once the link is down. The process must then exit, which leaves unanswered calls in their outboxes.
// The name is a guest's, or else the path of a job's home.
func Serve(name string, pipe io.ReadWriteCloser, login func(context.Context) ([]string, error)) error {
	r := &relay{session: link.NewRelayEnd(pipe), inJob: filepath.IsAbs(name), jobs: map[string]*job{}}
	r.environment = sync.OnceValue(func() (env []string) {
		env, r.loginFailure = login(context.Background())
		// It runs git and Slurm's commands, which only a profile may have on PATH.
		if path, ok := launch.Words(env).Lookup("PATH"); ok {
			_ = os.Setenv("PATH", path)
		}
		return home.Anonymous(env)
	})
	r.queue.Env = r.environment
	refusal := r.settle(name)
	routes := []link.Route{link.On(link.Hello, func(context.Context, string, int) (int, error) { return link.Version, refusal })}
	if refusal == nil {
		r.host.ServeOutboxes(r.passOn)
		routes = append(routes, r.routes()...)
	}
	for {
		conn, err := r.session.Accept()
		if err != nil {
			return refusal
		}
		go link.Serve(context.Background(), conn, routes)
	}
}

func (r *relay) routes() []link.Route {
	routes := slices.Concat(r.launchRoutes(), r.worktreeRoutes(), []link.Route{
		link.OnStream(link.AwaitJob, r.awaitJob),
		link.On(link.End, r.end),
		onChild(r, link.Remove, func(_ context.Context, c host.Child, _ link.None) (link.None, error) { return link.None{}, c.Remove() }),
	})
	for _, route := range slices.Concat(r.processRoutes(), r.terminalRoutes()) {
		routes = append(routes, route.Divert(r.nodeOf))
	}
	return routes
}

// settle finds the home of a daemon's children, and takes it over from any earlier relay.
func (r *relay) settle(name string) (err error) {
	if r.exe, err = system.Executable(); err != nil {
		return err
	}
	if r.home = home.Home(name); !r.inJob {
		if r.home, err = home.ForGuest(name); err != nil {
			return err
		} else if err := cmp.Or(r.home.Claim(), r.checkMachine()); err != nil {
			return err
		}
		go r.environment()
	}
	r.host = local.New(r.home)
	if err := r.home.DisplaceRelay(); err != nil {
		return err
	}
	r.host.Recover(func(string) bool { return false })
	return nil
}

// checkMachine keeps the children of one login node from seeming lost on another that shares its files.
func (r *relay) checkMachine() error {
	here, err := os.Hostname()
	if err != nil {
		return err
	}
	if earlier, _ := os.ReadFile(r.home.Machine()); len(earlier) > 0 && string(earlier) != here && r.mayHaveHolders() {
		return fmt.Errorf("it now leads to the machine %s, and its children were started on %s; name one machine in ~/.ssh/config", here, earlier)
	}
	return os.WriteFile(r.home.Machine(), []byte(here), 0o600)
}

// mayHaveHolders goes by the sockets, which a holder removes as it leaves, and a job keeps on its node.
func (r *relay) mayHaveHolders() bool {
	sockets, _ := fs.Glob(os.DirFS(r.home.Children()), "*/socket")
	return len(sockets) > 0
}

// onChild serves an operation on one child.
func onChild[Q, A any](r *relay, op link.Op[Q, A], answer func(context.Context, host.Child, Q) (A, error)) link.Route {
	return link.On(op, func(ctx context.Context, id string, question Q) (A, error) {
		return answer(ctx, r.host.Child(id), question)
	})
}

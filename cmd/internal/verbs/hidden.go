package verbs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/config/settings"
	"shepherd/internal/daemon"
	"shepherd/internal/host/local"
	"shepherd/internal/host/local/step"
	"shepherd/internal/host/loginenv"
	"shepherd/internal/host/relay"
	"shepherd/internal/host/remote"
	"shepherd/internal/host/ssh"
	"shepherd/internal/launch/harness"
	"shepherd/internal/sys/disk"
	"shepherd/internal/ui/doctor"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/pane"
)

// hookLimit is how long a hook may keep an agent waiting.
const hookLimit = 5 * time.Second

// hiddenCommand returns what the binary does when Shepherd itself runs it with
// this first argument, or nil. None of them reads the settings, which may be broken.
func hiddenCommand(name string) func(args []string) error {
	withOne := func(run func(string) error) func([]string) error {
		return func(args []string) error {
			if len(args) == 0 {
				return wire.Misuse("%s is for Shepherd's own use", name)
			}
			return run(args[0])
		}
	}
	switch name {
	case pane.HolderVerb:
		return withOne(pane.Hold)
	case pane.DaemonVerb:
		return withOne(serve)
	case client.SpawnVerb:
		return withOne(spawnDaemon)
	case local.ViewVerb:
		return view
	case local.StepVerb:
		return withOne(step.Run)
	case harness.HookVerb:
		return withOne(hook)
	case harness.FeedVerb:
		return feed
	case local.ReviveVerb:
		return revive
	case doctor.StrayVerb:
		return withOne(doctor.Stray)
	case ssh.RelayVerb:
		return withOne(serveRelay)
	case relay.JobVerb:
		return withOne(relay.RunJob)
	case remote.KeeperVerb:
		return withOne(func(dir string) error { return remote.Keep(home.Home(dir)) })
	case completeVerb:
		return complete
	default:
		return nil
	}
}

// serve says on standard output why it cannot, or closes that once it does.
func serve(dir string) error {
	disk.CallersUmask()
	h := home.Home(dir)
	err := daemon.Serve(h, remote.New(h, local.New(h)), present.List, func() { _ = unix.Dup2(unix.Stderr, unix.Stdout) })
	if err != nil {
		fmt.Print(err)
	}
	return err
}

func serveRelay(name string) error {
	disk.CallersUmask()
	return relay.Serve(name, struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}, loginenv.Read)
}

func spawnDaemon(dir string) error {
	err := client.Spawn(home.Home(dir))
	if err != nil {
		fmt.Print(err)
	}
	return err
}

func revive(args []string) error {
	if len(args) == 0 {
		return wire.Misuse("%s is for Shepherd's own use", local.ReviveVerb)
	}
	for _, entry := range args[1:] {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value)
	}
	return client.Revive(home.Home(args[0]))
}

func view(args []string) error {
	if len(args) == 0 {
		return wire.Misuse("%s is for Shepherd's own use", local.ViewVerb)
	}
	return local.View(args[0], args[1:], func(ctx context.Context, h home.Home, id string, mayRunAgain bool) string {
		c := client.Client{Home: h, Herd: settings.Defaults().Herd, Stalled: sync.OnceFunc(hintStalled)}
		return session.NextRun(ctx, c, id, mayRunAgain, func(text string) { hint("[" + text + "]") })
	})
}

// hook never fails, as an agent would show that to its model or stop.
func hook(name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), hookLimit)
	defer cancel()
	event, parseErr := harness.ParseHook(harness.Name(name), os.Stdin)
	h, homeErr := home.Find()
	if errors.Join(parseErr, homeErr) == nil && !h.Stopped() {
		_ = handOver(ctx, client.Client{Home: h, Passive: true}, wire.Hook, event, func(mail []wire.Handover) error {
			texts := lines(mail, func(m wire.Handover) string { return m.Text })
			_, err := os.Stdout.Write(harness.HookReply(harness.Name(name), event, texts))
			return err
		})
	}
	return nil
}

// handOver hands an agent its mail, and marks it read once that has succeeded.
func handOver[Q any](ctx context.Context, c client.Client, op wire.Op[Q, []wire.Handover], question Q, hand func([]wire.Handover) error) error {
	return client.Use(ctx, c, op, question, func(mail []wire.Handover) error {
		if err := hand(mail); err != nil || len(mail) == 0 {
			return err
		}
		var handed wire.Refs
		for _, m := range mail {
			handed.Refs = append(handed.Refs, m.ID)
		}
		_, err := client.Call(ctx, c, wire.Ack, handed)
		return err
	})
}

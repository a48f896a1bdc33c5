package dashboard

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/sys/watch"
	"shepherd/internal/wire"
)

// snapshotPace is the least time between two snapshots of a herd that keeps changing.
const snapshotPace = 100 * time.Millisecond

// daemonStopped holds until the next snapshot.
type daemonStopped struct{}

type herdLost struct{ err error }

// followHerd sends each snapshot. It starts a daemon that crashed, and waits
// for one that was stopped on purpose or has never run.
func followHerd(ctx context.Context, c client.Client, scope wire.Scope, send func(tea.Msg)) {
	c.Passive, c.Stalled = true, func() { send(daemonStopped{}) }
	for request := (wire.WatchRequest{Scope: scope}); ctx.Err() == nil; time.Sleep(snapshotPace) {
		snapshot, err := client.CallRunning(ctx, c, wire.Watch, request)
		// Only a refusal is final: Call starts a daemon, and waits for a busy one.
		if _, refused := errors.AsType[*wire.Error](err); err != nil && !refused {
			snapshot, err = client.Call(ctx, c, wire.List, wire.ListRequest{Scope: scope, Recent: true})
		}
		if err != nil && c.Home.Unused() {
			send(wire.Snapshot{})
			err = awaitFirstUse(ctx, c.Home)
		} else if err == nil {
			send(snapshot)
		}
		if err != nil && ctx.Err() == nil {
			send(herdLost{err})
			return
		}
		request.Version = snapshot.Version
	}
}

// awaitFirstUse watches the home, or the nearest folder above it that exists, so as to create nothing.
func awaitFirstUse(ctx context.Context, h home.Home) error {
	for h.Unused() {
		dir := nearestFolder(string(h))
		if err := watch.Until(ctx, func() bool { return !h.Unused() || nearestFolder(string(h)) != dir }, dir); err != nil {
			return err
		}
	}
	return nil
}

func nearestFolder(dir string) string {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nearestFolder(filepath.Dir(dir))
	}
	return dir
}

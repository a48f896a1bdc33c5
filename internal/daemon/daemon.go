// Package daemon owns a home's registry, store and timers. It answers the
// operations of package wire, and keeps the world in step with the registry.
// It holds no pty, so it can die at any moment and take up where it left off.
//
// The ledger has the one lock, which covers a registry command and its commit.
// Each other part has one job, keeps its own state under that lock, hears of
// every commit, and does its slow work outside the lock, through a host.Host.
package daemon

import (
	"context"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/host"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// DrawRows words a list as ls prints it. It runs in the daemon because a fresh
// process takes longer to decode a snapshot than this one to draw it.
type DrawRows func(host.Host, wire.Snapshot, wire.RowsRequest) []string

// daemon is the parts, put together.
type daemon struct {
	ledger       *ledger
	jobs         *jobs
	environments *environments
	courier      *courier
	stepper      *stepper
	finisher     *finisher
	clearer      clearer
	lookout      lookout
	supervisor   *supervisor
	timekeeper   *timekeeper
	publisher    *publisher
	lifetime     *lifetime
	server       *server
	hosts        hostDesk
}

// assemble starts nothing.
func assemble(h home.Home, on host.Host, l *ledger, draw DrawRows) *daemon {
	d := &daemon{ledger: l, jobs: &jobs{}}
	d.environments = newEnvironments(l, on, d.jobs)
	d.courier = newCourier(l, on)
	locks := &worktreeLocks{}
	d.stepper = newStepper(l, on, d.jobs, locks)
	surveyor := &surveyor{ledger: l, host: on, jobs: d.jobs, locks: locks}
	d.finisher = &finisher{l, on, d.jobs, locks, d.stepper, surveyor, d.environments, map[string]context.CancelFunc{}}
	d.supervisor = newSupervisor(l, on, d.jobs, d.environments, d.courier, d.stepper)
	if others, ok := on.(host.Others); ok {
		d.supervisor.others, d.supervisor.here = others, others.Here()
	}
	d.hosts = hostDesk{l, d.supervisor.others, d.supervisor}
	d.timekeeper = newTimekeeper(l, d.supervisor.catchUp)
	view := views{l.registry, d.courier, d.stepper}
	d.publisher = newPublisher(l, view)
	d.lifetime = newLifetime(l, h, d.jobs, d.supervisor, d.publisher)

	herds, rows := herdSettings{l, d.lifetime, d.publisher}, endedRows{}
	d.clearer = clearer{l, on, d.finisher}
	launcher := launcher{l, view, herds, on, d.environments, d.supervisor, d.clearer}
	d.lookout = lookout{l, on, map[string]uint64{}}
	d.server = newServer(l, h, on, d.lifetime, launcher,
		reviewDesk{l, view, herds, d.environments, surveyor},
		workDesk{l, view, herds, on, d.supervisor, d.environments},
		queueDesk{l, view, map[heldTask]time.Time{}},
		waitDesk{l, view, d.supervisor, surveyor},
		mailDesk{l, view, d.courier, d.supervisor},
		lookDesk{l, view, on, d.supervisor, surveyor, rows, draw},
		historyDesk{l}, d.hosts, d.lookout, d.clearer, d.supervisor, d.lifetime, d.publisher,
	)
	d.supervisor.hearCallers, d.stepper.mend, l.onStoreGone = d.server.hearCallers, launcher.mend, d.lifetime.leave
	d.lifetime.logOut = d.hosts.logOut
	l.addPlans = launcher.inheritPlans
	l.listen(d.clearer.dropOldRuns, rows.react, d.environments.react, d.supervisor.react, d.finisher.react, d.stepper.react, surveyor.react,
		d.lookout.react, d.courier.react, d.publisher.react, d.supervisor.windows.react, d.timekeeper.react, d.lifetime.react)
	return d
}

// AnswerUnused answers, as its daemon would, a request to a home that has never been used.
func AnswerUnused(h home.Home, on host.Host, draw DrawRows, request wire.Request) wire.Response {
	d := assemble(h, on, newLedger(tasks.Records{}), draw)
	return d.server.answer(newCall(context.Background()), "", request)
}

package remote

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/launch"
	"shepherd/internal/sys/disk"
	"shepherd/pane"
)

// sentFile exists from just before a start is first sent, as its answer may be lost.
const sentFile = "sent"

func (c child) file(name string) string { return filepath.Join(c.fleet.home.Child(c.id), name) }

func (c child) AwaitReach(ctx context.Context) error {
	return c.showingCuts(ctx, func() error {
		conn, err := c.dial(ctx)
		if err == nil {
			_ = conn.Close()
		}
		return err
	})
}

func (c child) Start(plan launch.Plan, who host.Identity, save func(launch.Plan)) error {
	if err := cmp.Or(c.mark(plan, c.dir()), disk.ReplaceDurably(c.file(sentFile), nil)); err != nil {
		return err
	}
	env, _ := c.fleet.KeptEnvironment(plan.Environment)
	sent := outgoing(plan, who, env)
	sent.Terminal, _ = os.ReadFile(c.fleet.home.Terminal())
	var worked link.Worked
	err := c.stayingCutOff(context.Background(), func() (err error) {
		if err = c.connectPipes(plan, &sent.Plan); err == nil {
			worked, err = ask(context.Background(), c, link.Start, sent)
		}
		return err
	})
	if err == nil && worked.Running != nil && worked.Running.Exit == nil {
		c.fleet.justStarted.Store(c.id, *worked.Running)
	}
	if err == nil && worked.Begun != "" {
		plan.Begun = note(worked.Begun)
		save(plan)
	}
	return on(c.Dest, err)
}

// Adopt gives a new daemon its keeper before it says that it is ready, when the last keeper leaves.
func (c child) Adopt(launch.Plan) bool {
	c.fleet.connection(c.Dest).hold()()
	return c.wasSent()
}

func (c child) wasSent() bool {
	_, err := os.Stat(c.file(sentFile))
	return err == nil
}

// Remove does not wait for the host, which is told when it is next connected.
func (c child) Remove() error {
	if c.wasSent() {
		c.fleet.connection(c.Dest).later(removal, c.id)
	}
	return c.Child.Remove()
}

func (c child) Probe(ctx context.Context) (pane.Status, error) {
	status, err := ask(ctx, c, link.Probe, link.None{})
	return believable(status), err
}

func (c child) Wake() error {
	_, err := askBriefly(c, link.Wake, link.None{})
	return err
}

func (c child) End() error {
	_, err := askBriefly(c, link.End, link.None{})
	return err
}

// Leftovers makes no connection to find out. Those of a job are Slurm's to end.
func (c child) Leftovers() []int {
	const patience = 2 * time.Second
	if c.IsJob || !c.fleet.connection(c.Dest).isUp() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	pids, _ := ask(ctx, c, link.Leftovers, link.None{})
	return pids
}

func (c child) EndLeftovers(ctx context.Context, grace time.Duration) error {
	if !c.wasSent() {
		return nil
	}
	if _, err := ask(ctx, c, link.EndLeftovers, grace); !errors.Is(err, pane.ErrLost) {
		return err
	}
	return nil
}

func (c child) AwaitPort(ctx context.Context, port int) error {
	_, err := insist(ctx, c, link.AwaitPort, port)
	return err
}

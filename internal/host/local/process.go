package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/system"
	"shepherd/pane"
	"shepherd/tasks"
)

// The names in a child's folder that are not its holder's.
const (
	binFolder   = "bin"
	agentFolder = "agent"
	// ownEnvironment is where a launch of format 1 has its environment.
	ownEnvironment = "environment"
)

type child struct {
	*machine
	id, dir string
}

// exe is the child's link to shepherd, which outlasts the binary that it first led to.
func (c child) exe() string { return filepath.Join(c.dir, binFolder, "shepherd") }

func (child) AwaitReach(context.Context) error { return nil }

func (c child) Start(plan launch.Plan, who host.Identity, save func(launch.Plan)) error {
	path := c.environmentPath(plan.Environment)
	if plan.Environment == "" {
		path = filepath.Join(c.dir, ownEnvironment)
	}
	env, whole, err := readEnvironment(path)
	if err != nil {
		return err
	}
	// The link is made last. Once it is there, a holder may be reading the rest.
	if _, unlinked := os.Lstat(c.exe()); whole && (unlinked != nil || plan.Environment == "") {
		if plan.Path, err = findLate(plan, env); err != nil {
			return err
		}
		if plan, err = c.workOut(plan, who, env); err != nil {
			return err
		}
		if plan.Harness() != "" {
			save(plan)
		}
		if err := c.prepare(plan); err != nil {
			return err
		}
	}
	if exe, err := os.Readlink(c.exe()); err == nil {
		plan.Exe = exe
	}
	return c.starter.Start(c.dir, plan.Exe)
}

func (c child) prepare(plan launch.Plan) error {
	if info, err := os.Stat(plan.Process.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("the folder %s is gone", plan.Process.Dir)
	}
	folders := []string{c.home.Outbox(c.id), filepath.Dir(c.exe())}
	if plan.Role != nil && plan.Role.MemoryDir != "" {
		folders = append(folders, plan.Role.MemoryDir)
	}
	for _, folder := range folders {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	for _, file := range plan.Files {
		path := filepath.Join(c.dir, agentFolder, file.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(file.Content), 0o600); err != nil {
			return err
		}
	}
	disk.RemoveDrafts(c.dir)
	plan.Process.Env = c.linkSSHAgent(plan)
	spec, err := c.connectPipes(plan)
	if err != nil {
		return err
	}
	if err := pane.Prepare(c.dir, spec); err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(c.dir, ownEnvironment))
	return c.link(plan, plan.Exe)
}

// link gives the child this shepherd if the one wanted is gone, as after an
// upgrade that installs to a new folder, or is too old to open the store.
func (c child) link(plan launch.Plan, wanted string) (err error) {
	if _, gone := os.Stat(wanted); gone != nil || plan.Environment == "" {
		if wanted, err = system.Executable(); err != nil {
			return err
		}
	}
	if now, _ := os.Readlink(c.exe()); now == wanted {
		return nil
	}
	return replaceLink(c.exe(), wanted)
}

func (c child) Adopt(plan launch.Plan) bool {
	if exe, err := os.Readlink(c.exe()); err == nil {
		_ = c.link(plan, exe)
	}
	return pane.Started(c.dir)
}

func (c child) Abandon() {
	pane.Abandon(c.dir)
	disk.RemoveDrafts(c.dir)
	_ = os.Remove(filepath.Join(c.dir, ownEnvironment))
}

// Remove leaves a folder that is being read until its readers are done, with a note for the next daemon.
func (c child) Remove() error {
	note := filepath.Join(c.home.Cleared(), c.id)
	remove := func() error {
		defer os.Remove(note)
		for _, key := range namesIn(filepath.Join(c.dir, inputFolder)) {
			defer c.dropUnheldInput(key)
		}
		return os.RemoveAll(c.dir)
	}
	folder, err := os.Open(c.dir)
	if err != nil {
		return remove()
	}
	if !errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		defer folder.Close()
		return remove()
	}
	go func() {
		defer folder.Close()
		if syscall.Flock(int(folder.Fd()), syscall.LOCK_EX) == nil {
			_ = remove()
		}
	}()
	return errors.Join(os.MkdirAll(c.home.Cleared(), 0o700), os.WriteFile(note, nil, 0o600))
}

func (c child) Link() (host.Link, error) { return pane.Adopt(c.dir) }

func (c child) Probe(ctx context.Context) (pane.Status, error) {
	// Unlike Supervise, this does not pass for the one who has taken the exit.
	link, err := pane.Adopt(c.dir)
	if err != nil {
		return pane.Status{}, err
	}
	defer link.Close()
	defer context.AfterFunc(ctx, func() { _ = link.Close() })()
	status, err := link.Next()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return status, err
}

func (c child) Wake() error      { return pane.Wake(c.dir) }
func (c child) End() error       { return pane.End(c.dir) }
func (c child) Leftovers() []int { return pane.Leftovers(c.dir) }

func (c child) EndLeftovers(ctx context.Context, grace time.Duration) error {
	return pane.EndLeftovers(ctx, c.dir, grace)
}

func (c child) Hear()  { c.outboxes.Add(c.home.Outbox(c.id)) }
func (c child) Drain() { c.outboxes.Drain(c.home.Outbox(c.id)) }

func (child) ReadTranscript(name harness.Name, activity tasks.Activity) (tasks.Activity, error) {
	return harness.CatchUp(name, activity)
}

func (child) WatchTranscript(ctx context.Context, plan launch.Plan, changed func(harness.Event)) {
	if plan.Trail != nil {
		harness.Watch(ctx, *plan.Trail, changed)
	}
}

package daemon

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"shepherd/internal/git/worktree"
	"shepherd/internal/launch"
	"shepherd/tasks"
)

// lockWorktree keeps a retry's launch and its predecessor's clean-up apart.
func (d *daemon) lockWorktree(path string) (unlock func()) {
	lock, _ := d.worktrees.LoadOrStore(path, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	return lock.(*sync.Mutex).Unlock
}

func (d *daemon) makeWorktree(birth launch.Birth, plan *launch.Plan) error {
	path := plan.Worktree.Path
	if path == "" {
		path = d.home.Worktree(birth.Name + birth.ID[strings.LastIndexByte(birth.ID, '-'):])
	}
	defer d.lockWorktree(path)()
	created, err := worktree.Create(*plan.Worktree, path)
	if err != nil {
		return err
	}
	plan.Worktree = &created
	d.record(func(time.Time) {
		d.plans[birth.ID] = *plan
		d.registry.SetWorktree(birth.ID, tasks.Worktree{Path: created.Path, Branch: created.Branch})
	})
	return nil
}

func (d *daemon) tidyLater(id string) { d.jobs.Go(func() { d.tidy(id) }) }

// tidy sums up a child's worktree for its settled tasks, and once the child
// has ended, removes the worktree if it holds no work.
func (d *daemon) tidy(id string) {
	plan, err := d.store.Plan(id)
	if err != nil || plan.Worktree == nil {
		return
	}
	defer d.lockWorktree(plan.Worktree.Path)()
	var settled []string
	var last, removable bool
	d.locked(func() {
		c := d.registry.Child(id)
		if c == nil {
			return
		}
		last = c.Ended() && !c.Tidied
		removable = last && !d.inUse(c)
		for _, t := range c.Tasks() {
			if t.Uninspected() || last && c.OneShot {
				settled = append(settled, t.ID)
			}
		}
	})
	if len(settled) == 0 && !last {
		return
	}
	changes := worktree.Inspect(*plan.Worktree)
	if removable && !changes.HoldsWork && worktree.Remove(*plan.Worktree, false) == nil {
		changes.Summary += "; the worktree was removed"
	}
	d.record(func(time.Time) { d.registry.Inspected(id, settled, changes.Summary, last) })
}

// inUse reports whether an ended child's worktree passed to a successor, or has a live child in it.
func (d *daemon) inUse(c *tasks.Child) bool {
	return d.registry.Child(c.Successor) != nil || slices.ContainsFunc(d.registry.Live(), func(other *tasks.Child) bool {
		plan, err := d.store.Plan(other.ID)
		if err != nil {
			return true
		}
		within, err := filepath.Rel(c.Worktree.Path, plan.WorkDir())
		return err == nil && filepath.IsLocal(within)
	})
}

func (d *daemon) removeWorktree(id string, force bool) error {
	var name, path string
	var passedOn, inUse bool
	d.locked(func() {
		if c := d.registry.Child(id); c != nil && c.Worktree != nil {
			name, path, passedOn = c.Name, c.Worktree.Path, d.registry.Child(c.Successor) != nil
			inUse = d.inUse(c)
		}
	})
	switch {
	case path == "" || passedOn:
		return nil
	case inUse:
		return fmt.Errorf("kept %s: another child is running in its worktree %s", name, path)
	}
	plan, err := d.store.Plan(id)
	if err != nil {
		return err
	}
	defer d.lockWorktree(path)()
	if err := worktree.Remove(*plan.Worktree, force); errors.Is(err, worktree.ErrHoldsWork) {
		return fmt.Errorf("kept %s: its worktree %s holds work; remove it with: shepherd clear --force %s", name, path, name)
	} else if err != nil {
		return fmt.Errorf("kept %s: %w", name, err)
	}
	return nil
}

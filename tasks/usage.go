package tasks

// Usage is what a task has used. A nil amount is one that its harness does not state.
type Usage struct {
	Tokens  *int     `json:"tokens,omitempty"`
	CostUSD *float64 `json:"costUsd,omitempty"`
}

// Size is how much a task has changed in its worktree.
type Size struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// meter is how a child's totals stood as a task started.
type meter struct {
	Tokens  int     `json:"tokens,omitempty"`
	CostUSD float64 `json:"costUsd,omitempty"`
	// Unpriced means that the child had used tokens with no stated cost, so a later sum would not be this task's alone.
	Unpriced bool `json:"unpriced,omitempty"`
	Work     Work `json:"work,omitzero"`
}

func (r *Registry) startMeter(t *Task) {
	c, a := t.child, t.child.Activity
	if t.Meter = (meter{Tokens: count(a.Tokens), Unpriced: a.Unpriced || a.CostUSD == nil && count(a.Tokens) > 0}); a.CostUSD != nil {
		t.Meter.CostUSD = *a.CostUSD
	}
	if c.Worktree != nil {
		t.Meter.Work = c.Worktree.Work
	}
	c.Watch.Metered = t.ID
	r.touch(c.ID)
}

// Used is what a task has used so far. That takes in the rest of the turn in which it settled.
func (t *Task) Used() Usage {
	a := t.child.Activity
	if t.child.Watch.Metered != t.ID {
		return t.Usage
	}
	var used Usage
	if a.Tokens != nil {
		used.Tokens = new(count(t.Usage.Tokens) + *a.Tokens - t.Meter.Tokens)
	}
	if a.CostUSD != nil && !a.Unpriced && !t.Meter.Unpriced && (t.Usage.CostUSD != nil || count(t.Usage.Tokens) == 0) {
		if used.CostUSD = new(*a.CostUSD - t.Meter.CostUSD); t.Usage.CostUSD != nil {
			*used.CostUSD += *t.Usage.CostUSD
		}
	}
	return used
}

// stopMeter fixes the usage of the task that a child's activity has been counted for.
func (r *Registry) stopMeter(c *Child) {
	if t := r.Task(c.Watch.Metered); t != nil {
		t.Usage = t.Used()
		r.touch(t.ID)
	}
	if c.Watch.Metered != "" {
		c.Watch.Metered = ""
		r.touch(c.ID)
	}
}

// ChangesFrom is the tree from which a task's own changes are counted, given what its worktree holds now.
func (t *Task) ChangesFrom(now Work) string {
	if t.Meter.Work.Base == now.Base && t.Meter.Work.Tree != "" {
		return t.Meter.Work.Tree
	}
	return now.Base
}

// Measured records how much a task has changed.
func (r *Registry) Measured(id string, size Size) {
	if t := r.Task(id); t != nil {
		t.Size = &size
		r.touch(id)
	}
}

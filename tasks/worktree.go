package tasks

// SetWorktree records the checkout that a child works in.
func (r *Registry) SetWorktree(id string, worktree Worktree) {
	if c := r.children[id]; c != nil {
		c.Worktree = &worktree
		r.touch(id)
	}
}

// Uninspected reports whether a settled task still lacks the summary of its worktree.
func (t *Task) Uninspected() bool {
	return t.child.Worktree != nil && t.State.Settled() && t.Changes == ""
}

// Inspected records what changed in a child's worktree on each of the tasks,
// and whether that was the last look, after the child had ended.
func (r *Registry) Inspected(child string, tasks []string, changes string, last bool) {
	for _, id := range tasks {
		if t := r.tasks[id]; t != nil {
			t.Changes = changes
			r.touch(id)
		}
	}
	if c := r.children[child]; c != nil && last {
		c.Tidied = true
		r.touch(child)
	}
}

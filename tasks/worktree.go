package tasks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"shepherd/mailbox"
)

const (
	// maxSiblings is with how many of a repository's worktrees, the newest, one is compared.
	maxSiblings = 100
	// maxConflictFiles is how many files of a conflict are recorded.
	maxConflictFiles = 100
)

// Worktree is a child's own git checkout.
type Worktree struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
	// Dir is the child's folder in it. Repository is shared by its siblings, and Target is the branch that it is for.
	Dir        string `json:"dir,omitempty"`
	Repository string `json:"repository,omitempty"`
	Target     string `json:"target,omitempty"`
	// Work is how it stood at the last look, and Accepted the tree with which a task last completed.
	Work     `json:"work,omitzero"`
	Accepted string `json:"accepted,omitempty"`
	// Landed is the commit as which its work last landed, and BaseLandedOn the branch that has the work which it started from.
	Landed       string `json:"landed,omitempty"`
	BaseLandedOn string `json:"baseLandedOn,omitempty"`
	Removed      bool   `json:"removed,omitempty"`
	// Size is how far its work was from its base when that was last measured.
	Size Size `json:"size,omitzero"`
}

// Work names, by git's ids, what a worktree holds at one moment.
type Work struct {
	Base string `json:"base,omitempty"`
	Head string `json:"head,omitempty"`
	// Tree takes in what is not committed, and Empty means that it is Base's.
	Tree  string `json:"tree,omitempty"`
	Empty bool   `json:"empty,omitempty"`
	// OnBranch is the branch's name at that moment.
	OnBranch string `json:"onBranch,omitempty"`
}

// Conflict says that a child's work would not merge with a sibling's, or with its target branch.
type Conflict struct {
	With  string   `json:"with"`
	Files []string `json:"files"`
	// Sibling is the other child's id.
	Sibling string `json:"sibling,omitempty"`
}

// SetWorktree records the checkout that a child works in.
func (r *Registry) SetWorktree(id string, worktree Worktree) {
	if c := r.Child(id); c != nil {
		if c.Worktree != nil {
			worktree.Accepted, worktree.BaseLandedOn = c.Worktree.Accepted, c.Worktree.BaseLandedOn
		}
		// Those that settled while it was being made must be inspected now.
		its := c.Tasks()
		c.Worktree = &worktree
		r.touch(id)
		for _, t := range its {
			r.touch(t.ID)
		}
	}
}

// editWorktree copies the record, which a child shares with those that it took the place of.
func (r *Registry) editWorktree(c *Child, edit func(*Worktree)) {
	if c.Worktree == nil {
		return
	}
	edited := *c.Worktree
	if edit(&edited); edited != *c.Worktree {
		c.Worktree = &edited
		r.touch(c.ID)
	}
}

// Looked records what a child's worktree holds now.
func (r *Registry) Looked(child string, work Work) {
	if c := r.Child(child); c != nil && c.Worktree != nil {
		r.setWork(c, work)
		r.judgePass(c)
	}
}

// MeasuredWorktree records the size of all the work in a child's worktree.
func (r *Registry) MeasuredWorktree(child string, size Size) {
	if c := r.Child(child); c != nil {
		r.editWorktree(c, func(w *Worktree) { w.Size = size })
	}
}

func (r *Registry) setWork(c *Child, work Work) {
	r.editWorktree(c, func(w *Worktree) {
		if w.Work = work; work.OnBranch != "" {
			w.Branch = work.OnBranch
		}
	})
}

// RemovedWorktree records that a child's worktree is gone.
func (r *Registry) RemovedWorktree(child string) {
	if c := r.Child(child); c != nil {
		r.editWorktree(c, func(w *Worktree) { w.Removed = true })
		r.setConflicts(c, nil)
	}
}

// Siblings returns the children with the other worktrees of this one's repository, newest first.
func (r *Registry) Siblings(c *Child) []*Child {
	if c.Worktree == nil {
		return nil
	}
	return filter(recordsOf(r.descending(worktreesOf(c.Worktree.Repository)), r.Child, maxSiblings), func(other *Child) bool {
		return other.Worktree.Path != c.Worktree.Path
	})
}

// Editing reports whether a child may have changed its files since they were last looked at.
func (r *Registry) Editing(c *Child) bool {
	return !c.Ended() && (c.State != Idle || c.Report.State == "") || c.Worktree.Tree == ""
}

// SetConflicts records all of a child's conflicts, on both sides, and tells once of each file.
func (r *Registry) SetConflicts(now time.Time, child string, conflicts []Conflict) {
	defer r.step(now)()
	c := r.Child(child)
	if c == nil || c.Worktree == nil || c.Worktree.Removed || c.Replaced() {
		return
	}
	conflicts = filter(conflicts, func(k Conflict) bool {
		other := r.Child(k.Sibling)
		return k.Sibling == "" || other != nil && !other.Worktree.Removed
	})
	for i, k := range conflicts {
		conflicts[i].Files = k.Files[:min(len(k.Files), maxConflictFiles)]
	}
	r.setConflicts(c, conflicts)
	var news []string
	warned := slices.Clone(c.Warned)
	parent, task := r.parentOf(c)
	for _, k := range conflicts {
		if slices.ContainsFunc(k.Files, func(file string) bool { return !slices.Contains(warned, file) }) {
			news = append(news, k.With+" in "+excerpt(strings.Join(k.Files, ", "), maxLabel))
			r.markWarned(c, k.Files)
			if other := r.Child(k.Sibling); other != nil {
				r.markWarned(other, k.Files)
			}
		}
	}
	if news != nil {
		text := fmt.Sprintf("%s's work conflicts with %s; see it with: shepherd diff %s", c.Name, strings.Join(news[:min(len(news), maxNamed)], ", and with "), c.Name)
		r.notify(mailbox.Message{Herd: c.Herd, Text: text, Task: task, HarnessOnly: true}, r.heir(parent))
	}
}

func (r *Registry) markWarned(c *Child, files []string) {
	c.Warned = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Warned, files))))
	r.touch(c.ID)
}

func (r *Registry) setConflicts(c *Child, conflicts []Conflict) {
	same := func(a, b Conflict) bool {
		return a.With == b.With && a.Sibling == b.Sibling && slices.Equal(a.Files, b.Files)
	}
	if slices.EqualFunc(c.Conflicts, conflicts, same) {
		return
	}
	for _, k := range c.Conflicts {
		if other := r.Child(k.Sibling); other != nil {
			other.Conflicts = filter(other.Conflicts, func(theirs Conflict) bool { return theirs.Sibling != c.ID })
			r.touch(other.ID)
		}
	}
	for _, k := range conflicts {
		if other := r.Child(k.Sibling); other != nil {
			other.Conflicts = append(slices.Clip(other.Conflicts), Conflict{With: c.Name, Files: k.Files, Sibling: c.ID})
			r.touch(other.ID)
		}
	}
	c.Conflicts = conflicts
	r.childEvent("child.conflicts", c)
}

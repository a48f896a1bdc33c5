package tasks

import (
	"fmt"
	"testing"
)

func (s *scene) inWorktree(name string) *Child {
	c := s.named(name).child
	s.SetWorktree(c.ID, Worktree{Path: "/work/" + name, Repository: "/repository"})
	return c
}

func TestAWorktreeIsComparedWithTheNewest100(t *testing.T) {
	s := newScene()
	var all []*Child
	for i := range 101 {
		all = append(all, s.inWorktree(fmt.Sprint("child-", i)))
	}
	siblings := func(c *Child) string {
		found := s.Siblings(c)
		return fmt.Sprintf("%d, from %s to %s", len(found), found[0].Name, found[len(found)-1].Name)
	}
	equal(t, siblings(all[0]), "100, from child-100 to child-1")
	newest := s.inWorktree("newest")
	equal(t, siblings(all[0]), "100, from newest to child-2")
	equal(t, siblings(newest), "99, from child-100 to child-2")
	s.RemovedWorktree(newest.ID)
	equal(t, siblings(all[0]), "100, from child-100 to child-1")
}

func TestAConflictNames100Files(t *testing.T) {
	s := newScene()
	c := s.inWorktree("child")
	var files []string
	for i := range 101 {
		files = append(files, fmt.Sprint("file-", i))
	}
	s.SetConflicts(s.now, c.ID, []Conflict{{With: "main", Files: files}})
	equal(t, fmt.Sprint(c.Conflicts[0].Files), fmt.Sprint(files[:100]))
}

package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// byHand is how a person would land each worktree that is named, as the target moves on.
const byHand = `set -e; for tree in %s; do
	git -C $tree add --all
	git -C $tree commit --quiet --message Edit
	git -C $tree rebase --quiet main
	(cd $tree; sh -c true)
	git merge --quiet --ff-only ${tree##*/}
	git worktree remove $tree
	git branch --delete ${tree##*/}
done`

func measureLandings(s *site) {
	changes, h, person := s.size(20, 2), s.shepherd(), s.program("git")
	ours, theirs := s.repository(&h.program), s.repository(&person)
	// Each change is an uncommitted edit to a file of its own.
	landing := func(r repository, edit func(name, file string) (ref string), land func(refs []string)) trial {
		return func() time.Duration {
			var refs []string
			for n := range changes {
				refs = append(refs, edit(s.name("change"), fileName(n)))
			}
			r.age()
			before := strings.TrimSpace(r.run("rev-parse", "main"))
			took := timed(func() { land(refs) })
			expect(r.run("rev-list", "--count", before+"..main") == strconv.Itoa(changes)+"\n", "not every change has landed")
			expect(r.run("status", "--porcelain") == "", "the checkout has not followed main")
			r.expectTidy()
			return took
		}
	}
	times := race(s.size(3, 1),
		landing(ours, func(name, file string) string {
			h.run("run", "--worktree", "--wait", "--name", name, "--", "sh", "-c", "echo edit >>"+file)
			return name
		}, func(names []string) { h.run(append([]string{"land", "--check", "true"}, names...)...) }),
		landing(theirs, func(name, file string) string {
			tree := fmt.Sprint(s.root, "/", name)
			theirs.shell("git worktree add --quiet %[1]s && echo edit >>%[1]s/%[2]s", tree, file)
			return tree
		}, func(trees []string) { theirs.shell(byHand, strings.Join(trees, " ")) }))
	compare("20 landings with an empty check", times[0], "a shell loop of git", times[1], 1.5)
}

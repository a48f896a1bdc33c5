package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// repository is a checkout with one packed commit on main, and the git that works in it.
type repository struct {
	program
	files int
}

// repository makes the folder that a user's commands start in a checkout of 6,000 files.
func (s *site) repository(user *program) repository {
	r := repository{*user, s.size(6000, 60)}
	r.exe, r.dir = s.program("git").exe, s.path("checkout")
	user.dir = r.dir
	for n := range r.files {
		var text []byte
		for line := range 25 {
			text = plainLine(text, 25*n+line)
		}
		path := filepath.Join(r.dir, fileName(n))
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(os.WriteFile(path, text, 0o600))
	}
	r.run("config", "--global", "user.name", "Benchmark")
	r.run("config", "--global", "user.email", "benchmark@localhost")
	r.run("config", "--global", "gc.auto", "0")
	r.run("init", "--quiet", "--initial-branch=main")
	r.run("add", ".")
	r.run("commit", "--quiet", "--message", "Begin")
	r.run("gc", "--quiet")
	r.age()
	r.run("status")
	return r
}

func fileName(n int) string { return fmt.Sprintf("part%03d/file%04d.txt", n/30, n) }

// age lets the second pass in which files were written. Until then git trusts no file's time, and reads them all.
func (r repository) age() { r.site.pause(time.Duration(r.site.size(1100, 0)) * time.Millisecond) }

func (r repository) expectTidy() {
	expect(strings.Count(r.run("worktree", "list"), "\n") == 1 && r.run("branch") == "* main\n", "a worktree or a branch is left")
}

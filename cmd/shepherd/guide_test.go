package main

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"testing"

	"shepherd/internal/config/home"
	"shepherd/internal/testing/guide"
	"shepherd/internal/testing/rig"
)

// scripts/test-hosts follows the whole guide, with the part on another machine.
func TestGuide(t *testing.T) {
	for _, program := range []string{"git", "python3", "curl"} {
		rig.Need(t, program)
	}
	text, err := os.ReadFile(projectFile(t, "docs/guide.md"))
	if err != nil {
		t.Fatal(err)
	}
	page, _, found := strings.Cut(string(text), "\n## Another machine\n")
	if !found {
		t.Fatal("cannot tell where the guide starts to use ssh")
	}
	port := freePort(t)
	for shown, used := range map[string]int{`\b8000\b`: port, `\b8100\b`: port + 100} {
		page = regexp.MustCompile(shown).ReplaceAllString(page, fmt.Sprint(used))
	}

	r := rig.New(t)
	user := r.Root + "/user"
	state := user + "/.local/state/shepherd"
	r.Env, r.Home = append(home.Without(r.Env, home.HomeVar), home.HomeVar+"="+state), home.Home(state)
	if err := os.CopyFS(r.Dir+"/examples", os.DirFS(projectFile(t, "examples"))); err != nil {
		t.Fatal(err)
	}
	guide.Follow(t, page, r.Terminal(guide.Cols, guide.Rows, "sh", "-c", guide.Shell), user)
}

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

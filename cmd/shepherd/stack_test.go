package main

import (
	"fmt"
	"net"
	"testing"

	"shepherd/internal/testing/rig"
)

func TestStackExample(t *testing.T) {
	rig.Need(t, "python3")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := listener.Addr().(*net.TCPAddr).Port
	_ = listener.Close()
	r := rig.New(t)
	r.Env = append(r.Env, fmt.Sprint("PORT=", port))
	match(t, r.Exec(projectFile(t, "examples/stack/smoke-test.sh")), fmt.Sprintf("web answers on port %d with 200", port))
	match(t, r.Run("ls"), `(?s)web .* exited .*clock .* exited`)
}

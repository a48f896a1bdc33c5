package mux

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
)

// TestMain lets tmux.conf run this binary as it would run `shepherd tmux`.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] != "from-tmux-conf" {
		// Under nohup, the panes' programs would inherit an ignored SIGHUP. Catching it undoes that.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
		os.Exit(m.Run())
	}
	server, err := CurrentServer(os.Environ())
	if err == nil {
		err = server.SetOptions(map[string]string{"@registered": server.Instance})
	}
	if err != nil {
		fmt.Println(err)
	}
}

const hostile = "#[fg=red]a ## #{pid} #(touch ran) 100% %H ⏳ \x1b[2J\nb#;"
const hostileShown = "#[fg=red]a ## #{pid} #(touch ran) 100% %H ⏳  [2J b#;"

func (s testServer) current(env []string) Server {
	server, err := CurrentServer(append(env, s.env...))
	s.must(err)
	return stored(s.machine, server)
}

func (s testServer) attach(name string) testServer {
	terminal := s.terminal(name, "tmux", "-u", "-S", s.socket, "attach")
	s.eventually("[work]", terminal.screen)
	return terminal
}

func TestServerIsFoundWhileTmuxConfLoads(t *testing.T) {
	m := newMachine(t, "tmux")
	exe, err := os.Executable()
	m.must(err)
	m.write(".tmux.conf", "run-shell 'GORACE=atexit_sleep_ms=0 "+exe+" from-tmux-conf'\n")
	s := m.serverAt("socket")
	server := s.current(s.start())
	m.equal(s.tmux("show", "-gqv", "@registered"), server.Instance)
	if _, err := CurrentServer(m.env); err == nil || !strings.Contains(err.Error(), "not inside tmux") {
		t.Errorf("outside tmux: %v", err)
	}
}

func TestOptionsShowAsPlainText(t *testing.T) {
	s, env := insideTmux(t)
	server := s.current(env)
	s.tmux("set", "-g", "status-right", "<#{@a}|#{?@b,#{@b},none}>", ";", "set", "-g", "status-right-length", "100")
	terminal := s.attach("terminal")
	s.must(server.SetOptions(map[string]string{"@a": hostile, "@b": "-5%d"}))
	s.eventually("<"+hostileShown+"|-5%d>", terminal.screen)
	s.must(server.SetOptions(map[string]string{"@a": "1 working", "@b": "", "@never": ""}))
	s.eventually("<1 working|none>", terminal.screen)
	if server.SetOptions(map[string]string{"status": "off"}) == nil {
		t.Error("set one of tmux's own options")
	}
}

func TestFlashReachesEveryClientAndTakesNoKey(t *testing.T) {
	s, env := insideTmux(t)
	server, before := s.current(env), s.settings()
	s.must(server.Flash("to nobody"))
	one, two := s.attach("one"), s.attach("two")
	s.must(server.Flash(hostile))
	s.eventually(hostileShown, one.screen)
	s.eventually(hostileShown, two.screen)
	one.tmux("send-keys", "typed")
	s.eventually("typed", s.screen)
	s.must(server.Flash(strings.Repeat("#⏳", 1<<19)))
	s.equal(s.settings(), before)
}

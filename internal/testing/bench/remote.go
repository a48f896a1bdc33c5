package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// amongHosts has the tests of other machines make two, and run this program on one of them.
func (s *site) amongHosts() {
	args := []string{"-run", "^TestBench$", "-v", "-args", "-bench", must(os.Executable()), "-bench-shepherd", s.release, fmt.Sprint("-bench-smoke=", s.smoke)}
	test := exec.CommandContext(s.ctx, "scripts/test-hosts", args...)
	test.Env = append(os.Environ(), "PACKAGES=./internal/testing/hosts")
	said, err := test.CombinedOutput()
	expect(err == nil, "%v: %s", err, said)
	for line := range strings.Lines(string(said)) {
		if strings.Contains(line, "×") {
			fmt.Print(line)
		}
	}
}

func measureRemote(s *site) {
	if s.host == "" {
		s.amongHosts()
		return
	}
	h, ssh := s.shepherd(), s.program("ssh")
	shared := []string{"-o", "ControlPath=" + s.path("socket"), s.host}
	there := func(command ...string) string { return ssh.run(append(shared[:3:3], command...)...) }
	s.terminal(ssh.command(append([]string{"-M"}, append(shared, "echo READY; exec cat")...)...)).await("READY")
	there("tmux", "new-session", "-d")
	s.lifetime(func() { there("tmux", "kill-server") })
	spawn := func(name string, command ...string) {
		h.run(append([]string{"spawn", name, "--host", s.host, "--cwd", "/", "--"}, command...)...)
	}
	const echoer = "stty raw -echo; printf READY; exec cat"
	spawn("echoer", "sh", "-c", echoer)

	rounds := s.size(21, 1)
	starting := func(start func()) trial {
		return func() time.Duration {
			// What follows one start must not hold up the next.
			s.pause(time.Duration(s.size(500, 0)) * time.Millisecond)
			return timed(start)
		}
	}
	times := race(rounds,
		starting(func() { spawn(s.name("child"), sleeper()...) }),
		starting(func() { there(append([]string{"tmux", "new-window", "-d"}, sleeper()...)...) }))
	expect(strings.Count(there("ps", "-eo", "args"), "\nsleep 3600") == 2*rounds, "not every child runs there")
	compare("Start a child on a connected host, 80 ms away", times[0], "ssh tmux new-window", times[1], 1)

	ours, plain := s.typing(s.terminal(h.command("open", "echoer"))), s.typing(s.terminal(ssh.command("-t", s.host, echoer)))
	typing := func(key trial) trial {
		return func() time.Duration { return time.Duration(race(s.size(15, 1), key)[0]) }
	}
	beside := func(reader ...string) trial {
		return func() time.Duration {
			name := s.name("flooder")
			spawn(name, "yes", string(plainLine(nil, 0)))
			defer h.run("close", name)
			view := s.terminal(h.command(append(reader, name)...))
			defer view.stop()
			view.await("coverage")
			go func() { _, _ = io.Copy(io.Discard, view) }()
			return typing(ours)()
		}
	}
	times = race(s.size(3, 1), beside("attach"), beside("logs", "-f"), typing(plain))
	compare("Key → echo there, beside a flood that is watched", times[0], "ssh with no flood", times[2], aboutTheSame)
	compare("The same, beside its logs -f", times[1], "ssh with no flood", times[2], aboutTheSame)
}

package verbs

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/sys/disk"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/pane/mux"
)

func openFlag() cli.Flag { return switchFlag("open", "go to it at once") }

func (in *invocation) opensHere(place string) bool {
	return in.on("open") && !in.on("dry-run") && (place == "" || place == string(mux.PTY))
}

func atTerminal() bool { return isTerminal(os.Stdin) && isTerminal(os.Stdout) }

// terminalSize is in the form of --size, or empty if that could not say it.
func terminalSize() string {
	const most = 1000
	cols, rows, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || min(cols, rows) < 1 {
		return ""
	}
	return fmt.Sprintf("%dx%d", min(cols, most), min(rows, most))
}

// spawnNameless stands in for the agent's own command, in a shell function. So
// what is no session at a terminal runs as if Shepherd were not there.
func (in *invocation) spawnNameless() error {
	if !in.on("open") {
		return in.misuse("NAME is missing")
	}
	request, err := in.request("")
	if err != nil {
		return err
	}
	if seen, known := harness.Detect(in.command); known && !in.namesAgent() && in.opensHere(request.Place) && (!seen.Interactive || !atTerminal()) {
		return in.become(request)
	}
	request.Nameless = true
	return in.startLasting(request, nil)
}

func (in *invocation) become(request launch.Request) error {
	if request.Dir != "" {
		if err := os.Chdir(request.Dir); err != nil {
			return err
		}
	}
	path, err := exec.LookPath(request.Command[0])
	if err != nil {
		return wire.Misuse("%v", err)
	}
	syscall.Umask(disk.CallersUmask())
	return syscall.Exec(path, request.Command, launch.Words(os.Environ()).With(request.Env...))
}

func (in *invocation) checkOpenable(place string) error {
	if in.opensHere(place) && !atTerminal() {
		return wire.Misuse("--open needs a terminal, or --in")
	}
	return nil
}

// openNew goes to a child that was just launched, and shows its set-up meanwhile.
func (in *invocation) openNew(child wire.Child, place string) error {
	target, err := session.Target(place)
	if err != nil {
		return err
	}
	if child.Step == launch.SetupStep {
		_ = in.Host.Child(child.ID).Step(child.Step).Logs(in.ctx, os.Stderr, true)
	}
	switch child, err = in.Started(in.ctx, child.ID); {
	case err != nil:
		return err
	case !child.Started():
		return errors.New(strings.TrimSuffix(fmt.Sprintf("%s did not start: %s", child.Name, child.Detail), ": "))
	case !in.opensHere(place) && child.Ended():
		hint("[" + child.Name + " has ended]")
		return nil
	case !in.opensHere(place):
		return in.goTo(child, target, "")
	default:
		return in.stayWith(child)
	}
}

// stayWith works in a child's terminal. If it ends meanwhile, its last screen and its status become ours.
func (in *invocation) stayWith(child wire.Child) error {
	if ended, err := in.workIn(child, ""); err != nil || !ended {
		return err
	}
	if err := in.Follow(in.ctx, child.ID, func(now wire.Child) bool { child = now; return now.Ended() }); err != nil {
		return err
	}
	switch hint("[" + child.Name + " has ended]"); {
	case child.ExitCode == nil:
		return exitStatus(wire.StatusRefused)
	case *child.ExitCode != 0:
		return exitStatus(*child.ExitCode)
	default:
		return nil
	}
}

//go:build linux

package durability

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"time"

	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
)

// serviceScript notes each run, and crashes as it is told through a pipe. It leaves
// a process that shares its lock, so a run overlaps if anything of the last still lives.
const serviceScript = `cd
exec 8>>"$SHEPHERD_CHILD.lock"
flock -n 8 || echo overlap >>"$SHEPHERD_CHILD.runs"
(trap '' HUP; exec sleep 1d) </dev/null >/dev/null 2>&1 &
[ -p "$SHEPHERD_CHILD.crash" ] || mkfifo "$SHEPHERD_CHILD.crash"
exec 9<>"$SHEPHERD_CHILD.crash"
echo run >>"$SHEPHERD_CHILD.runs"
echo listening
read -r crash <&9
eval "$crash"
`

const (
	// Shepherd gives up after five restarts in a row, unless a run has been ready for ten seconds.
	longestRow = 3
	steady     = 10500 * time.Millisecond
)

type service struct {
	name    string
	at      *place
	crashes int
}

// soakServices crashes services, and wants exactly one new run for each crash.
type soakServices struct {
	*soak
	all []*service
}

// prepareServices starts two in each place: one that is ready at once, and one that says when.
func (s *soak) prepareServices() *soakServices {
	v := &soakServices{soak: s}
	for _, p := range s.places() {
		for _, ready := range [][]string{nil, {"--ready", "listening"}} {
			one := &service{name: fmt.Sprint("service", len(v.all)), at: p}
			s.Run(append(append(p.launch("spawn", one.name, "--service", "--cwd", "/"), ready...), "--", "sh", "-c", serviceScript)...)
			v.all = append(v.all, one)
		}
	}
	return v
}

func (v *soakServices) start() {
	for _, one := range v.all {
		inRow := 0
		v.repeat(1, time.Second, func(random *rand.Rand, _ int) {
			if inRow == longestRow {
				v.awaitReady(one)
				if inRow = 0; !v.rest(steady) {
					return
				}
			}
			v.crash(one, []string{"exit 1", "kill -KILL $$"}[random.IntN(2)])
			inRow++
		})
	}
}

func (v *soakServices) crash(one *service, how string) {
	v.awaitRun(one)
	pipe, err := os.OpenFile(one.at.path(one.name+".crash"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		v.t.Fatalf("%s does not run: %v\n%s", one.name, err, v.eventsOf(one.name))
	}
	defer pipe.Close()
	must(fmt.Fprintln(pipe, how))
	one.crashes++
	v.awaitRun(one)
	v.countAt(one.at, restarts, remoteRestarts)
}

// awaitRun asks nothing of the daemon, which must restart a service by itself.
func (v *soakServices) awaitRun(one *service) {
	want, got := strings.Repeat("run\n", one.crashes+1), ""
	for giveUp := time.Now().Add(rig.Patience); len(got) < len(want) && time.Now().Before(giveUp); time.Sleep(20 * time.Millisecond) {
		got = contents(one.at.path(one.name + ".runs"))
	}
	if got != want {
		v.t.Fatalf("after %d crashes, %s has had %d runs, of which %d overlapped another\n%s%s",
			one.crashes, one.name, strings.Count(got, "run\n"), strings.Count(got, "overlap"), v.Try("why", one.name).Out, v.eventsOf(one.name))
	}
}

func (v *soakServices) awaitReady(one *service) {
	v.Run("wait", one.name, "--state", "ready")
	equal(v.machine, one.name, *v.child(one.name).Service, wire.Service{Ready: true, Restarts: one.crashes})
	v.awaitRun(one)
}

func (v *soakServices) check() {
	for _, one := range v.all {
		v.awaitReady(one)
		v.Run("close", one.name)
		v.Exec("flock", "--wait", "60", one.at.path(one.name+".lock"), "true")
		v.awaitRun(one)
	}
}

//go:build linux

package durability

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/host/ssh"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
)

// A place is a machine on which the soak's children run.
type place struct {
	// host is empty for this machine.
	host string
	// path is where the test finds a file of that machine. One that is not absolute is in the account's home folder.
	path func(string) string
	// write puts a file in the account's home folder.
	write func(name, text string)
	// playing has the command lines of Shepherd's processes with this first argument, by pid.
	playing   func(verb string) map[int]string
	cut, heal func()
}

// newSoakMachines is replaced under the build tag hosts.
var newSoakMachines = func(t *testing.T) (machine, []*place) { return newMachine(t), nil }

func thisMachine(m machine) *place {
	p := &place{playing: func(verb string) map[int]string { return processesWith(" " + verb + " " + string(m.Home)) }}
	p.path = func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(m.Root, "user", name)
	}
	p.write = func(name, text string) {
		m.check(os.MkdirAll(filepath.Dir(p.path(name)), 0o700))
		m.check(os.WriteFile(p.path(name), []byte(text), 0o700))
	}
	return p
}

func (s *soak) places() []*place { return append([]*place{s.here}, s.hosts...) }

// launch starts a command that launches there.
func (p *place) launch(args ...string) []string {
	if p.host == "" {
		return args
	}
	return append(args, "--host", p.host)
}

// tryOverLink repeats a command that is refused because its host is cut off.
func (s *soak) tryOverLink(args ...string) (result rig.Result) {
	for giveUp := time.Now().Add(rig.Patience); ; time.Sleep(250 * time.Millisecond) {
		if result = s.Try(args...); result.Status != 1 || !strings.Contains(result.Err, " is unreachable") || time.Now().After(giveUp) {
			return result
		}
	}
}

// longestCut is over the ten seconds in which a cut is noticed.
const longestCut = 14 * time.Second

// startLinkFaults cuts each host off and kills its relay, in turn. Each fault meets a link that is up.
func (s *soak) startLinkFaults() {
	for _, p := range s.hosts {
		s.repeat(2, 20*time.Second, func(random *rand.Rand, round int) {
			s.eventually(p.host+" is connected", func() bool {
				time.Sleep(upTo(random, 200*time.Millisecond))
				return slices.ContainsFunc(askDaemon(s, wire.Hosts), func(h wire.Host) bool { return h.Name == p.host && h.State == "connected" })
			})
			if round%2 == 1 {
				s.killRelays(p)
				return
			}
			s.cutOff.Add(1)
			defer s.cutOff.Add(-1)
			p.cut()
			defer p.heal()
			switch s.count(cuts); {
			case round == 0:
				s.rest(upTo(random, 2*time.Second)) // a short run has other things to do too
			case round%32 == 8:
				// Only a daemon that lives so long notices a cut by itself.
				s.withoutKills(func() { s.rest(longestCut) })
			default:
				s.rest(upTo(random, longestCut))
			}
		})
	}
}

func (s *soak) killRelays(p *place) {
	killed := false
	for pid := range p.playing(ssh.RelayVerb) {
		killed = syscall.Kill(pid, syscall.SIGKILL) == nil || killed
	}
	if killed {
		s.count(relayKills)
	}
}

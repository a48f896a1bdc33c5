//go:build hosts

package hosts

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/testing/rig"
)

// Lap is the host at which the person sits.
const Lap = "lap"

// Site is a network of hosts. Its Rig runs "shepherd" on lap, and has the program
// "on [USER@]HOST COMMAND...", also for terminals. Its Dir is user's home on lap.
type Site struct {
	*rig.Rig
	t            rig.T
	dir, bridge  string
	hosts        []*Host
	shares       []string
	files        []file
	canBeSkewed  bool
	personalHome string
}

var bridges atomic.Int32

// New returns a site with lap and the named hosts, which is taken down when the
// test ends. The test fails if a shepherd process is then left on a host that is not cut.
func New(t testing.TB, names ...string) *Site {
	s := &Site{Rig: rig.New(t), t: t}
	s.open()
	s.Add(names...)
	return s
}

func (s *Site) open() {
	rig.Need(s.t, "sshd")
	s.dir, s.bridge, s.personalHome = s.Root+"/hosts", fmt.Sprint("b", bridges.Add(1)), s.Dir
	s.Closing = s.close
	self, err := os.Executable()
	s.must(errors.Join(err, os.MkdirAll(s.dir+"/bin", 0o755)))
	shepherd, fakeagent := s.Programs["shepherd"], s.Programs["fakeagent"]
	for _, name := range []string{"on", "shepherd"} {
		s.Programs[name] = s.dir + "/bin/" + name
		s.must(os.Symlink(self, s.Programs[name]))
	}
	s.Env = append(home.Without(s.Env, "PATH"), "PATH="+s.dir+"/bin:"+os.Getenv("PATH"), siteVar+"="+s.dir, workVar+"="+s.Dir)
	s.Home = home.Home(s.Dir + "/.local/state/shepherd")
	s.run("ip", "link", "add", s.bridge, "up", "type", "bridge")
	s.newKey(s.dir + "/key")

	lap := s.create(Lap, nil)
	s.must(errors.Join(os.Link(shepherd, lap.Path("/usr/local/bin/shepherd")), os.Link(fakeagent, lap.Path("/usr/local/bin/fakeagent"))))
	s.run("chown", "-R", fmt.Sprintf("%d:%[1]d", accounts["user"].id), s.Dir)
	lap.Boot()
}

// Add starts hosts that take ssh from lap, whose accounts already know their keys.
func (s *Site) Add(names ...string) {
	for _, name := range names {
		s.create(name, nil).Boot()
	}
}

// Host returns the one with this name.
func (s *Site) Host(name string) *Host {
	for _, h := range s.hosts {
		if h.Name == name {
			return h
		}
	}
	s.t.Fatal("there is no host ", name)
	return nil
}

// On runs a command as [USER@]HOST, which must succeed, and returns its output without the last line end.
func (s *Site) On(place string, command ...string) string {
	return s.Exec("on", append([]string{place}, command...)...)
}

// TryOn runs a command as [USER@]HOST.
func (s *Site) TryOn(place string, command ...string) rig.Result {
	return rig.Finish(s.Command("on", append([]string{place}, command...)...))
}

// Join puts the test's own processes on the site's network, and returns the ssh command with
// which they log in to its hosts as user. They share one network, so only one site can do this.
func (s *Site) Join() (ssh string) {
	// A bridge otherwise takes a port's address, which a cut would change.
	s.run("ip", "link", "set", s.bridge, "address", "02:00:00:00:00:01")
	s.run("ip", "address", "add", "10.77.0.1/24", "dev", s.bridge)
	var config strings.Builder
	for _, h := range s.hosts {
		fmt.Fprintf(&config, "Host %s\nHostName %s\n", h.Name, h.Address)
	}
	fmt.Fprintf(&config, "Host *\nUser user\nIdentitiesOnly yes\nIdentityFile %s/key\nUserKnownHostsFile %s\n", s.dir, s.Host(Lap).Path(".ssh/known_hosts"))
	s.must(os.WriteFile(s.dir+"/ssh_config", []byte(config.String()), 0o600))
	return "ssh -F " + s.dir + "/ssh_config"
}

// Share shows a folder of this machine, such as one with real agents, read-only at the same
// path on each host that boots from now on. Crash and boot lap to have it there too.
func (s *Site) Share(dir string) { s.shares = append(s.shares, dir) }

func (s *Site) must(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

// run runs a program outside the hosts.
func (s *Site) run(program string, args ...string) {
	if said, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		s.t.Fatal(fmt.Sprintf("%s %q: %v\n%s", program, args, err, said))
	}
}

// newKey makes a throwaway key, and returns its public half.
func (s *Site) newKey(path string) string {
	s.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "throwaway", "-f", path)
	return s.read(path + ".pub")
}

func (s *Site) read(path string) string {
	text, err := os.ReadFile(path)
	s.must(err)
	return string(text)
}

// poll waits for what gives no event, and reports whether it came in time.
func poll(limit time.Duration, done func() bool) bool {
	for giveUp := time.Now().Add(limit); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(giveUp) {
			return false
		}
	}
	return true
}

func (s *Site) close() (err error) {
	for _, h := range s.hosts {
		if h.init != nil && !h.cut {
			if h.Name == Lap {
				s.TryOn(Lap, "tmux", "kill-server")
			}
			var left []Process
			if !poll(rig.Patience/3, func() bool { left = h.Processes(`^\S*shepherd( |$)`); return len(left) == 0 }) {
				err = errors.Join(err, fmt.Errorf("left behind on %s: %v", h.Name, left))
			}
		}
		races, _ := filepath.Glob(h.Path("/tmp/race.*"))
		for _, path := range races {
			report, _ := os.ReadFile(path)
			err = errors.Join(err, errors.New(string(report)))
		}
	}
	// Deleting a device takes long, and a group goes at once.
	commands := "link set " + s.bridge + " group " + s.bridge[1:] + "\nlink delete group " + s.bridge[1:] + "\n"
	remove := exec.Command("ip", "-batch", "-")
	remove.Stdin = strings.NewReader(commands)
	err = errors.Join(err, remove.Run())
	for _, h := range s.hosts {
		h.powerOff()
	}
	return err
}

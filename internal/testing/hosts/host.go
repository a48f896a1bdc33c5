//go:build hosts

package hosts

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// Host is one machine.
type Host struct {
	Name, Address string
	site          *Site
	// root is its disk, and homes is what it has at /home.
	root, homes string
	// port is its end of the cable at the site's bridge.
	port, mac string
	// services is what it runs as it boots.
	services string
	init     *exec.Cmd
	cut      bool
}

// boot is process 1 of a host. It waits for a line, which says that the cable is in.
// With SIGCHLD ignored, the kernel reaps the orphans.
const boot = `
cd "$root"
mount --bind . . && cd "$root"
mount --bind -o ro /usr usr
mount --bind -o ro /etc/alternatives etc/alternatives
mount --bind local usr/local/bin
mount --bind "$homes" home
[ -z "$personal" ] || { mkdir -p home/user && mount --bind "$personal" home/user; }
for dir; do mkdir -p ".$dir" && mount --bind -o ro "$dir" ".$dir"; done
mount --rbind /dev dev
mount --rbind /sys sys
mount -t tmpfs none dev/shm
mount -t tmpfs -o mode=755 none run
mount -t proc none proc
cat proc/sys/kernel/random/uuid >run/boot_id
mount --bind run/boot_id proc/sys/kernel/random/boot_id
echo "$name" >proc/sys/kernel/hostname
mkdir run/sshd run/munge
pivot_root . mnt
umount --lazy /mnt
cd /
read -r _
printf 'link set lo up\naddress add %s/24 dev eth0\nlink set eth0 up\n' "$address" | ip -batch -
env -i PATH="$PATH" sh -ec "$services" </dev/null >&2
echo up
exec env --ignore-signal=CHLD sleep infinity
`

// sshd listens only a moment after it has gone into the background, and then writes the file.
const sshd = `/usr/sbin/sshd -E /var/log/sshd.log; until [ -s /run/sshd.pid ]; do sleep 0.01; done;`

// Boot starts a host that is off. It has a new boot id, and the files that it had.
func (h *Host) Boot() {
	s := h.site
	if h.init != nil {
		s.t.Fatal(h.Name, " is already up")
	}
	log, err := os.Create(h.Path("/var/log/boot.log"))
	s.must(err)
	defer log.Close()
	cmd := exec.Command("sh", append([]string{"-ec", boot, "sh"}, s.shares...)...)
	cmd.Env = []string{"PATH=/usr/bin:/usr/sbin", "name=" + h.Name, "address=" + h.Address, "root=" + h.root, "homes=" + h.homes, "services=" + h.services}
	if h.Name == Lap {
		cmd.Env = append(cmd.Env, "personal="+s.personalHome)
	}
	cmd.Stderr, cmd.SysProcAttr = log, &syscall.SysProcAttr{
		Setsid: true, Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC, Unshareflags: syscall.CLONE_NEWNS,
	}
	in, err := cmd.StdinPipe()
	s.must(err)
	out, err := cmd.StdoutPipe()
	s.must(err)
	s.must(cmd.Start())
	h.init = cmd
	s.run("ip", "link", "add", h.port, "up", "group", s.bridge[1:], "type", "veth", "peer", "name", "eth0", "address", h.mac, "netns", h.pid())
	if !h.cut {
		h.Heal()
	}
	_, _ = fmt.Fprintln(in)
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		s.t.Fatal(h.Name, " did not boot:\n", s.read(log.Name()))
	}
	s.must(os.WriteFile(h.root+".pid", []byte(h.pid()), 0o600))
}

func (h *Host) pid() string {
	if h.init == nil {
		h.site.t.Fatal(h.Name, " is off")
	}
	return strconv.Itoa(h.init.Process.Pid)
}

// Crash cuts the power. No connection is closed first, and the files stay.
func (h *Host) Crash() {
	h.site.run("ip", "link", "delete", h.port)
	h.powerOff()
}

func (h *Host) powerOff() {
	if h.init != nil {
		_, _, _ = os.Remove(h.root+".pid"), h.init.Process.Kill(), h.init.Wait()
		h.init = nil
	}
}

// Cut silently drops all that the host sends and is sent, until Heal.
func (h *Host) Cut() {
	h.cut = true
	h.site.run("ip", "link", "set", h.port, "nomaster")
}

// Heal ends a cut.
func (h *Host) Heal() {
	h.cut = false
	h.site.run("ip", "link", "set", h.port, "master", h.site.bridge)
}

// Path is where the test finds a file of the host, whether that is up or not. One that is not absolute is in user's home.
func (h *Host) Path(path string) string {
	if !strings.HasPrefix(path, "/") {
		path = "/home/user/" + path
	}
	if below, ok := strings.CutPrefix(path, "/home/user/"); ok && h.Name == Lap {
		return h.site.personalHome + "/" + below
	}
	if below, ok := strings.CutPrefix(path, "/home/"); ok {
		return h.homes + "/" + below
	}
	return h.root + strings.Replace(path, "/usr/local/bin/", "/local/", 1)
}

// Listen opens a TCP port on the host, for a server that is part of the test, such as a
// scripted model. The address is 127.0.0.1:PORT, or has the host's own for other hosts to reach.
func (h *Host) Listen(address string) (listener net.Listener) {
	pid, done := h.pid(), make(chan error)
	go func() {
		err := join(pid, "net")
		if err == nil {
			listener, err = net.Listen("tcp", address)
		}
		done <- err
	}()
	h.site.must(<-done)
	return listener
}

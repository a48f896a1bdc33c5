//go:build hosts

package hosts

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

type account struct {
	id    int
	shell string
	// profile is the file that a login shell reads, and line is what it holds.
	profile, line string
}

var accounts = map[string]account{
	"root": {0, "/bin/sh", ".profile", ""},
	"user": {2001, "/bin/bash", ".profile", `PATH=$HOME/.local/bin:$PATH`},
	"zsh":  {2002, "/usr/bin/zsh", ".zprofile", `PATH=$HOME/.local/bin:$PATH`},
	"fish": {2003, "/usr/bin/fish", ".config/fish/conf.d/path.fish", `status is-login; and set -x PATH ~/.local/bin $PATH`},
	"tcsh": {2004, "/usr/bin/tcsh", ".login", `setenv PATH ~/.local/bin:$PATH`},
}

// file is one that a script has for a host.
type file struct{ user, host, path, text string }

// sshdConfig lets a test put its own lines first, in /etc/ssh/sshd_config.d.
const sshdConfig = `Include /etc/ssh/sshd_config.d/*
HostKey /etc/ssh/host_key
AddressFamily inet
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitRootLogin no
# The default is slow.
KexAlgorithms curve25519-sha256
SetEnv "` + hostRace + `"
`

// create lays out the disk of a new host. With a head, it is a node that has the head's home folders and no sshd.
func (s *Site) create(name string, head *Host) *Host {
	number := len(s.hosts) + 10
	h := &Host{
		Name: name, Address: fmt.Sprint("10.77.0.", number), site: s, root: s.dir + "/" + name, homes: s.dir + "/" + name + "/home",
		port: fmt.Sprint(s.bridge, "p", number), mac: fmt.Sprintf("02:00:00:00:00:%02x", number),
	}
	s.must(os.Mkdir(h.root, 0o755))
	s.hosts = append(s.hosts, h)
	for _, dir := range strings.Fields("dev etc/alternatives etc/ssh home local mnt proc run sys tmp usr var/log var/tmp") {
		s.must(os.MkdirAll(h.root+"/"+dir, 0o755))
	}
	for _, dir := range []string{"bin", "sbin", "lib", "lib64"} {
		s.must(os.Symlink("usr/"+dir, h.root+"/"+dir))
	}
	s.must(errors.Join(os.Chmod(h.root+"/tmp", 0o777|fs.ModeSticky), os.Chmod(h.root+"/var/tmp", 0o777|fs.ModeSticky), os.Symlink("/run", h.root+"/var/run")))

	passwd, group, shadow := "sshd:x:990:65534::/run/sshd:/bin/false\nnobody:x:65534:65534::/:/bin/false\n", "tty:x:5:\nnogroup:x:65534:\n", ""
	for user, a := range accounts {
		passwd += fmt.Sprintf("%s:x:%d:%[2]d::/home/%[1]s:%[3]s\n", user, a.id, a.shell)
		group += fmt.Sprintf("%s:x:%d:\n", user, a.id)
		shadow += user + ":*:19000::::::\n"
	}
	for path, text := range map[string]string{
		"passwd": passwd, "group": group, "shadow": shadow, "ld.so.cache": s.read("/etc/ld.so.cache"),
		"nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files\n", "machine-id": fmt.Sprintf("%x\n", rand.Text()[:16]),
	} {
		h.Write("root", "/etc/"+path, text)
	}
	if head != nil {
		h.homes = head.homes
	} else {
		h.furnish()
	}
	for _, f := range s.files {
		if f.host == name {
			h.Write(f.user, f.path, f.text)
		}
	}
	names := "127.0.0.1 localhost\n"
	for _, other := range s.hosts {
		names += other.Address + " " + other.Name + "\n"
	}
	for _, other := range s.hosts {
		other.Write("root", "/etc/hosts", names)
	}
	return h
}

// furnish makes the home folders, and lets lap log in.
func (h *Host) furnish() {
	s := h.site
	for user, a := range accounts {
		// A script's own profile on lap is already there.
		if _, missing := os.Stat(h.Path("/home/" + user + "/" + a.profile)); missing != nil {
			h.Write(user, a.profile, a.line+"\n")
		}
		if h.Name == Lap {
			h.Write(user, ".ssh/id_ed25519", s.read(s.dir+"/key"))
			s.must(os.Chmod(h.Path("/home/"+user+"/.ssh/id_ed25519"), 0o600))
		} else {
			h.Write(user, ".ssh/authorized_keys", s.read(s.dir+"/key.pub"))
		}
	}
	// Without these, zsh greets a new user with a menu, and fish reads every manual page.
	h.Write("zsh", ".zshrc", "")
	h.Write("fish", ".local/share/fish/generated_completions/none", "")
	if h.Name == Lap {
		return
	}
	h.services = sshd
	h.Write("root", "/etc/ssh/sshd_config", sshdConfig)
	entry, lap := h.Name+","+h.Address+" "+s.newKey(h.Path("/etc/ssh/host_key")), s.Host(Lap)
	for user := range accounts {
		known, _ := os.ReadFile(lap.Path("/home/" + user + "/.ssh/known_hosts"))
		lap.Write(user, ".ssh/known_hosts", string(known)+entry)
	}
}

// Write replaces a file, and gives it and any new folders to an account. A path that
// is not absolute is in that account's home. A script or a binary is made executable.
func (h *Host) Write(user, path, text string) {
	if !strings.HasPrefix(path, "/") {
		path = "/home/" + user + "/" + path
	}
	path = h.Path(path)
	mode, id := fs.FileMode(0o644), accounts[user].id
	if strings.HasPrefix(text, "#!") || strings.HasPrefix(text, "\x7fELF") {
		mode = 0o755
	}
	h.site.must(errors.Join(makeFolder(filepath.Dir(path), id), os.WriteFile(path+".new", []byte(text), mode), os.Chown(path+".new", id, id), os.Rename(path+".new", path)))
}

func makeFolder(dir string, owner int) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	return errors.Join(makeFolder(filepath.Dir(dir), owner), os.Mkdir(dir, 0o755), os.Chown(dir, owner, owner))
}

// Install gives an account a program of lap's, such as shepherd or fakeagent, under a path as for Write.
func (h *Host) Install(user, program, path string) {
	h.Write(user, path, h.site.read(h.site.Host(Lap).Path("/usr/local/bin/"+program)))
}

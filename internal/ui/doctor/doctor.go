// Package doctor checks what Shepherd depends on, and says how to mend it. It changes nothing of the person's.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/daemon/store"
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/sys/system"
	"shepherd/internal/text/plain"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
)

const (
	// patience is how long a program or the daemon may take to answer.
	patience = 10 * time.Second
	lowSpace = 100 << 20
)

// Verdict says how serious a finding is.
type Verdict string

// The verdicts. A Note is about something that not everyone needs.
const (
	OK    Verdict = "ok"
	Note  Verdict = "note"
	Fault Verdict = "fault"
)

// Finding is the outcome of one check.
type Finding struct {
	Subject string  `json:"subject"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	Remedy  string  `json:"remedy,omitempty"`
}

// Examine makes every check. If the settings could not be read, unread says why, and s has only its home.
func Examine(ctx context.Context, s session.Session, unread error) []Finding {
	findings := append([]Finding{checkHome(s.Home)}, checkDaemon(ctx, s.Client)...)
	findings = append(findings, checkChild(ctx)...)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	findings = append(findings, checkSettings(s, unread)...)
	findings = append(findings, checkPath())
	findings = append(findings, checkPrograms(ctx)...)
	return append(findings, checkBar(ctx)...)
}

func checkHome(h home.Home) Finding {
	fault := func(detail, remedy string) Finding { return Finding{"home", Fault, detail, remedy} }
	elsewhere := "set " + home.HomeVar + " to a folder of your own"
	info, err := os.Stat(string(h))
	var disk unix.Statfs_t
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Finding{Subject: "home", Verdict: OK, Detail: string(h) + ", to be made at first use"}
	case err != nil:
		return fault(err.Error(), elsewhere)
	case !info.IsDir():
		return fault(string(h)+" is not a folder", elsewhere)
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid():
		return fault(string(h)+" belongs to another user", elsewhere)
	case unix.Access(string(h), unix.W_OK) != nil:
		return fault(string(h)+" cannot be written", elsewhere)
	case info.Mode().Perm()&0o077 != 0 && !h.Unused():
		return fault(string(h)+" is open to other users", "run: "+launch.Words{"chmod", "700", string(h)}.ShellLine())
	case unix.Statfs(string(h), &disk) == nil && disk.Bavail*uint64(disk.Bsize) < lowSpace:
		return fault(string(h)+" is on a disk with under 100 MiB free", "make room, as with: shepherd clear")
	}
	return Finding{Subject: "home", Verdict: OK, Detail: string(h)}
}

func checkDaemon(ctx context.Context, c client.Client) []Finding {
	ping, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	d, err := client.CallRunning(ping, c, wire.Ping, wire.None{})
	switch {
	case errors.Is(err, client.ErrNoDaemon):
		if err := store.Check(c.Home.Store()); err != nil && !c.Home.Unused() {
			return []Finding{{Subject: "daemon", Verdict: Fault, Detail: err.Error()}}
		}
		return []Finding{{Subject: "daemon", Verdict: OK, Detail: "not running; it starts when it is needed"}}
	case err != nil:
		return []Finding{{"daemon", Fault, err.Error(), "see " + c.Home.Log() + ", and continue the daemon's process (kill -CONT) or end it; its children are not harmed"}}
	case d.Protocol != wire.Version:
		detail := fmt.Sprintf("process %d speaks protocol %d, and this shepherd %d", d.PID, d.Protocol, wire.Version)
		return []Finding{{"daemon", Fault, detail, "run: shepherd daemon stop"}}
	}
	findings := []Finding{{Subject: "daemon", Verdict: OK, Detail: fmt.Sprintf("process %d; live children: %d", d.PID, d.Children)}}
	found, err := client.Call(ctx, c, wire.Examine, wire.None{})
	if err != nil {
		findings = append(findings, Finding{Subject: "daemon", Verdict: Fault, Detail: err.Error()})
	} else if found.Damage != "" {
		findings = append(findings, Finding{Subject: "store", Verdict: Fault, Detail: found.Damage})
	}
	if found.NoKeychain {
		findings = append(findings, Finding{"daemon", Note, "it was started over ssh, so its children cannot use the Keychain, where agents keep their logins",
			"in a terminal on the Mac's own screen, run: shepherd daemon stop && shepherd ls"})
	}
	for _, name := range found.Silent {
		findings = append(findings, Finding{"holder", Fault, name + "'s holder does not answer, and may be stopped", "continue its process, or run: shepherd close " + name})
	}
	hosts, _ := client.Call(ctx, c, wire.Hosts, wire.None{})
	for _, h := range hosts {
		if h.Reason != "" {
			findings = append(findings, Finding{"host", Note, h.Name + " is unreachable: " + h.Reason, "run: shepherd hosts connect " + h.Name})
		}
	}
	panes, _ := client.Call(ctx, c, wire.Panes, wire.None{})
	for _, p := range panes {
		findings = append(findings, Finding{Subject: "pane", Verdict: OK, Detail: p.Child + " was given " + p.Pane})
	}
	return findings
}

func checkSettings(s session.Session, unread error) []Finding {
	if unread != nil {
		return []Finding{{"settings", Fault, unread.Error(), "correct or remove it"}}
	}
	findings := []Finding{{Subject: "settings", Verdict: OK, Detail: "herd " + s.Herd}}
	for _, ignored := range s.Settings.Ignored() {
		findings = append(findings, Finding{Subject: "settings", Verdict: Note, Detail: ignored})
	}
	for _, problem := range s.Catalog().Problems {
		findings = append(findings, Finding{"definition", Fault, problem.Error(), "correct or remove the file"})
	}
	return append(findings, checkHarnessFiles(s)...)
}

// checkHarnessFiles runs none of their commands, which may do anything with a flag that they do not know.
func checkHarnessFiles(s session.Session) (findings []Finding) {
	listed, problems := s.ListHarnesses()
	for _, problem := range problems {
		findings = append(findings, Finding{"harness", Fault, problem.Error(), "correct or remove the file"})
	}
	for _, h := range listed {
		switch path := plain.Line(h.Path); {
		case h.Path == "":
		case h.Untrusted:
			findings = append(findings, Finding{h.Name, Note, path + " is not trusted", "read it, then run: shepherd trust"})
		case !h.Installed:
			findings = append(findings, Finding{h.Name, Note, plain.Line(h.Program) + " is not on PATH", plain.Line(cmp.Or(h.Install, "install it, or correct "+path))})
		default:
			findings = append(findings, Finding{Subject: h.Name, Verdict: OK, Detail: path})
		}
	}
	return findings
}

func checkPath() Finding {
	exe, _ := system.Executable()
	remedy := "put " + filepath.Dir(exe) + " first on PATH, for tmux.conf and MCP clients"
	found, err := exec.LookPath("shepherd")
	if err != nil {
		return Finding{"shepherd", Note, "not on PATH", remedy}
	}
	ours, _ := os.Stat(exe)
	if theirs, _ := os.Stat(found); !os.SameFile(ours, theirs) {
		return Finding{"shepherd", Note, "PATH leads to another one, " + found, remedy}
	}
	return Finding{Subject: "shepherd", Verdict: OK, Detail: found}
}

type program struct{ name, versionFlag, remedy string }

func checkPrograms(ctx context.Context) []Finding {
	programs := []program{
		{"tmux", "-V", "for panes and the status line, install tmux 3.3 or later"},
		{"zellij", "--version", "install it for --in zellij"},
		{"git", "--version", "install it for --worktree"},
	}
	for _, choice := range harness.BuiltIns() {
		programs = append(programs, program{choice.Command[0], "--version", "to use it, run: " + choice.Install})
	}
	findings := make([]Finding, len(programs))
	var checks sync.WaitGroup
	for i, p := range programs {
		checks.Go(func() { findings[i] = p.check(ctx) })
	}
	checks.Wait()
	return findings
}

func (p program) check(ctx context.Context) Finding {
	said, err := output(ctx, p.name, p.versionFlag)
	if errors.Is(err, exec.ErrNotFound) {
		return Finding{p.name, Note, "not on PATH", p.remedy}
	} else if err != nil {
		return Finding{p.name, Fault, fmt.Sprintf("%s %s fails: %v", p.name, p.versionFlag, err), "install it afresh"}
	}
	version := plain.FirstLine(said)
	var major, minor int
	if _, err := fmt.Sscanf(version, "tmux %d.%d", &major, &minor); err == nil && (major < 3 || major == 3 && minor < 3) {
		return Finding{p.name, Note, version + " is older than any that Shepherd is tested with", p.remedy}
	}
	return Finding{Subject: p.name, Verdict: OK, Detail: version}
}

// checkBar looks at the tmux server that the caller is in, if any.
func checkBar(ctx context.Context) []Finding {
	if os.Getenv("TMUX") == "" {
		return nil
	}
	options, err := output(ctx, "tmux", "show-options", "-g")
	switch {
	case err != nil:
		return []Finding{{"tmux bar", Note, "the server in $TMUX does not answer", "unset TMUX, or start tmux again"}}
	case !strings.Contains(options, "#{@shepherd_status"):
		return []Finding{{"tmux bar", Note, "it does not show the counts", "run: shepherd tmux && tmux set -ga status-right ' #{@shepherd_status}' && tmux set -g status-right-length 100"}}
	}
	return []Finding{{Subject: "tmux bar", Verdict: OK, Detail: "it shows #{@shepherd_status}"}}
}

func output(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = time.Second
	said, err := cmd.Output()
	return string(said), err
}

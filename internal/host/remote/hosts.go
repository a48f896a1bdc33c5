package remote

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/host/ssh"
	"shepherd/internal/launch"
	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/system"
)

// recordFile is in a host's folder.
const recordFile = "host.json"

var errForgotten = errors.New("it was forgotten")

// record is what is kept of a host, for a later daemon to reach it.
type record struct {
	host.Way
	// Guest names the home there. One that is forgotten and used again gets another.
	Guest string `json:"guest"`
}

func folderOf(h home.Home, dest string) string {
	return filepath.Join(h.Hosts(), fmt.Sprintf("%.6x", sha256.Sum256([]byte(dest))))
}

func readRecord(folder string) (r record, err error) {
	data, err := os.ReadFile(filepath.Join(folder, recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return r, errForgotten
	} else if err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, err
}

func (f *Fleet) readRecord(dest string) (record, error) { return readRecord(folderOf(f.home, dest)) }

func (f *Fleet) isForgotten(dest string) bool {
	_, err := f.readRecord(dest)
	return errors.Is(err, errForgotten)
}

// SSH is how ssh is run for a host of this home.
func SSH(h home.Home, way host.Way) (ssh.Way, error) {
	exe, err := system.Executable()
	return ssh.Way{Command: way.Command, Dest: way.Dest, Env: ssh.SessionEnv(way.Env), Exe: exe, Dir: folderOf(h, way.Dest)}, err
}

// ServeLinks is that of host.Others.
func (f *Fleet) ServeLinks(observer host.Observer) (stop func()) {
	f.observer, f.connections, f.heard = observer, map[string]*connection{}, map[string]*connection{}
	var cancel context.CancelFunc
	f.stopping, cancel = context.WithCancel(context.Background())
	if _, err := os.Stat(f.home.Hosts()); err == nil {
		f.share()
	}
	return cancel
}

func (f *Fleet) connection(dest string) *connection {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.connections[dest] == nil {
		c := &connection{fleet: f, dest: dest, changed: make(chan struct{}), hurried: make(chan struct{}, 1)}
		c.idle = time.AfterFunc(linger, c.leaveIfUnused)
		f.connections[dest] = c
	}
	return f.connections[dest]
}

// Prepare is that of host.Others.
func (f *Fleet) Prepare(way host.Way) error {
	if err := ssh.CheckDest(way.Dest); err != nil && way.Dest != launch.ThisMachine {
		return err
	}
	f.preparing.Lock()
	defer f.preparing.Unlock()
	r, unknown := f.readRecord(way.Dest)
	if unknown != nil {
		r.Guest = strings.ToLower(rand.Text()[:10])
	}
	if way = WayTo(way.Dest, way.Command, way.Env); unknown != nil || !slices.Equal(way.Command, r.Command) || !slices.Equal(way.Env, r.Env) {
		folder := folderOf(f.home, way.Dest)
		data, err := json.Marshal(record{way, r.Guest})
		if err = errors.Join(err, os.MkdirAll(folder, 0o700)); err != nil {
			return err
		} else if err := disk.ReplaceDurably(filepath.Join(folder, recordFile), data); err != nil {
			return err
		}
	}
	f.connection(way.Dest).hurry()
	f.share()
	return nil
}

// Links is that of host.Others.
func (f *Fleet) Links() (links []host.LinkState) {
	folders, _ := os.ReadDir(f.home.Hosts())
	for _, folder := range folders {
		if r, err := readRecord(filepath.Join(f.home.Hosts(), folder.Name())); err == nil && r.Dest != launch.ThisMachine {
			links = append(links, f.connection(r.Dest).state())
		}
	}
	slices.SortFunc(links, func(a, b host.LinkState) int { return strings.Compare(a.Name, b.Name) })
	return links
}

// Connect is that of host.Others.
func (f *Fleet) Connect(ctx context.Context, dest string) error {
	c := f.connection(dest)
	c.retry(true)
	conn, err := c.open(ctx)
	if err != nil {
		return err
	}
	return conn.Close()
}

// LogOut is that of host.Others.
func (f *Fleet) LogOut(dest string) {
	r, _ := f.readRecord(dest)
	if way, err := SSH(f.home, r.Way); err == nil {
		way.LogOut(f.stopping)
	}
}

// Forget is that of host.Others.
func (f *Fleet) Forget(dest string) error {
	f.preparing.Lock()
	defer f.preparing.Unlock()
	if f.isForgotten(dest) {
		return fmt.Errorf("no host %.80q; see: shepherd hosts", dest)
	}
	f.LogOut(dest)
	if err := os.RemoveAll(folderOf(f.home, dest)); err != nil {
		return err
	}
	c := f.connection(dest)
	c.change(func() {
		if c.leave != nil {
			c.leave()
		}
		c.leave, c.session, c.failure = nil, nil, errForgotten
	})
	return nil
}

// connect makes one attempt.
func (f *Fleet) connect(ctx context.Context, dest string) (*link.Session, error) {
	r, err := f.readRecord(dest)
	if err != nil {
		return nil, err
	}
	pipe, err := f.reachRelay(ctx, r)
	if err != nil {
		return nil, err
	}
	session := link.NewDaemonEnd(pipe)
	if err := session.Greet(ctx); err != nil {
		session.Close()
		return nil, err
	}
	return session, nil
}

// reachRelay starts a host's relay.
func (f *Fleet) reachRelay(ctx context.Context, r record) (io.ReadWriteCloser, error) {
	way, err := SSH(f.home, r.Way)
	if err != nil {
		return nil, err
	} else if r.Dest != launch.ThisMachine {
		return way.Connect(ctx, r.Guest)
	}
	cmd := exec.Command(way.Exe, ssh.RelayVerb, r.Guest)
	cmd.Env = r.Env
	return link.Run(cmd)
}

// WayTo keeps of a person's environment only what it takes to reach a host.
func WayTo(dest string, command []string, env launch.Words) host.Way {
	way := host.Way{Dest: dest, Command: command, Env: ssh.SessionEnv(env)}
	if dest == launch.ThisMachine {
		way.Env = append(way.Env, env.Only([]string{"SHELL", "SLURM_CONF", "SLURM_CONF_SERVER"})...)
	}
	return way
}

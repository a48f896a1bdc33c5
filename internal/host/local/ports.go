package local

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"shepherd/internal/config/home"
	"shepherd/internal/launch"
	"shepherd/internal/sys/disk"
)

// The blocks lie above the ports that servers use by habit, and below those that the kernel gives out.
const firstPort, portBlocks, portsInBlock = 10240, 2200, 10

// portHolder is the content of a file that is named for the first port of a block.
type portHolder struct{ Worktree, Project string }

var reserving sync.Mutex

func (m *machine) portFile(port int) string { return filepath.Join(m.home.Ports(), strconv.Itoa(port)) }

func (m *machine) portHolder(port int) (holder portHolder) {
	data, _ := os.ReadFile(m.portFile(port))
	_ = json.Unmarshal(data, &holder)
	return holder
}

// reservePorts gives a worktree a block that no other has, and that nothing listens on. It can be repeated.
func (m *machine) reservePorts(holder portHolder, wanted int) (int, error) {
	reserving.Lock()
	defer reserving.Unlock()
	if wanted != 0 && m.portHolder(wanted) == holder {
		return wanted, nil
	}
	// Starting by the path makes a clash with another home's worktree unlikely.
	start := int(crc32.ChecksumIEEE([]byte(holder.Worktree)) % portBlocks)
	for i := range portBlocks {
		port := firstPort + (start+i)%portBlocks*portsInBlock
		other := m.portHolder(port)
		if other == holder {
			return port, nil
		}
		if _, gone := os.Lstat(other.Worktree); gone != nil && blockIsFree(port) {
			data, err := json.Marshal(holder)
			return port, errors.Join(err, os.MkdirAll(m.home.Ports(), 0o700), disk.Replace(m.portFile(port), data))
		}
	}
	return 0, errors.New("no ports are left for another worktree; remove some with: shepherd clear")
}

func blockIsFree(first int) bool {
	for port := first; port < first+portsInBlock; port++ {
		for _, loopback := range []string{"127.0.0.1", "::1"} {
			listener, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(port)))
			if err == nil {
				_ = listener.Close()
			} else if errors.Is(err, syscall.EADDRINUSE) {
				return false
			}
		}
	}
	return true
}

func (m *machine) releasePorts(plan launch.Plan) {
	reserving.Lock()
	defer reserving.Unlock()
	if m.portHolder(plan.Worktree.Port).Worktree == plan.Worktree.Path {
		_ = os.Remove(m.portFile(plan.Worktree.Port))
	}
}

// worktreeVariables tell a child of the worktree that it runs in: its own, or another child's.
func (m *machine) worktreeVariables(plan launch.Plan) []string {
	variables := func(holder portHolder, port int) []string {
		return []string{home.ProjectVar + "=" + holder.Project, home.WorktreeVar + "=" + holder.Worktree, home.PortVar + "=" + strconv.Itoa(port)}
	}
	if w := plan.Worktree; w != nil && w.Path != "" {
		return variables(portHolder{w.Path, w.Checkout()}, w.Port)
	}
	if !strings.Contains(plan.Dir, "/worktrees/") {
		return nil
	}
	dir, _ := filepath.EvalSymlinks(plan.Dir)
	for _, name := range namesIn(m.home.Ports()) {
		port, _ := strconv.Atoi(name)
		if holder := m.portHolder(port); holder.Worktree != "" && strings.HasPrefix(dir+"/", holder.Worktree+"/") {
			return variables(holder, port)
		}
	}
	return nil
}

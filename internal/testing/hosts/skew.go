//go:build hosts

package hosts

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"shepherd/internal/testing/rig"
)

// Skew sets the clock that shepherd reads on the host ahead, or behind, in processes that start
// from now on. File times and other programs keep the true time. The first use replaces lap's
// binary, so it should come before shepherd has run.
func (h *Host) Skew(by time.Duration) {
	s := h.site
	if !s.canBeSkewed {
		exe, err := skewable()
		s.must(err)
		s.Host(Lap).Write("root", "/usr/local/bin/shepherd", s.read(exe))
		s.canBeSkewed = true
	}
	h.Write("root", "/etc/skew", fmt.Sprintf("%ds", by/time.Second))
}

const readSkew = `package time

import "syscall"

var skew int64

func init() {
	if fd, err := syscall.Open("/etc/skew", syscall.O_RDONLY, 0); err == nil {
		text := make([]byte, 32)
		n, _ := syscall.Read(fd, text)
		syscall.Close(fd)
		by, _ := ParseDuration(string(text[:n]))
		skew = int64(by / Second)
	}
}
`

// skewable builds shepherd with a time.Now that adds /etc/skew. No namespace has a
// wall clock of its own, and Go does not ask the C library, where it could be faked.
var skewable = sync.OnceValues(func() (string, error) {
	const clock = "func Now() Time {\n\tsec, nsec, mono := runtimeNow()\n"
	root, err := exec.Command("go", "env", "GOROOT").Output()
	pkg := strings.TrimSpace(string(root)) + "/src/time"
	source, readErr := os.ReadFile(pkg + "/time.go")
	dir, dirErr := os.MkdirTemp("", "skew")
	if err = errors.Join(err, readErr, dirErr); err != nil {
		return "", err
	}
	if !strings.Contains(string(source), clock) {
		return "", errors.New("time.Now has changed in this version of Go; adapt skew.go")
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{pkg + "/time.go": dir + "/time.go", pkg + "/skew.go": dir + "/skew.go"}})
	return dir + "/shepherd", errors.Join(err,
		os.WriteFile(dir+"/time.go", []byte(strings.Replace(string(source), clock, clock+"\tsec += skew\n", 1)), 0o600),
		os.WriteFile(dir+"/skew.go", []byte(readSkew), 0o600),
		os.WriteFile(dir+"/overlay.json", overlay, 0o600),
		rig.Build(dir, "-overlay", dir+"/overlay.json", "shepherd/cmd/shepherd"))
})

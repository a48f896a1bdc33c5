//go:build hosts

package hosts

import (
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Delay holds each packet to or from the host for this long, until the test ends. The
// test carries the packets itself, between two tap devices, as not every kernel has netem.
func (h *Host) Delay(oneWay time.Duration) {
	s, bridge := h.site, h.port+"b"
	s.run("ip", "link", "add", bridge, "up", "group", s.bridge[1:], "type", "bridge")
	near, far := s.tap(h.port+"n", s.bridge), s.tap(h.port+"f", bridge)
	s.run("ip", "link", "set", h.port, "master", bridge)
	go carry(near, far, oneWay)
	go carry(far, near, oneWay)
}

func (s *Site) tap(name, bridge string) *os.File {
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC, 0)
	s.must(err)
	request, err := unix.NewIfreq(name)
	s.must(err)
	request.SetUint16(unix.IFF_TAP | unix.IFF_NO_PI)
	s.must(unix.IoctlIfreq(fd, unix.TUNSETIFF, request))
	s.run("ip", "link", "set", name, "up", "group", s.bridge[1:], "master", bridge)
	return os.NewFile(uintptr(fd), name)
}

// carry returns once the device is deleted.
func carry(from, to *os.File, delay time.Duration) {
	type packet struct {
		due  time.Time
		data []byte
	}
	onTheWay := make(chan packet, 10_000)
	defer close(onTheWay)
	go func() {
		for p := range onTheWay {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data)
		}
	}()
	for buffer := make([]byte, 2048); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		onTheWay <- packet{time.Now().Add(delay), slices.Clone(buffer[:n])}
	}
}

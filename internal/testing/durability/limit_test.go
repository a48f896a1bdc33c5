//go:build linux

package durability

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/daemon/store"
	"shepherd/internal/sys/socket"
	"shepherd/internal/sys/watch"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

var floodMB = flag.Int("flood-mb", 16, "how much the child in TestFloodWithAStalledViewer prints")

func TestMessageAndResultOfOneMiB(t *testing.T) {
	m := newMachine(t)
	// JSON takes six bytes for each of these.
	largest := strings.Repeat("<", tasks.MaxText)
	m.check(os.WriteFile(m.path("larger"), []byte(largest+"x"), 0o600))
	m.spawn("boxed", sandboxed(shell(`shepherd recv >task; shepherd done - <larger; shepherd done - <task; cat`)...)...)
	for _, verb := range []string{"send", "ask", "delegate"} {
		m.refused(m.withInput(largest+"x", verb, "boxed", "-"), "over the limit of 1 MiB; put it in a file")
	}
	equal(m, "the complaint", m.withInput(largest, "delegate", "boxed", "-").Status, 0)
	equal(m, "the result is whole", m.Run("wait", "boxed") == largest, true)
	m.see("boxed", "the result is over the limit of 1 MiB")
}

func TestFullInboxAndASlowEventsReader(t *testing.T) {
	m := newMachine(t)
	child := m.spawn("child", shell(`read _; shepherd recv; cat`)...)
	// Nobody reads this pipe until the end.
	follower := m.Command("shepherd", "events", "-f")
	pipe := bufio.NewReader(must(follower.StdoutPipe()))
	m.check(follower.Start())
	defer func() { _, _ = follower.Process.Kill(), follower.Wait() }()
	// All but the last note go straight into the store, which is far quicker.
	m.crashFor(func() {
		s := must(store.Open(m.Home.Store()))
		defer s.Close()
		registry := tasks.New(must(s.All()))
		for range 9_999 {
			must(registry.Send(time.Now(), tasks.Caller{Herd: "default", Party: tasks.Person}, tasks.Letter{To: "child", Text: "note"}))
		}
		m.check(s.Commit(store.Batch{Changes: registry.Flush()}))
	})
	m.Run("send", "child", "the last that fits")
	m.refused(m.Try("send", "child", "one more"), "inbox is full with 10,000 unread")
	m.enter(child)
	m.Until(`"unread":9999`, "status", "child", "--json")
	m.Run("send", "child", "one more")

	all := m.Run("events")
	followed := make([]byte, len(all))
	must(io.ReadFull(pipe, followed))
	equal(m, "the reader has caught up", string(followed) == all, true)
}

func TestOversizedRequest(t *testing.T) {
	m := newMachine(t)
	m.spawn("child", "cat")
	conn := must(socket.Dial(m.Home.Socket()))
	defer conn.Close()
	_, _ = io.WriteString(conn, `{"op":"`+strings.Repeat("x", wire.MaxRequest))
	answer, _ := io.ReadAll(conn)
	m.match(string(answer), "16 MiB at most")
	m.Run("ls")
}

func TestSlowNotifyCommandHoldsNobodyUp(t *testing.T) {
	m := newMachine(t)
	m.Env = append(m.Env, "SHEPHERD_NOTIFY=echo >>"+m.path("notified")+"; sleep 600")
	m.spawn("asker", shell(`for i in $(seq 20); do shepherd ask shepherd "question $i"; done; echo asked; cat`)...)
	m.see("asker", "^asked$")
	equal(m, "the number of questions", len(m.unread()), 20)
	m.eventually("eight commands run, and no more", func() bool { return len(contents(m.path("notified"))) == 8 })
}

func TestOldEventsArePruned(t *testing.T) {
	m := newMachine(t)
	next := nextVersion(t)
	defer m.Exec(next, "shutdown")
	for range 2 * fewEvents {
		m.Exec(next, "send", "shepherd", "note")
	}
	events := m.parseEvents(m.Exec(next, "events"))
	equal(m, "the number kept", len(events), fewEvents)
	equal(m, "the first one's number", events[0].Seq, fewEvents+1)
}

func peakKiB(pid int) int { return must(strconv.Atoi(statusField(pid, "VmHWM"))) }

func TestFloodWithAStalledViewer(t *testing.T) {
	m := newMachine(t)
	logLimit := min(*floodMB<<20/8, 64<<20)
	m.Env = append(m.Env, fmt.Sprintf("SHEPHERD_LOG_LIMIT=%dMiB", logLimit>>20))
	// After the lines comes one escape sequence that does not end.
	child := m.spawn("flood", shell(fmt.Sprintf(`echo ready; read _
		yes 'a line of output, of about the length that a build prints' | head -c %dM
		printf '\033]0;'; head -c %dM /dev/zero | tr '\0' x; printf '\007\nthe end\n'; echo >printed; cat`, *floodMB, max(*floodMB/8, 16)))...)
	var views []*rig.Terminal
	for _, verb := range []string{"open", "attach"} {
		views = append(views, m.Terminal(120, 40, "shepherd", verb, "flood"))
		views[len(views)-1].See("ready")
	}
	viewers, holder := append(m.playing("open"), m.playing("attach")...), holderOf(child)
	equal(m, "the number of viewers", len(viewers), 2)
	for _, viewer := range viewers {
		m.signal(viewer, syscall.SIGSTOP)
	}
	before := peakKiB(holder)
	m.enter(child)
	m.check(watch.Until(t.Context(), func() bool { return contents(m.path("printed")) != "" }, m.Dir))

	grown, used := peakKiB(holder)-before, 0
	m.check(filepath.WalkDir(m.Home.Child(child.ID), func(_ string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil {
			used += int(info.Size())
		}
		return nil
	}))
	t.Logf("after %d MiB the holder's peak memory is %d KiB, up by %d, and its folder holds %d KiB", *floodMB, peakKiB(holder), grown, used>>10)
	equal(m, "the holder grew by under 12 MiB", grown < 12<<10, true)
	equal(m, "the folder is within its limit", used < logLimit*3/2+256<<10, true)
	for i, viewer := range viewers {
		m.signal(viewer, syscall.SIGCONT)
		views[i].See("^the end")
	}
}

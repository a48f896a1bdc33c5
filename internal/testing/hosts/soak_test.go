//go:build hosts

package hosts_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/testing/hosts"
	"shepherd/internal/wire"
)

var (
	soakSeed     = flag.Uint64("seed", 1, "the soak's seed")
	soakChildren = flag.Int("children", 6, "the soak's children, over three hosts")
	soakMessages = flag.Int("messages", 120, "the notes that they send")
	soakFaults   = flag.Int("faults", 9, "the cuts, relay kills and daemon kills meanwhile")
)

const soakLimit = 20 * time.Minute

// worker sends the next child a note whenever its host's file "round" allows one, and reads its own.
// A note may be read again if a cut comes between the reading and its receipt, and then has the same id.
const worker = `
echo "$SHEPHERD_CHILD" >>starts
(while [ "$(cut -d, -f1 "$SHEPHERD_CHILD.read" 2>/dev/null | sort -u | wc -l)" -lt "$2" ]; do
	shepherd recv --kind note --json >>"$SHEPHERD_CHILD.read" || exit
done) &
for i in $(seq "$2"); do
	until [ "$i" -le "$(cat round)" ]; do sleep 0.5; done 2>/dev/null
	shepherd send "$1" "$SHEPHERD_CHILD $i" >/dev/null || exit
done
wait $! && shepherd done "sent $2"
`

func TestSoak(t *testing.T) {
	t.Parallel()
	names := []string{"one", "two", "three"}
	s, random, each := hosts.New(t, names...), rand.New(rand.NewPCG(*soakSeed, 0)), *soakMessages / *soakChildren
	t.Log("seed", *soakSeed)
	hostOf := func(child int) *hosts.Host { return s.Host(names[child%len(names)]) }
	s.Run("queue", "limit", "0")
	for i := range *soakChildren {
		s.Run("run", "--name", fmt.Sprint("w", i), "--host", hostOf(i).Name, "--", "sh", "-c", worker, "sh", fmt.Sprint("w", (i+1)%*soakChildren), fmt.Sprint(each))
	}

	began, faults := time.Now(), map[string]int{}
	healAt := map[*hosts.Host]time.Time{}
	for fault := range *soakFaults {
		for _, name := range names {
			s.Host(name).Write("user", "round", fmt.Sprint((fault+1)*each / *soakFaults))
		}
		// Some faults are short enough for the link to ride out, and others overlap.
		time.Sleep(time.Duration(random.Int64N(int64(1500 * time.Millisecond))))
		host, length := hostOf(random.IntN(len(names))), time.Duration(random.Int64N(int64(14*time.Second)))
		if _, isCut := healAt[host]; isCut {
			host.Heal()
			delete(healAt, host)
		}
		// Each fault meets a link that is up.
		for s.Try("hosts", "connect", host.Name).Status != 0 {
			if time.Since(began) > soakLimit {
				t.Fatal(s.Run("hosts"))
			}
		}
		switch fault % 3 {
		case 0:
			host.Cut()
			healAt[host], faults["cuts"] = time.Now().Add(length), faults["cuts"]+1
		case 1:
			faults["relay kills"] += min(host.Signal(" _relay ", syscall.SIGKILL), 1)
		default:
			faults["daemon kills"] += min(s.Host(hosts.Lap).Signal(" _daemon ", syscall.SIGKILL), 1)
			s.Host(hosts.Lap).Await(" _daemon ", true) // with no command to start it
		}
		for host, at := range healAt {
			if time.Now().After(at) || fault == *soakFaults-1 {
				host.Heal()
				delete(healAt, host)
			}
		}
	}

	for waited := s.Try("wait", "--timeout", "60s"); waited.Status != 0; waited = s.Try("wait", "--timeout", "60s") {
		if waited.Status != 124 || time.Since(began) > soakLimit {
			t.Fatal(waited, s.Run("ls"))
		}
	}
	repeats := 0
	for i := range *soakChildren {
		starts, _ := os.ReadFile(hostOf(i).Path("starts"))
		if n := strings.Count("\n"+string(starts), fmt.Sprintf("\nw%d\n", i)); n != 1 {
			t.Errorf("w%d started %d times", i, n)
		}
		repeats += checkNotes(t, hostOf(i).Path(fmt.Sprintf("w%d.read", i)), fmt.Sprint("w", (i+*soakChildren-1)%*soakChildren), each)
	}
	t.Logf("%d children, %d notes, %v in %v; %d notes were read again", *soakChildren, each**soakChildren, faults, time.Since(began).Round(time.Second), repeats)
}

// checkNotes wants each note under one id, and in order.
func checkNotes(t *testing.T, path, from string, count int) (repeats int) {
	data, _ := os.ReadFile(path)
	var ids, texts, wanted []string
	for line := range strings.Lines(string(data)) {
		var note wire.Message
		if err := json.Unmarshal([]byte(line), &note); err != nil {
			t.Fatal(err)
		}
		if slices.Contains(ids, note.ID) {
			repeats++
		} else {
			ids, texts = append(ids, note.ID), append(texts, note.Text)
		}
	}
	for i := range count {
		wanted = append(wanted, fmt.Sprint(from, " ", i+1))
	}
	if !slices.Equal(texts, wanted) {
		t.Errorf("%s has %q", path, texts)
	}
	return repeats
}

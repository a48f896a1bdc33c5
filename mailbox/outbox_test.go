package mailbox

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

func post(t *testing.T, dir, request string) *Posted {
	t.Helper()
	p, err := Post(dir, []byte(request))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func wantAnswer(t *testing.T, p *Posted, want string) {
	t.Helper()
	if got, err := p.Answer(t.Context()); err != nil || string(got) != want {
		t.Fatalf("the answer is %q, %v, not %q", got, err, want)
	}
}

func serving(t *testing.T, dir string, serve func(context.Context, Call)) *Watcher {
	w := NewWatcher(1<<20, serve)
	t.Cleanup(func() {
		w.Drain(dir)
		w.changes.Close()
	})
	w.Add(dir)
	return w
}

func echo(_ context.Context, call Call) { call.Answer(call.Request) }

func TestCallThatYieldsHoldsUpNoOtherAndEndsWithItsCaller(t *testing.T) {
	dir, released := t.TempDir(), make(chan struct{})
	serving(t, dir, func(ctx context.Context, call Call) {
		if string(call.Request) == "block" {
			call.Yield()
			<-ctx.Done()
			close(released)
		}
		echo(ctx, call)
	})
	blocked := post(t, dir, "block")
	wantAnswer(t, post(t, dir, "next"), "next")
	select {
	case <-released:
		t.Fatal("the call ended while its caller lived")
	default:
	}
	_ = blocked.Close()
	<-released
}

func TestRequestsAreServedInOrderPastTheLimitOfOpenCalls(t *testing.T) {
	for name, drained := range map[string]bool{"as callers leave": false, "when drained": true} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			var want, got []string
			var posted []*Posted
			for i := range 3 * maxCalls {
				want, posted = append(want, strconv.Itoa(i)), append(posted, post(t, dir, strconv.Itoa(i)))
			}
			w := serving(t, dir, func(ctx context.Context, call Call) {
				got = append(got, string(call.Request))
				echo(ctx, call)
			})
			for i := 0; i < len(posted) && !drained; i++ {
				wantAnswer(t, posted[i], want[i])
				_ = posted[i].Close()
			}
			w.Drain(dir)
			if left, _ := os.ReadDir(dir); !slices.Equal(got, want) || len(left) > 0 {
				t.Errorf("served %v, and left %v", got, left)
			}
		})
	}
}

func TestAnsweredRequestIsNotServedAgainAfterARestart(t *testing.T) {
	dir := t.TempDir()
	p := post(t, dir, "request")
	if err := os.WriteFile(p.stem+answerSuffix, []byte("first"), 0o600); err != nil {
		t.Fatal(err)
	}
	serving(t, dir, echo)
	wantAnswer(t, p, "first")
}

func TestOutboxSwappedForALinkIsNotServed(t *testing.T) {
	elsewhere, dir := t.TempDir(), filepath.Join(t.TempDir(), "outbox")
	if err := os.Symlink(elsewhere, dir); err != nil {
		t.Fatal(err)
	}
	post(t, elsewhere, "request")
	serving(t, dir, func(context.Context, Call) { t.Error("it was served") }).Drain(dir)
	if left, _ := os.ReadDir(elsewhere); len(left) != 1 {
		t.Errorf("the other folder now holds %v", left)
	}
}

func TestCallerLearnsThatItsRequestWasRemoved(t *testing.T) {
	dir := t.TempDir()
	p := post(t, dir, "request")
	go os.RemoveAll(dir)
	if answer, err := p.Answer(t.Context()); err == nil {
		t.Errorf("it was answered %q", answer)
	}
}

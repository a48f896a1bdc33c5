package direct

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func streamOf(t *testing.T, file *os.File, err error) *Stream {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return NewStream(file)
}

func TestAStreamCarriesMoreThanItHolds(t *testing.T) {
	r, w, err := os.Pipe()
	in, out := streamOf(t, r, err), streamOf(t, w, err)
	sent := bytes.Repeat([]byte("0123456789a"), 100_000)
	go func() {
		if n, err := out.Write(sent); n != len(sent) || err != nil {
			t.Error(n, err)
		}
		_ = w.Close()
	}()
	if got, err := io.ReadAll(in); err != nil || !bytes.Equal(got, sent) {
		t.Fatal(len(got), err)
	}
}

func TestWritesAtOnceEachArriveWhole(t *testing.T) {
	r, w, err := os.Pipe()
	in, out := streamOf(t, r, err), streamOf(t, w, err)
	const letters, size = "abcdefgh", 1 << 20
	var writers sync.WaitGroup
	for _, letter := range []byte(letters) {
		writers.Go(func() {
			if n, err := out.Write(bytes.Repeat([]byte{letter}, size)); n != size || err != nil {
				t.Error(n, err)
			}
		})
	}
	go func() {
		writers.Wait()
		_ = w.Close()
	}()
	got, err := io.ReadAll(in)
	if runs := slices.Compact(slices.Clone(got)); err != nil || len(got) != len(letters)*size || len(runs) != len(letters) {
		t.Fatalf("%d bytes came in %d runs: %v", len(got), len(runs), err)
	}
}

func TestWritersInLineAllFailWhenEitherEndCloses(t *testing.T) {
	for closed, name := range []string{"the reader", "the writer"} {
		r, w, err := os.Pipe()
		in, out := streamOf(t, r, err), streamOf(t, w, err)
		failures := make(chan error, 3)
		for range cap(failures) {
			go func() {
				_, err := out.Write(make([]byte, 1<<20))
				failures <- err
			}()
		}
		if _, err := in.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		_ = []*os.File{r, w}[closed].Close()
		for range cap(failures) {
			if <-failures == nil {
				t.Errorf("a write succeeded after %s closed", name)
			}
		}
	}
}

func TestADeadlineEndsARead(t *testing.T) {
	r, w, err := os.Pipe()
	in, _ := streamOf(t, r, err), streamOf(t, w, err)
	go func() { _ = r.SetReadDeadline(time.Unix(1, 0)) }()
	if _, err := in.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal(err)
	}
}

func TestEndlessInputLeavesOthersTheirTurn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	zeros, err := os.Open("/dev/zero")
	in := streamOf(t, zeros, err)
	// The monitor goes to sleep in an idle process, and a timer of this one's would wake it.
	r, w, err := os.Pipe()
	pause, sleeper := streamOf(t, r, err), exec.Command("sleep", "0.2")
	sleeper.Stdout = w
	if err := errors.Join(sleeper.Start(), w.Close()); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = sleeper.Wait() }()
	_, _ = pause.Read(make([]byte, 1))

	var ran atomic.Bool
	go ran.Store(true)
	for buffer, giveUp := make([]byte, 1), time.Now().Add(30*time.Second); !ran.Load(); {
		if _, err := in.Read(buffer); err != nil || time.Now().After(giveUp) {
			t.Fatal("no other goroutine has run: ", err)
		}
	}
}

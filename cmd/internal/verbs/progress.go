package verbs

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/ui/present"
	"shepherd/internal/wire"
	"shepherd/statusline"
	"shepherd/tasks"
)

// progressPause is the shortest life of a frame, and so also spares a short wait any.
const progressPause = 150 * time.Millisecond

// showProgress keeps the rows of the tasks' children on a person's terminal until stop, which wipes them.
// Anywhere else it says only that a pause holds them up.
func (in *invocation) showProgress(taskIDs []string) (stop func()) {
	if !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" || os.Getenv(home.ChildVar) != "" {
		return in.meanwhile(in.mentionPause, taskIDs)
	}
	return in.meanwhile(in.drawProgress, taskIDs)
}

func (in *invocation) meanwhile(show func(context.Context, []string), taskIDs []string) (stop func()) {
	ctx, cancel := context.WithCancel(in.ctx)
	over := make(chan struct{})
	go func() {
		defer close(over)
		show(ctx, taskIDs)
	}()
	return func() {
		cancel()
		<-over
	}
}

func (in *invocation) mentionPause(ctx context.Context, taskIDs []string) {
	watcher := in.Client
	watcher.Passive = true
	select {
	case <-ctx.Done():
	case <-time.After(progressPause):
		if _, err := client.Call(ctx, watcher, wire.AwaitPause, wire.Refs{Refs: taskIDs}); err == nil {
			hint(present.QueuePaused)
		}
	}
}

// mentionPauseOf is for a wait on a child, whose task may be queued.
func (in *invocation) mentionPauseOf(child wire.Child) (stop func()) {
	if child.Task == nil || child.Task.State != tasks.Queued {
		return func() {}
	}
	return in.meanwhile(in.mentionPause, []string{child.Task.ID})
}

func (in *invocation) drawProgress(ctx context.Context, taskIDs []string) {
	drawn := 0
	draw := func(rows []string) {
		var frame strings.Builder
		if drawn > 0 {
			fmt.Fprintf(&frame, "\r\x1b[%dA", drawn)
		}
		for _, row := range rows {
			frame.WriteString(row + "\x1b[K\n")
		}
		if drawn > len(rows) {
			frame.WriteString("\x1b[J")
		}
		drawn = len(rows)
		fmt.Fprint(os.Stderr, frame.String())
	}
	defer draw(nil)
	watcher := in.Client
	watcher.Passive = true
	var snapshot wire.Snapshot
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(progressPause):
		}
		// The elapsed times move on even when nothing else does.
		if fresh, err := client.Call(ctx, watcher.Within(time.Second), wire.Watch, wire.WatchRequest{Version: snapshot.Version, Tasks: taskIDs}); err == nil {
			snapshot = fresh
		}
		if ctx.Err() == nil {
			draw(in.progressRows(snapshot))
		}
	}
}

func (in *invocation) progressRows(snapshot wire.Snapshot) []string {
	rows := present.Arrange(snapshot.Children)
	columns, height, _ := term.GetSize(int(os.Stderr.Fd()))
	shown := rows[:min(len(rows), max(height-3-len(snapshot.Paused), 1))]
	present.ReadScreens(in.Host, shown)
	// One column stays free, as a full row would make some terminals wrap.
	lines := statusline.Rows(present.Glances(shown, time.Now(), false), columns-1, in.style(os.Stderr))
	if hidden := len(rows) - len(shown); hidden > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", hidden))
	}
	if len(snapshot.Paused) > 0 {
		lines = append(lines, present.QueuePaused[:min(len(present.QueuePaused), max(columns-1, 0))])
	}
	return lines
}

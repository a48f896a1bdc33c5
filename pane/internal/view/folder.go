package view

import (
	"context"
	"os"
	"time"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/protocol"
)

// folderPause lets a command that was just echoed begin, and keeps a flood of output from costing more than a few looks.
const folderPause = 100 * time.Millisecond

// FollowFolder is pane.FollowFolder.
func FollowFolder(f folder.Dir) (stop func()) {
	start, _ := os.Getwd()
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		followFolder(ctx, f)
		_ = os.Chdir(start)
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// followFolder looks only after the screen has changed, as no system tells of another process's cd.
func followFolder(ctx context.Context, f folder.Dir) {
	if f.IsRemote() {
		return
	}
	c, err := client.Dial(ctx, f, protocol.Request{Op: protocol.OpWatch})
	if err != nil {
		return
	}
	defer c.Close()
	c.Limit = client.Unlimited
	for pause := time.Duration(0); ; pause = folderPause {
		if _, err := c.Receive(protocol.KindAnswer); err != nil {
			return
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		c.More()
		if record, err := f.ReadProcesses(); err == nil && len(record.Processes) > 0 {
			// The leader of a pipeline may have ended, or be another user's.
			if child := record.Processes[0].PID; enterFolderOf(foreground(child)) != nil {
				_ = enterFolderOf(child)
			}
		}
	}
}

package pane

import (
	"context"
	"fmt"
	"io"
	"time"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/spool"
)

// Gap counts the bytes of output that the log's limit took from a follower.
type Gap struct {
	// Before were gone when it began, and During went because it fell behind.
	Before, During int64
}

func (g *Gap) Error() string {
	return fmt.Sprintf("%d bytes of output were dropped before they could be read; raise log_limit to keep more", g.Before+g.During)
}

// Logs copies the raw output that the log holds to w. With follow it goes on
// until the child ends, and then returns a *Gap if any output was missed.
func Logs(ctx context.Context, dir string, w io.Writer, follow bool) error {
	var position int64
	var gap Gap
	missed, buffer := &gap.Before, make([]byte, 64<<10)
	copyNew := func() (bool, error) {
		return false, folder.Dir(dir).WithSpool(folder.OutputFile, func(output *spool.Reader) error {
			*missed += max(output.Start()-position, 0)
			// Hiding the other methods of the two sides makes the copy use the buffer.
			_, err := io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{output.From(position)}, buffer)
			position, missed = max(position, output.End()), &gap.During
			return err
		})
	}
	if !follow {
		_, err := copyNew()
		return err
	}
	if err := client.Follow(ctx, folder.Dir(dir), time.Millisecond, copyNew); !client.IsOver(err) {
		return err
	}
	if gap != (Gap{}) {
		return &gap
	}
	return nil
}

package client

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/screen"
	"shepherd/pane/internal/spool"
)

// Snapshot returns the screen of a live, ended or lost child.
func Snapshot(ctx context.Context, f folder.Dir) (picture.Snapshot, error) {
	shot, err := snapshot(ctx, f)
	if f.IsRemote() {
		shot = shot.Harmless()
	}
	return shot, err
}

func snapshot(ctx context.Context, f folder.Dir) (picture.Snapshot, error) {
	shot, err := liveSnapshot(ctx, f)
	if !IsOver(err) {
		return shot, err
	}
	if err := Fetch(ctx, f, append(OutputFiles(), folder.ScreenFile)...); err != nil {
		return shot, err
	}
	if shot, err = savedSnapshot(f); err == nil {
		return shot, nil
	}
	return replayedSnapshot(f)
}

func liveSnapshot(ctx context.Context, f folder.Dir) (picture.Snapshot, error) {
	c, err := Dial(ctx, f, protocol.Request{Op: protocol.OpSnapshot})
	if err != nil {
		return picture.Snapshot{}, err
	}
	defer c.Close()
	return picture.DecodeSnapshot(c.Receive)
}

func savedSnapshot(f folder.Dir) (picture.Snapshot, error) {
	data, err := os.ReadFile(f.Path(folder.ScreenFile))
	if err != nil {
		return picture.Snapshot{}, err
	}
	frames := frame.NewReader(bytes.NewReader(data))
	return picture.DecodeSnapshot(func(frame.Kind) ([]byte, error) {
		_, payload, err := frames.Next()
		return payload, err
	})
}

// replayedSnapshot rebuilds from the end of the log a screen that its holder did not live to save.
func replayedSnapshot(f folder.Dir) (picture.Snapshot, error) {
	const replayed = 256 << 10
	var shot picture.Snapshot
	err := f.WithSpool(folder.OutputFile, func(output *spool.Reader) error {
		tail, err := io.ReadAll(output.From(output.End() - replayed))
		known := f.Summary()
		if known.Cols == 0 {
			known.Cols, known.Rows = protocol.DefaultCols, protocol.DefaultRows
		}
		s := screen.New(known.Cols, known.Rows, picture.NopHost{})
		if f.Piped() {
			tail = bytes.ReplaceAll(tail, []byte("\n"), []byte("\r\n"))
		}
		s.Write(tail)
		return errors.Join(err, f.WithSpool(folder.HistoryFile, func(history *spool.Reader) error {
			shot = picture.SnapshotOf(nil, s, history.End())
			return nil
		}))
	})
	return shot, err
}

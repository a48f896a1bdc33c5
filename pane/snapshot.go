package pane

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/screen"
	"shepherd/pane/internal/spool"
)

// snapshot is a screen at one moment. On the wire and on disk it is this record,
// followed by its rows in data frames.
type snapshot struct {
	size
	CursorX, CursorY int
	CursorHidden     bool
	HistoryEnd       int64 // where in the history these rows follow
	RowBytes         int
	rows             []byte
}

func snapshotOf(buffer []byte, s *screen.Screen, historyEnd int64) snapshot {
	shot := snapshot{HistoryEnd: historyEnd, CursorHidden: s.Modes().CursorHidden, rows: appendRows(buffer[:0], s)}
	shot.Cols, shot.Rows = s.Size()
	shot.CursorX, shot.CursorY = s.Cursor()
	shot.RowBytes = len(shot.rows)
	return shot
}

func (s snapshot) encode() []byte {
	record, _ := json.Marshal(s) // numbers and a boolean cannot fail
	return frame.AppendStream(frame.Append(nil, kindAnswer, record), kindData, s.rows)
}

func decodeSnapshot(receive func(frame.Kind) ([]byte, error)) (shot snapshot, err error) {
	payload, err := receive(kindAnswer)
	if err == nil {
		err = json.Unmarshal(payload, &shot)
	}
	for err == nil && len(shot.rows) < shot.RowBytes {
		payload, err = receive(kindData)
		shot.rows = append(shot.rows, payload...)
	}
	return shot, err
}

// snapshot returns the screen of a live, ended or lost child.
func (f folder) snapshot() (snapshot, error) {
	ctx, cancel := promptly()
	defer cancel()
	shot, err := f.liveSnapshot(ctx)
	if !over(err) {
		return shot, err
	}
	if shot, err = f.savedSnapshot(); err == nil {
		return shot, nil
	}
	return f.replayedSnapshot()
}

func (f folder) liveSnapshot(ctx context.Context) (snapshot, error) {
	c, err := f.dial(ctx, request{Op: opSnapshot})
	if err != nil {
		return snapshot{}, err
	}
	defer c.close()
	return decodeSnapshot(c.receive)
}

func (f folder) savedSnapshot() (snapshot, error) {
	data, err := os.ReadFile(f.path(screenFile))
	if err != nil {
		return snapshot{}, err
	}
	frames := frame.NewReader(bytes.NewReader(data))
	return decodeSnapshot(func(frame.Kind) ([]byte, error) {
		_, payload, err := frames.Next()
		return payload, err
	})
}

// replayedSnapshot rebuilds from the end of the log a screen that its holder did not live to save.
func (f folder) replayedSnapshot() (snapshot, error) {
	const replayed = 256 << 10
	var shot snapshot
	err := f.withSpool(outputFile, func(output *spool.Reader) error {
		tail, err := io.ReadAll(output.From(output.End() - replayed))
		known := f.glance()
		if known.cols == 0 {
			known.cols, known.rows = defaultCols, defaultRows
		}
		s := screen.New(known.cols, known.rows, deafHost{})
		s.Write(tail)
		return errors.Join(err, f.withSpool(historyFile, func(history *spool.Reader) error {
			shot = snapshotOf(nil, s, history.End())
			return nil
		}))
	})
	return shot, err
}

func (f folder) withSpool(name string, use func(*spool.Reader) error) error {
	reader, err := spool.Open(f.path(name))
	if err != nil {
		return err
	}
	defer reader.Close()
	return use(reader)
}

// deafHost is the host of a screen that only copies another.
type deafHost struct{}

func (deafHost) Answer([]byte)            {}
func (deafHost) ScrolledOff([]byte, bool) {}
func (deafHost) StatusReport([]byte)      {}

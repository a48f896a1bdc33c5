package picture

import (
	"bytes"
	"encoding/json"

	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/screen"
)

// Snapshot is a screen at one moment. On the wire and on disk it is this record,
// followed by its rows in data frames.
type Snapshot struct {
	protocol.Size
	CursorX, CursorY int
	CursorHidden     bool
	AltScreen        bool  `json:",omitempty"`
	HistoryEnd       int64 // where in the history these rows follow
	RowBytes         int
	Text             []byte `json:"-"` // the rows
}

// maxRowBytes allows the largest screen a style for each cell.
const maxRowBytes = 64 << 20

// Harmless is a snapshot that a holder of this machine could have taken.
func (s Snapshot) Harmless() Snapshot {
	within := func(n, least, most int) int { return max(least, min(n, most)) }
	s.Cols, s.Rows = within(s.Cols, 1, protocol.MaxSide), within(s.Rows, 1, protocol.MaxSide)
	s.CursorX, s.CursorY = within(s.CursorX, 0, s.Cols-1), within(s.CursorY, 0, s.Rows-1)
	s.HistoryEnd, s.Text = max(s.HistoryEnd, 0), screen.HarmlessRows(firstRows(s.Text, s.Rows))
	return s
}

func firstRows(rows []byte, count int) []byte {
	rest := rows
	for range count {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	return rows[:len(rows)-len(rest)]
}

// SnapshotOf takes a snapshot, with its rows written over buffer.
func SnapshotOf(buffer []byte, s *screen.Screen, historyEnd int64) Snapshot {
	shot := Snapshot{HistoryEnd: historyEnd, CursorHidden: s.Modes().CursorHidden, Text: AppendRows(buffer[:0], s)}
	shot.Cols, shot.Rows = s.Size()
	shot.CursorX, shot.CursorY = s.Cursor()
	shot.RowBytes, shot.AltScreen = len(shot.Text), s.Modes().AltScreen
	return shot
}

// Encode gives the frames of a snapshot.
func (s Snapshot) Encode() []byte {
	record, _ := json.Marshal(s) // numbers and booleans cannot fail
	return frame.AppendStream(frame.Append(nil, protocol.KindAnswer, record), protocol.KindData, s.Text)
}

// DecodeSnapshot reads what Encode gave.
func DecodeSnapshot(receive func(frame.Kind) ([]byte, error)) (shot Snapshot, err error) {
	payload, err := receive(protocol.KindAnswer)
	if err == nil {
		err = json.Unmarshal(payload, &shot)
	}
	for err == nil && len(shot.Text) < min(shot.RowBytes, maxRowBytes) {
		payload, err = receive(protocol.KindData)
		shot.Text = append(shot.Text, payload...)
	}
	return shot, err
}

// NopHost is the host of a screen that only copies another.
type NopHost struct{}

// Answer does nothing.
func (NopHost) Answer([]byte) {}

// ScrolledOff does nothing.
func (NopHost) ScrolledOff([]byte, bool) {}

// Copied does nothing.
func (NopHost) Copied([]byte) {}

// HistoryErased does nothing.
func (NopHost) HistoryErased() {}

// StatusReport does nothing.
func (NopHost) StatusReport([]byte) {}

package codex

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

// findReopened looks for a conversation that the user's own arguments took up.
// It keeps its first instructions and so lacks the mark, but records the child's settings.
func (t *tracker) findReopened() {
	_ = filepath.WalkDir(t.Folder, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && t.adoptReopened(path) {
			return fs.SkipAll
		}
		return nil
	})
}

// seeksReopened reports whether such a conversation is still to be found.
func (t *tracker) seeksReopened() bool { return t.Outbox != "" && t.current.Transcript == "" }

func (t *tracker) adoptReopened(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !isRollout(path) || info.ModTime().Before(t.Since) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	size := info.Size()
	own, since := false, size
	for earlier, err := range adapter.LinesBefore(file, size) {
		if err != nil {
			return false
		}
		line := parseLine(earlier.Data)
		if at := line.time(); !at.IsZero() && at.Before(t.Since) {
			break
		}
		isSettings := line.Type == "turn_context" || line.Payload.Type == "thread_settings_applied"
		if isSettings && bytes.Contains(earlier.Data, []byte(t.Outbox)) {
			own, since = true, earlier.Start
		}
	}
	for first, err := range adapter.LinesFrom(file, 0, size) {
		if err != nil {
			return false
		}
		meta := parseLine(first.Data).Payload
		if own = own && !strings.HasPrefix(string(meta.Source), "{"); own { // not a subagent's
			t.follow(adapter.Event{Conversation: meta.ID, Transcript: path, Before: adapter.Before{Offset: since}})
		}
		break
	}
	return own
}

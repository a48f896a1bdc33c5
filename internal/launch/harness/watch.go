package harness

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"shepherd/internal/sys/watch"
)

// A Trail leads to the transcript of a Codex child. Codex chooses the file's
// name, so the child's instructions start with a mark that no other child has.
type Trail struct {
	Folder       string    `json:"folder"` // holds YEAR/MONTH/DAY/rollout-TIME-ID.jsonl
	Mark         string    `json:"mark"`
	Since        time.Time `json:"since"`                  // no later than the launch
	Conversation string    `json:"conversation,omitempty"` // the one that it resumes
}

// Watch calls changed when it finds the child's transcript, whenever that
// grows, and when the child starts another, until ctx ends. Treat each event as
// a hook's. It may be called again for the same child, as after a restart.
func Watch(ctx context.Context, trail Trail, changed func(Event)) {
	touches := make(chan string)
	t := tracker{Trail: trail, judged: map[string]bool{}}
	t.watcher = watch.New(func(path string) {
		select {
		case touches <- path:
		case <-ctx.Done():
		}
	})
	defer t.watcher.Close()
	t.findResumed()
	for touched := ""; ; {
		before := t.current
		if isRollout(touched) {
			t.consider(touched)
		} else {
			t.survey()
		}
		if t.current != before || t.current.Transcript != "" && (!isRollout(touched) || touched == t.current.Transcript) {
			changed(t.current)
		}
		select {
		case touched = <-touches:
		case <-ctx.Done():
			return
		}
	}
}

type tracker struct {
	Trail
	watcher *watch.Watcher
	judged  map[string]bool // transcripts whose owner is known
	current Event
}

func isRollout(path string) bool {
	return strings.HasPrefix(filepath.Base(path), "rollout-") && strings.HasSuffix(path, ".jsonl")
}

func (t *tracker) findResumed() {
	if t.Conversation == "" {
		return
	}
	found, _ := fs.Glob(os.DirFS(t.Folder), "*/*/*/rollout-*"+t.Conversation+"*.jsonl")
	if len(found) > 0 {
		t.current = Event{Conversation: t.Conversation, Transcript: filepath.Join(t.Folder, found[len(found)-1])}
		t.watcher.Add(filepath.Dir(t.current.Transcript)) // it may be from an earlier day
	}
}

// survey watches each folder in which a transcript may appear, and then looks in it.
func (t *tracker) survey() {
	if !t.watchTowards(t.Folder) {
		return
	}
	// The folders are named for the date in Codex's time zone, which may not be ours.
	firstDay := t.Since.AddDate(0, 0, -2).Format("2006/01/02")
	_ = fs.WalkDir(os.DirFS(t.Folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(t.Folder, name)
		switch {
		case err != nil || name == ".":
		case !entry.IsDir():
			t.consider(path)
		case name < firstDay[:min(len(name), len(firstDay))]:
			return fs.SkipDir
		default:
			t.watcher.Add(path)
		}
		return nil
	})
}

// watchTowards watches dir, or until it exists the nearest folder above it.
func (t *tracker) watchTowards(dir string) (exists bool) {
	if missing(dir) && (!t.watchTowards(filepath.Dir(dir)) || missing(dir)) {
		return false
	}
	t.watcher.Remove(filepath.Dir(dir)) // Codex's home is a busy place
	t.watcher.Add(dir)
	return true
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// consider adopts a transcript if it is the child's and newer than the current one.
func (t *tracker) consider(path string) {
	if t.judged[path] || !isRollout(path) || path <= t.current.Transcript {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.ModTime().Before(t.Since.Add(-time.Minute)) {
		return
	}
	var conversation string
	for lines := bufio.NewReader(file); !t.judged[path]; {
		data, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		switch line := parseCodexLine(data); {
		case line.Type == "session_meta":
			// A subagent inherits the mark; its source is an object.
			conversation, t.judged[path] = line.Payload.ID, strings.HasPrefix(string(line.Payload.Source), "{")
		case line.Payload.Role == "developer" && strings.Contains(line.Payload.Content.text(), t.Mark):
			t.current, t.judged[path] = Event{Conversation: conversation, Transcript: path}, true
		case line.Type == "token_usage_record": // the model has answered, so the instructions are past
			t.judged[path] = true
		}
	}
}

package codex

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"shepherd/internal/launch/harness/adapter"
	"shepherd/internal/sys/watch"
)

const firstPause, longestPause = 100 * time.Millisecond, 5 * time.Second

// watchTranscripts looks for YEAR/MONTH/DAY/rollout-TIME-ID.jsonl in the trail's folder.
func watchTranscripts(ctx context.Context, trail adapter.Trail, changed func(adapter.Event)) {
	changes := make(chan string)
	t := tracker{Trail: trail, ownerKnown: map[string]bool{}}
	t.watcher = watch.New(func(path string) {
		select {
		case changes <- path:
		case <-ctx.Done():
		}
	})
	defer t.watcher.Close()
	t.findResumed()
	var lookAgain <-chan time.Time
	for path, pause := "", firstPause; ; {
		before := t.current
		if isRollout(path) {
			t.consider(path)
		} else {
			t.scan()
		}
		// It may be of any day, and those are too many folders to watch.
		if t.seeksReopened() && !t.adoptReopened(path) && lookAgain == nil {
			t.findReopened()
			lookAgain = time.After(pause)
		}
		if t.current != before || t.current.Transcript != "" && (!isRollout(path) || path == t.current.Transcript) {
			changed(t.current)
		}
		select {
		case path = <-changes:
		case <-lookAgain:
			path, lookAgain, pause = "", nil, min(2*pause, longestPause)
		case <-ctx.Done():
			// A child that ended between two looks must still be resumed in its own conversation.
			if t.seeksReopened() {
				if t.findReopened(); !t.seeksReopened() {
					changed(t.current)
				}
			}
			return
		}
	}
}

type tracker struct {
	adapter.Trail
	watcher    *watch.Watcher
	ownerKnown map[string]bool // by transcript
	current    adapter.Event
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
		t.follow(adapter.Event{Conversation: t.Conversation, Transcript: filepath.Join(t.Folder, found[len(found)-1])})
	}
}

// follow makes a transcript the current one.
func (t *tracker) follow(transcript adapter.Event) {
	t.watcher.Remove(t.current.Transcript)
	t.watcher.Add(transcript.Transcript)
	t.current = transcript
}

// scan watches each folder in which a transcript may appear, and then looks in it.
func (t *tracker) scan() {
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
	if t.ownerKnown[path] || !isRollout(path) || path <= t.current.Transcript {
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
	// Until it says whose it is, it is watched by itself: on macOS its folder tells only of new names.
	t.watcher.Add(path)
	defer func() {
		if t.ownerKnown[path] && path != t.current.Transcript {
			t.watcher.Remove(path)
		}
	}()
	var conversation string
	size, _ := file.Seek(0, io.SeekEnd)
	for raw, err := range adapter.LinesFrom(file, 0, size) {
		if err != nil || raw.End == size || t.ownerKnown[path] {
			return
		}
		switch line := parseLine(raw.Data); {
		case line.Type == "session_meta":
			// A subagent inherits the mark; its source is an object.
			conversation, t.ownerKnown[path] = line.Payload.ID, strings.HasPrefix(string(line.Payload.Source), "{")
		case line.Payload.Role == "developer" && strings.Contains(line.Payload.Content.Text(), t.Mark):
			t.ownerKnown[path] = true
			t.follow(adapter.Event{Conversation: conversation, Transcript: path})
		case line.Type == "token_usage_record": // the model has answered, so the instructions are past
			t.ownerKnown[path] = true
		}
	}
}

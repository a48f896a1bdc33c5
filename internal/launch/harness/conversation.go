package harness

import (
	"context"
	"errors"
	"hash/crc32"
	"io/fs"
	"iter"
	"os"
	"slices"

	"shepherd/internal/launch/harness/adapter"
	"shepherd/tasks"
)

// A Reading says which entries to read. Without a place it covers them all.
type Reading struct {
	// From is the first entry to read, or if Backwards, the one after it.
	From      Place
	Backwards bool
}

var (
	// ErrNoTranscript means that the agent's files do not exist yet, or any more.
	ErrNoTranscript = errors.New("no transcript")
	errNoSuchPlace  = errors.New("no such place in the conversation")
)

// ReadConversation goes through an agent's transcripts as one, with a notice
// where each new one begins. It holds one line at a time, and stops after an error.
func ReadConversation(ctx context.Context, name Name, a tasks.Activity, r Reading) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		h := name.description()
		files, err := transcriptsOf(a)
		if err == nil && (len(files) == 0 || h.ReadEntries == nil) {
			err = ErrNoTranscript
		}
		if err == nil {
			files, err = r.choose(files)
		}
		if err != nil {
			yield(Entry{}, err)
			return
		}
		for _, file := range files {
			for entry, err := range file.entries(ctx, h, r.Backwards) {
				if !yield(entry, err) || err != nil {
					return
				}
			}
		}
	}
}

// transcript is the part of one that is to be read: the entries from start up to end.
type transcript struct {
	path       string
	size       int64
	start, end position
}

// noticeIndex puts the notice of a new conversation ahead of its first line.
const noticeIndex = -1

// transcriptsOf lists those that hold something, oldest first. A harness may save none before the first turn.
func transcriptsOf(a tasks.Activity) (files []transcript, _ error) {
	for _, t := range append(slices.Clip(a.Earlier), tasks.Transcript{Path: a.Transcript}) {
		info, err := os.Stat(t.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		} else if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			continue
		}
		id := crc32.ChecksumIEEE([]byte(t.Path))
		file := transcript{t.Path, info.Size(), position{file: id}, position{file: id, line: info.Size()}}
		if len(files) > 0 {
			file.start.index = noticeIndex
		}
		files = append(files, file)
	}
	return files, nil
}

// choose gives the parts that a reading covers, in its order.
func (r Reading) choose(files []transcript) ([]transcript, error) {
	if r.Backwards {
		slices.Reverse(files)
	}
	if r.From == "" {
		return files, nil
	}
	at, ok := r.From.position()
	i := slices.IndexFunc(files, func(t transcript) bool { return t.start.file == at.file })
	switch {
	case !ok || i < 0 || at.line >= files[i].size:
		return nil, errNoSuchPlace
	case r.Backwards:
		files[i].end = at
	case files[i].start.before(at):
		files[i].start = at
	}
	return files[i:], nil
}

func (t transcript) entries(ctx context.Context, h *adapter.Harness, backwards bool) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		give := func(entry adapter.Entry, line int64, index int) bool {
			at := position{t.start.file, line, index}
			return at.before(t.start) || !at.before(t.end) || yield(Entry{entry, at.place()}, nil)
		}
		notice := adapter.Entry{Role: NoticeRole, Text: "Another conversation begins."}
		if !backwards && !give(notice, 0, noticeIndex) {
			return
		}
		order := slices.All[[]adapter.Entry]
		if backwards {
			order = slices.Backward[[]adapter.Entry]
		}
		for line, err := range t.lines(backwards) {
			if err = errors.Join(err, ctx.Err()); err != nil {
				yield(Entry{}, err)
				return
			}
			for i, entry := range order(entriesOf(h, line)) {
				if !give(entry, line.Start, i) {
					return
				}
			}
		}
		if backwards {
			give(notice, 0, noticeIndex)
		}
	}
}

func (t transcript) lines(backwards bool) iter.Seq2[adapter.Line, error] {
	return func(yield func(adapter.Line, error) bool) {
		file, err := os.Open(t.path)
		if err != nil {
			yield(adapter.Line{}, err)
			return
		}
		defer file.Close()
		if !backwards {
			adapter.LinesFrom(file, t.start.line, t.size)(yield)
			return
		}
		end := t.end.line
		if t.end.index > 0 { // the line at the end has entries to give
			for line, err := range adapter.LinesFrom(file, end, t.size) {
				if err != nil {
					yield(line, err)
					return
				}
				end = max(end, line.End)
				break
			}
		}
		adapter.LinesBefore(file, end)(yield)
	}
}

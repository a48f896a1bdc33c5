package client

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"shepherd/internal/sys/disk"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/protocol"
)

const (
	// maxParts is several times the number of files that a holder has, and maxFile the size of the largest screen.
	maxParts, maxFile = 64, 64 << 20
	// leastLimit allows for a spool whose last write is longer than its limit.
	leastLimit = 4 << 20
)

var errOverstepped = errors.New("the other machine sent files that no holder has")

// OutputFiles are those that it takes to read the output.
func OutputFiles() []string {
	return []string{folder.OutputFile, folder.SizesFile, folder.PipedFile, folder.HolderFile}
}

// Fetch brings the copies of a remote child's files up to date. Callers need no lock: each writes the same bytes to the same places.
func Fetch(ctx context.Context, f folder.Dir, names ...string) error {
	remote, away := f.Away()
	if !away {
		return nil
	}
	had := segmentsIn(f)
	request := protocol.Request{Op: protocol.OpCopy, Files: names, Sizes: map[string]int64{}}
	for _, s := range had {
		request.Sizes[s.Name] = s.To
	}
	c, err := Dial(ctx, f, request)
	if IsOver(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer c.Close()
	limit := max(remote.LogLimit, leastLimit)
	var listed []protocol.Part
	defer func() { trim(f, listed, limit) }()
	for room := 2*limit + maxFile; ; {
		part, err := Answer[protocol.Part](c)
		if err != nil || part.Name == "" {
			return err
		}
		kind, _, isSegment := segmentName(part.Name)
		isFile := part.Name != folder.OutputFile && part.Name != folder.HistoryFile && part.From == 0 && part.To <= maxFile
		if !slices.Contains(names, kind) || !isSegment && !isFile || len(listed) == maxParts ||
			part.From < 0 || part.From > request.Sizes[part.Name] || part.To < part.From || part.To-part.From > room {
			return errOverstepped
		}
		room, listed = room-(part.To-part.From), append(listed, part)
		if err := c.receivePart(part, isSegment); err != nil {
			return err
		}
	}
}

func (c *Call) receivePart(part protocol.Part, isSegment bool) (err error) {
	var file *os.File
	if isSegment {
		if file, err = os.OpenFile(c.folder.Path(part.Name), os.O_CREATE|os.O_WRONLY, 0o600); err != nil {
			return err
		}
		defer file.Close()
	}
	var whole []byte
	for at := part.From; at < part.To; {
		data, err := c.Receive(protocol.KindData)
		if data = data[:min(int64(len(data)), part.To-at)]; err == nil && isSegment {
			_, err = file.WriteAt(data, at)
		} else {
			whole = append(whole, data...)
		}
		if at += int64(len(data)); err != nil {
			return err
		}
	}
	if isSegment {
		return nil
	}
	return disk.Replace(c.folder.Path(part.Name), whole)
}

// segmentName takes apart the name of a spool's file. Any other name is its own kind.
func segmentName(name string) (kind string, start int64, ok bool) {
	kind, number, _ := strings.Cut(name, ".")
	start, err := strconv.ParseInt(number, 10, 62)
	if err != nil || start < 0 || number != strconv.FormatInt(start, 10) || kind != folder.OutputFile && kind != folder.HistoryFile {
		return name, 0, false
	}
	return kind, start, true
}

// segmentsIn lists the files of both spools, with their sizes as To, the newest first.
func segmentsIn(f folder.Dir) (segments []protocol.Part) {
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		if _, _, ok := segmentName(entry.Name()); !ok {
			continue
		} else if info, err := entry.Info(); err == nil {
			segments = append(segments, protocol.Part{Name: entry.Name(), To: info.Size()})
		}
	}
	slices.SortFunc(segments, func(a, b protocol.Part) int {
		return cmp.Or(cmp.Compare(len(b.Name), len(a.Name)), cmp.Compare(b.Name, a.Name))
	})
	return segments
}

// trim drops what the holder has dropped, and what is past the limit whatever the other machine says.
func trim(f folder.Dir, listed []protocol.Part, limit int64) {
	oldest, kept := map[string]int64{}, map[string]int64{}
	for _, part := range slices.Backward(listed) {
		kind, start, _ := segmentName(part.Name)
		oldest[kind] = start
	}
	for i, s := range segmentsIn(f) {
		kind, start, _ := segmentName(s.Name)
		if kept[kind] += s.To; start < oldest[kind] || kept[kind] > 2*limit || i >= maxParts {
			_ = os.Remove(f.Path(s.Name))
		}
	}
}

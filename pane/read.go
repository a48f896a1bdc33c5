package pane

import (
	"bytes"
	"context"
	"math"
	"strings"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
)

// Read returns plain text, each line ending in a newline, without blank lines at
// the end: the screen's rows if lines is 0, or else that many of the last lines,
// with history, and with wrapped rows joined.
func Read(dir string, lines int) (string, error) {
	shot, err := client.Snapshot(context.Background(), folder.Dir(dir))
	if err != nil {
		return "", err
	}
	var found []string
	if lines > 0 {
		found, err = folder.Dir(dir).LastLines(shot, lines, math.MaxInt)
	} else {
		found = picture.PlainLines(bytes.ReplaceAll(shot.Text, []byte("\r"), nil))
	}
	return strings.Join(append(found, ""), "\n"), err
}

// Picture returns the screen's rows, with no escape sequences but their styles.
func Picture(dir string) ([]string, error) {
	shot, err := client.Snapshot(context.Background(), folder.Dir(dir))
	return protocol.Convert[string](picture.SplitRows(shot.Text)), err
}

// LastLine returns the last line on the screen that is not blank, as plain text
// of bounded length. For a child that is quiet it reads one small file.
func LastLine(dir string) (string, error) {
	if known := folder.Dir(dir).Summary(); known.Current {
		return string(known.LastLine), nil
	}
	if line, err := client.Ask[string](dir, protocol.Request{Op: protocol.OpLastLine}); !client.IsOver(err) {
		return line, err
	}
	shot, err := client.Snapshot(context.Background(), folder.Dir(dir))
	return string(picture.LastLineOf(nil, shot.Text)), err
}

// Changes signals whenever the screen has changed since the call or the last
// signal taken. The channel closes when the child or ctx ends, and when the
// holder stays stopped, which a second call tells apart by its error.
func Changes(ctx context.Context, dir string) (<-chan struct{}, error) {
	return client.Changes(ctx, folder.Dir(dir), func(error) {})
}

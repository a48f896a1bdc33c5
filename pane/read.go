package pane

import (
	"bytes"
	"context"
	"io"
	"math"
	"strings"
	"time"

	"shepherd/pane/internal/spool"
)

// Read returns plain text, each line ending in a newline, without blank lines at
// the end: the screen's rows if lines is 0, or else that many of the last lines,
// with history, and with wrapped rows joined.
func Read(dir string, lines int) (string, error) {
	shot, err := folder(dir).snapshot()
	if err != nil {
		return "", err
	}
	var found []string
	if lines > 0 {
		found, err = folder(dir).lastLines(shot, lines, math.MaxInt)
	} else {
		found = plainLines(bytes.ReplaceAll(shot.rows, []byte("\r"), nil))
	}
	return strings.Join(append(found, ""), "\n"), err
}

// lastLines returns the last n lines, or fewer if they take more than maxRows rows of history.
func (f folder) lastLines(shot snapshot, n, maxRows int) ([]string, error) {
	lines := plainLines(shot.rows)
	if len(lines) > n || shot.HistoryEnd == 0 {
		return lines[max(len(lines)-n, 0):], nil
	}
	err := f.withSpool(historyFile, func(history *spool.Reader) error {
		// With one line over, the first of the n is known to be whole.
		for rows := min(n, math.MaxInt32) + 1; ; rows *= 2 {
			start, err := history.Back(shot.HistoryEnd, min(rows, maxRows))
			if err != nil {
				return err
			}
			earlier, err := io.ReadAll(history.Range(start, shot.HistoryEnd))
			lines = plainLines(append(earlier, shot.rows...))
			if err != nil || len(lines) > n || start <= history.Start() || rows >= maxRows {
				return err
			}
		}
	})
	return lines[max(len(lines)-n, 0):], err
}

// Picture returns the screen's rows, with no escape sequences but their styles.
func Picture(dir string) ([]string, error) {
	shot, err := folder(dir).snapshot()
	return recast[string](splitRows(shot.rows)), err
}

// LastLine returns the last line on the screen that is not blank, as plain text
// of bounded length. For a child that is quiet it reads one small file.
func LastLine(dir string) (string, error) {
	if known := folder(dir).glance(); known.current {
		return string(known.lastLine), nil
	}
	if line, err := askPromptly[string](dir, request{Op: opLastLine}); !over(err) {
		return line, err
	}
	shot, err := folder(dir).snapshot()
	return string(lastLineOf(nil, shot.rows)), err
}

// Changes signals whenever the screen has changed since the call or the last
// signal taken. The channel closes when the child or ctx ends.
func Changes(ctx context.Context, dir string) (<-chan struct{}, error) {
	changes := make(chan struct{})
	c, err := folder(dir).watch(ctx)
	if over(err) {
		close(changes)
		return changes, nil
	} else if err != nil {
		return nil, err
	}
	go func() {
		defer close(changes)
		defer c.close()
		for c.awaitChange() == nil {
			select {
			case changes <- struct{}{}:
			case <-ctx.Done():
			}
		}
	}()
	return changes, nil
}

// watch returns once the holder is sure to tell of any later change.
func (f folder) watch(ctx context.Context) (*call, error) {
	c, err := f.dial(ctx, request{Op: opWatch})
	if err != nil {
		return nil, err
	}
	if _, err := c.receive(kindAnswer); err != nil {
		_ = c.close()
		return nil, err
	}
	return c, nil
}

func (c *call) awaitChange() error {
	c.more()
	_, err := c.receive(kindAnswer)
	return err
}

// follow calls look now, after changes, and a last time when the child is over,
// which gives ErrEnded or ErrLost. It stops sooner if look is done. Looks are at
// least pace apart, so that following a flood does not slow it.
func (f folder) follow(ctx context.Context, pace time.Duration, look func() (done bool, err error)) error {
	c, err := f.watch(ctx)
	if err == nil {
		defer c.close()
	}
	for err == nil || over(err) {
		began := time.Now()
		if done, err := look(); done || err != nil {
			return err
		}
		if err != nil {
			break
		}
		if err = c.awaitChange(); err == nil {
			time.Sleep(pace - time.Since(began))
		}
	}
	return err
}

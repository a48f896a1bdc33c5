package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"shepherd/internal/text/match"
	"shepherd/internal/wire"
	"shepherd/pane"
)

// Match is a line of a child's output.
type Match struct {
	Child   string `json:"child"`
	ChildID string `json:"childId"`
	Line    string `json:"line"`
}

var errEnough = errors.New("no more matches are wanted")

// Grep finds lines in the plain output of the children that are named, or with none of the whole herd.
// An error is that of one child, and the search can go on after it.
func (s Session) Grep(ctx context.Context, pattern *match.Pattern, refs []string) (iter.Seq2[Match, error], error) {
	all, err := s.RunsOf(ctx, refs)
	if len(refs) == 0 {
		all, err = s.AllRuns(ctx)
	}
	return func(yield func(Match, error) bool) {
		out := Output{LogOptions: pane.LogOptions{Lines: true, Containing: pattern.Word()}, To: func(child wire.Child) io.Writer {
			return &match.Finder{Pattern: pattern, Found: func(line string) error {
				if !yield(Match{child.Name, child.ID, line}, nil) {
					return errEnough
				}
				return nil
			}}
		}}
		for _, runs := range all {
			err := s.CopyLogs(ctx, runs, out)
			if errors.Is(err, ErrCleared) && len(refs) == 0 {
				continue
			}
			if errors.Is(err, errEnough) || err != nil && !yield(Match{}, fmt.Errorf("%s: %w", runs.Latest().Name, err)) {
				return
			}
		}
	}, err
}

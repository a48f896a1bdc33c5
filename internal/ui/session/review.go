package session

import (
	"context"

	"shepherd/internal/ui/present"
	"shepherd/internal/wire"
)

// Attempts looks at several children's work, and sums up that in these paths, or all of it.
func (s Session) Attempts(ctx context.Context, refs, paths []string) ([]present.Attempt, error) {
	attempts := make([]present.Attempt, len(refs))
	for i, ref := range refs {
		a := &attempts[i]
		var err error
		if a.Reviewed, err = s.Review(ctx, ref); err == nil && HasWork(a.Reviewed) {
			a.Files, err = s.Host.Child(a.Child.ID).ChangedFiles(ctx, a.Plan, a.Work, paths)
		}
		if err != nil {
			return nil, err
		}
	}
	return attempts, nil
}

// HasWork reports whether there is a diff to show.
func HasWork(reviewed wire.Reviewed) bool { return reviewed.Work.Tree != "" && !reviewed.Work.Empty }

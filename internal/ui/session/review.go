package session

import (
	"context"
	"fmt"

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

// DiffNotes say what a diff does not: why it is empty, what else would land with it, and with what it conflicts.
func DiffNotes(reviewed wire.Reviewed) (notes []string) {
	name := reviewed.Child.Name
	if t := reviewed.Task; !HasWork(reviewed) && t != nil && t.Landed != "" {
		notes = append(notes, fmt.Sprintf("%s's work has landed; see it with: git show %.12s", name, t.Landed))
	} else if !HasWork(reviewed) {
		notes = append(notes, name+" has changed nothing")
	}
	if from := reviewed.StartedFrom; from != "" {
		notes = append(notes, fmt.Sprintf("%s started from %s's work, which lands with it; see that with: shepherd diff %s", name, from, from))
	}
	if conflicts := present.Conflicts(reviewed.Child); conflicts != "" {
		notes = append(notes, name+" "+conflicts)
	}
	return notes
}

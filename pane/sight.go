package pane

import (
	"slices"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/view"
)

// InSight reports whether a person can see the child in a view, or has typed in it since its last turn.
// If not, viewed says whether it has a view that may yet come into sight.
func InSight(dir string) (seen, viewed bool, err error) {
	sight, err := client.Ask[protocol.Sight](dir, protocol.Request{Op: protocol.OpSight})
	return sight.Touched || slices.ContainsFunc(sight.Viewers, view.InSight), len(sight.Viewers) > 0, err
}

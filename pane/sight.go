package pane

import (
	"slices"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/view"
)

// InSight reports whether a person can see the child in a view, or has typed in it since its last turn.
// If not, viewed says whether it has a view that may yet come into sight.
func InSight(dir string) (seen, viewed bool, err error) {
	sight, err := client.Ask[protocol.Sight](dir, protocol.Request{Op: protocol.OpSight})
	if f := folder.Dir(dir); f.IsRemote() {
		const most = 100
		sight.Viewers = sight.Viewers[:min(len(sight.Viewers), most)]
		for i, v := range sight.Viewers {
			sight.Viewers[i] = f.Recognize(v)
		}
	}
	return sight.Touched || slices.ContainsFunc(sight.Viewers, view.InSight), len(sight.Viewers) > 0, err
}

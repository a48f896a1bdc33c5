package pane

import (
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/view"
)

// FollowFolder keeps this process in the working folder of the child's foreground
// process, until stop takes it back. That is where a terminal or multiplexer that
// shows the child through Open looks for the folder of a new pane.
func FollowFolder(dir string) (stop func()) { return view.FollowFolder(folder.Dir(dir)) }

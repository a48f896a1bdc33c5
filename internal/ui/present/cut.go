package present

import (
	"shepherd/internal/text/plain"
	"shepherd/internal/wire"
)

// Cut says where the rest of a result is, or is empty if the result is whole.
func Cut(t wire.Task) string {
	if !t.ResultCut || t.Result == "" {
		return ""
	}
	child := t.Child
	if t.RetriedAs != "" { // which has the name now
		child = t.ChildID
	}
	return plain.Line("[this is only the end of the output; for the rest: shepherd logs " + child + "]")
}

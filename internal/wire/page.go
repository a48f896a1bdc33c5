package wire

import "shepherd/tasks"

// Cursor is a place in a listing. The zero value is its start.
type Cursor struct {
	Herd   string `json:"herd,omitempty"`
	Serial uint64 `json:"serial,omitempty"`
	// Last is the serial at which the listing ends, if it leaves out what is made meanwhile.
	Last uint64 `json:"last,omitempty"`
}

// PageRequest asks for a page of children, or of tasks.
type PageRequest struct {
	Scope
	Cursor      Cursor `json:"cursor,omitzero"`
	Uncollected bool   `json:"uncollected,omitempty"`
	// States narrows it to the latest attempts in one of them. For children they may be process states too.
	States []tasks.State `json:"states,omitempty"`
}

// Page is a part of a listing. Next is nil on the last.
type Page[T any] struct {
	Items []T     `json:"items"`
	Next  *Cursor `json:"next,omitempty"`
}

// Gather reads a listing to its end.
func Gather[T any](read func(Cursor) (Page[T], error)) ([]T, error) {
	all := []T{}
	for at := new(Cursor); at != nil; {
		page, err := read(*at)
		if err != nil {
			return nil, err
		}
		all, at = append(all, page.Items...), page.Next
	}
	return all, nil
}

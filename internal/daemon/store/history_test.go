package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"shepherd/internal/wire"
)

func TestHistoryKeepsTheLatest(t *testing.T) {
	s, err := Open(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	// Three tasks share each moment, so that a page may end among them.
	account := func(n int, isNew bool) Account {
		return Account{"default", wire.Task{ID: fmt.Sprintf("task%06d", n), EndedAt: time.Unix(int64(1+n/3), 0)}, isNew}
	}
	var first Batch
	for n := range keptHistory + 5 {
		first.History = append(first.History, account(n, true))
	}
	later := Batch{History: []Account{account(keptHistory+5, true), account(0, false), account(100, false)}}
	later.History[2].Task.Landed = "commit"
	if err := errors.Join(s.Commit(first), s.Commit(later), s.Check()); err != nil {
		t.Fatal(err)
	}
	var all []wire.Task
	for q := (wire.HistoryRequest{}); ; q = (wire.HistoryRequest{Since: all[len(all)-1].EndedAt, After: all[len(all)-1].ID}) {
		page, err := s.History("default", q)
		if all = append(all, page...); err != nil || len(page) == 0 {
			break
		}
	}
	if len(all) != keptHistory || all[0].ID != "task000006" || all[94].Landed != "commit" {
		t.Errorf("got %d, from %+v, with %+v", len(all), all[0], all[94])
	}
}

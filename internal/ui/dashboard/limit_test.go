package dashboard

import (
	"strings"
	"testing"

	"shepherd/internal/wire"
)

func TestADiffIsCutPast1MiB(t *testing.T) {
	var patch limitedText
	for range 4 {
		if _, err := patch.Write(make([]byte, 256<<10)); err != nil || patch.full {
			t.Fatalf("it is full at %d bytes: %v", len(patch.text), err)
		}
	}
	// The error is what stops git.
	if n, err := patch.Write([]byte("x")); n != 0 || err == nil || !patch.full || len(patch.text) != 1<<20 {
		t.Errorf("it holds %d bytes: %v", len(patch.text), err)
	}
}

func TestEndedChildrenWithoutARowAreCounted(t *testing.T) {
	d := newDesk(t)
	for older, counted := range []bool{false, true} {
		d.Update(wire.Snapshot{Children: []wire.Child{{ID: "a", Name: "a"}}, Older: older})
		if shown := d.View().Content; strings.Contains(shown, "and 1 that ended earlier") != counted {
			t.Errorf("with %d left out it shows:\n%s", older, shown)
		}
	}
}

package ids

import "testing"

func TestInOrderSortsAsTheCountsDo(t *testing.T) {
	last := ""
	for count := uint64(1); count < 1<<40; count += count/3 + 1 {
		ordered := InOrder("shepherd-task-" + Scramble(count))
		if ordered <= last {
			t.Fatalf("%d gives %s, after %s", count, ordered, last)
		}
		last = ordered
	}
}

func TestWhatIsNoIDStaysAsItIs(t *testing.T) {
	for _, text := range []string{"", "shepherd", "shepherd-", "shepherd-task-", "shepherd-task-illegal!", "owner:shepherd-task-00000000"} {
		if got := InOrder(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

package mailbox

import (
	"slices"
	"testing"
)

func TestInboxesKeepTheOrderOfSending(t *testing.T) {
	note := func(herd string, serial uint64) *Message { return &Message{Herd: herd, To: "scout", Serial: serial} }
	first, second, third, foreign := note("a", 1), note("a", 2), note("a", 3), note("b", 4)
	in := Inboxes{}
	for _, m := range []*Message{third, first, foreign, second} {
		in.Add(m)
	}
	if got := in[first.Recipient()]; !slices.Equal(got, []*Message{first, second, third}) {
		t.Errorf("the inbox is %v", got)
	}
	for _, m := range []*Message{second, second, foreign, foreign} {
		in.Remove(m)
	}
	if got := in[first.Recipient()]; !slices.Equal(got, []*Message{first, third}) || len(in) != 1 {
		t.Errorf("the inboxes are %v", in)
	}
}

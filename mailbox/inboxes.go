package mailbox

import (
	"cmp"
	"slices"
)

// Inboxes keeps each party's unread mail in the order in which it was sent.
type Inboxes map[Address][]*Message

// Add files a message in its recipient's inbox.
func (in Inboxes) Add(m *Message) {
	at, _ := in.find(m)
	in[m.Recipient()] = slices.Insert(in[m.Recipient()], at, m)
}

// Remove takes a message out of its recipient's inbox, if it is there.
func (in Inboxes) Remove(m *Message) {
	at, found := in.find(m)
	switch unread := in[m.Recipient()]; {
	case !found:
	case len(unread) == 1:
		delete(in, m.Recipient())
	default:
		in[m.Recipient()] = slices.Delete(unread, at, at+1)
	}
}

func (in Inboxes) find(m *Message) (int, bool) {
	return slices.BinarySearchFunc(in[m.Recipient()], m.Serial, func(other *Message, serial uint64) int {
		return cmp.Compare(other.Serial, serial)
	})
}

package harness

import (
	"math"
	"slices"

	"shepherd/internal/launch/harness/adapter"
)

// Mail is one line of FeedVerb's output.
type Mail struct {
	Text string `json:"text"`
}

// HookCapacity is how many bytes of mail the reply to any harness's hook may carry.
var HookCapacity = smallestHookCapacity()

func smallestHookCapacity() int {
	capacity := math.MaxInt
	for _, h := range table {
		if h.Channel == HookChannel {
			capacity = min(capacity, h.HookMail.Capacity)
		}
	}
	return capacity
}

// CarriesMail reports whether the reply to this hook can hand the agent mail.
func (e Event) CarriesMail() bool {
	return slices.ContainsFunc(table, func(h *adapter.Harness) bool { return slices.Contains(h.HookMail.Hooks, e.Hook) })
}

// EndsTurn reports whether the agent goes idle after this hook unless it gets mail.
func (e Event) EndsTurn() bool {
	return slices.ContainsFunc(table, func(h *adapter.Harness) bool { return slices.Contains(h.HookMail.TurnEndHooks, e.Hook) })
}

// HookReply is what the hook prints to hand over mail; nothing if there is none.
func HookReply(name Name, event Event, mail string) []byte {
	hookMail := name.description().HookMail
	if mail == "" || !slices.Contains(hookMail.Hooks, event.Hook) {
		return nil
	}
	return hookMail.Reply(event.Hook, mail)
}

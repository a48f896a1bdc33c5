package daemon

import (
	"time"

	"shepherd/mailbox"
	"shepherd/tasks"
)

// claim keeps a message, or a question's answer, from other readers while the call lasts.
func (r *courier) claim(c *call, id string) {
	r.claims[id]++
	c.releases = append(c.releases, func() { r.unclaim(id, c.caller) })
}

func (r *courier) unclaim(id string, reader tasks.Caller) {
	if r.claims[id]--; r.claims[id] == 0 {
		delete(r.claims, id)
	}
	r.wake(inboxTopic(reader))
	r.offerMail(reader.Party)
}

// claimBriefly keeps a question's answer for an asker that is about to connect.
func (r *courier) claimBriefly(q *mailbox.Message) {
	id, asker := q.ID, tasks.Caller{Herd: q.Herd, Party: q.From}
	r.claims[answerClaim(id)]++
	r.graces[id] = time.AfterFunc(askerGrace, func() { r.withLock(func() { r.endGrace(id, asker) }) })
}

func (r *courier) endGrace(question string, asker tasks.Caller) {
	if grace := r.graces[question]; grace != nil {
		grace.Stop()
		delete(r.graces, question)
		r.unclaim(answerClaim(question), asker)
	}
}

// available reports whether a message may be handed to a reader.
func (r *courier) available(m *mailbox.Message) bool {
	return m.Delivery == mailbox.Queued && !r.claimed(m)
}

func (r *courier) claimed(m *mailbox.Message) bool {
	return r.claims[m.ID] > 0 || m.ReplyTo != "" && r.claims[answerClaim(m.ReplyTo)] > 0
}

// answerClaim tells a claim on a question's answer from one on the question.
func answerClaim(question string) string { return "answer to " + question }

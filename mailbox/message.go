// Package mailbox defines the messages that parties exchange, keeps each
// party's unread mail in order, and carries the calls of sandboxed children
// as files in an outbox.
package mailbox

import "time"

// Kind says what a message is for.
type Kind string

// The kinds of message. A notice comes from Shepherd itself.
const (
	Task     Kind = "task"
	Note     Kind = "note"
	Question Kind = "question"
	Reply    Kind = "reply"
	Notice   Kind = "notice"
)

// Delivery says how far a message has got.
type Delivery string

// The stages of delivery. Sending marks a message that is being typed, so
// that it is never typed again; Unconfirmed one that was typed to no visible
// effect; Withdrawn one that lost its purpose before it was read.
const (
	Queued      Delivery = "queued"
	Sending     Delivery = "sending"
	Delivered   Delivery = "delivered"
	Unconfirmed Delivery = "unconfirmed"
	Withdrawn   Delivery = "withdrawn"
)

// Address is a party in a herd: a child's id or an owner's name.
type Address struct{ Herd, Party string }

// Message is one piece of mail, and once it is read, its receipt.
type Message struct {
	ID       string    `json:"id"`
	Serial   uint64    `json:"serial"`
	Kind     Kind      `json:"kind"`
	Herd     string    `json:"herd"`
	From     string    `json:"from"`
	FromName string    `json:"fromName"`
	To       string    `json:"to"`
	ToName   string    `json:"toName"`
	Text     string    `json:"text"`
	SentAt   time.Time `json:"sentAt"`
	Task     string    `json:"task,omitempty"`
	ReplyTo  string    `json:"replyTo,omitempty"`
	// Outcomes are the tasks whose settling a notice announces.
	Outcomes []string `json:"outcomes,omitempty"`
	// Steer lets the message reach an agent in mid-turn.
	Steer bool `json:"steer,omitempty"`
	// Quiet mail waits to be pulled, unless its recipient asked to be woken.
	Quiet bool `json:"quiet,omitempty"`
	// HarnessOnly mail may hold a sandboxed child's words, which a shell would run.
	HarnessOnly bool     `json:"harnessOnly,omitempty"`
	Delivery    Delivery `json:"delivery"`
	// Reason says why the message is still queued, or unconfirmed.
	Reason string `json:"reason,omitempty"`
	// Retired is its place among the receipts, once nobody needs it any more.
	Retired uint64 `json:"retired,omitempty"`
	// Inquiry is set on questions.
	Inquiry *Inquiry `json:"inquiry,omitempty"`
}

// Inquiry is the part of a question that outlasts its delivery.
type Inquiry struct {
	State    InquiryState `json:"state"`
	Deadline time.Time    `json:"deadline,omitzero"`
	// Awaited means that the asker blocks for the answer.
	Awaited bool `json:"awaited,omitempty"`
	// Answer is the reply, or the notice that says why none will come.
	Answer string `json:"answer,omitempty"`
}

// InquiryState says whether a question still expects a reply.
type InquiryState string

// The states of a question. It is Dropped when its asker no longer needs the
// answer, and Orphaned when its recipient ends.
const (
	Pending  InquiryState = "pending"
	Answered InquiryState = "answered"
	Expired  InquiryState = "expired"
	Dropped  InquiryState = "dropped"
	Orphaned InquiryState = "orphaned"
)

// Recipient is the inbox that the message belongs to.
func (m *Message) Recipient() Address { return Address{m.Herd, m.To} }

// Unread reports whether the message is still in its inbox.
func (m *Message) Unread() bool { return m.Delivery == Queued || m.Delivery == Sending }

// Pending reports whether the message is a question that still expects a reply.
func (m *Message) Pending() bool { return m.Inquiry != nil && m.Inquiry.State == Pending }

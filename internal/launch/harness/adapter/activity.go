package adapter

import (
	"strings"
	"time"
)

// An Event is what one hook says. Its counts add to the record's.
type Event struct {
	Hook         string `json:"hook,omitempty"` // the harness's own name for it
	Conversation string `json:"conversation,omitempty"`
	Transcript   string `json:"transcript,omitempty"`
	// Before is set where the child takes up a transcript that others have written to.
	Before Before `json:"before,omitzero"`
	// At is the time of a transcript's line, or for a total, when that began.
	At time.Time `json:"-"`

	Counts         *Counts `json:"counts,omitempty"`
	ContextPercent *int    `json:"contextPercent,omitempty"`
	Response       string  `json:"response,omitempty"`

	ToolStarted string `json:"toolStarted,omitempty"`
	ToolEnded   string `json:"toolEnded,omitempty"`
	ToolsEnded  bool   `json:"toolsEnded,omitempty"` // no tool is active any more

	// CostUSD adds to the record's. TotalUSD is instead all that this transcript has cost so far.
	CostUSD  float64 `json:"costUsd,omitempty"`
	TotalUSD float64 `json:"totalUsd,omitempty"`

	Error     string    `json:"error,omitempty"`     // why the turn failed
	ResetsAt  time.Time `json:"resetsAt,omitzero"`   // when the limit behind Error ends
	Recovered bool      `json:"recovered,omitempty"` // a turn has begun or responded, so an earlier error is past
}

// Counts are amounts of work. A turn is one model response. Tokens are those sent
// and received, less those read from the provider's cache.
type Counts struct {
	Turns       int `json:"turns,omitempty"`
	ToolUses    int `json:"toolUses,omitempty"`
	Tokens      int `json:"tokens,omitempty"`
	Compactions int `json:"compactions,omitempty"`
}

// A LineReader says what the next line of a transcript adds to the record.
type LineReader func(line Line, activeTools []string) Event

// A Trail leads to the transcript of a child whose harness chooses the file's
// name. The child's instructions start with a mark that no other child has.
type Trail struct {
	Folder       string    `json:"folder"` // holds the harness's transcripts
	Mark         string    `json:"mark"`
	Since        time.Time `json:"since"`                  // no later than the launch
	Conversation string    `json:"conversation,omitempty"` // the one that it resumes
	// Outbox is set if the user's arguments take up some earlier conversation. It is another thing that no other child has.
	Outbox string `json:"outbox,omitempty"`
}

// Before is the part of a transcript that is not the child's, and so is not counted.
type Before struct {
	// Offset is where it ends, and TotalUSD the last total that it states.
	Offset   int64   `json:"offset,omitempty"`
	TotalUSD float64 `json:"totalUsd,omitempty"`
	// Time is when it ended, for where the offset is not known.
	Time time.Time `json:"time,omitzero"`
}

// Percent is nil where either amount is unknown.
func Percent(tokens, window int) *int {
	if tokens <= 0 || window <= 0 {
		return nil
	}
	return new(min(100, tokens*100/window))
}

// Content is the blocks of a message in a transcript.
type Content []struct{ Text string }

// Text joins the text of the blocks.
func (c Content) Text() string {
	var text strings.Builder
	for _, block := range c {
		text.WriteString(block.Text)
	}
	return text.String()
}

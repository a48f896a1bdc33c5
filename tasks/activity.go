package tasks

// Activity is what an agent's harness says about its work. A nil count is one
// that the harness cannot tell.
type Activity struct {
	Turns          *int     `json:"turns,omitempty"`
	ToolUses       *int     `json:"toolUses,omitempty"`
	Tokens         *int     `json:"tokens,omitempty"`
	ContextPercent *int     `json:"contextPercent,omitempty"`
	Compactions    *int     `json:"compactions,omitempty"`
	ActiveTools    []string `json:"activeTools,omitempty"`
	Response       string   `json:"response,omitempty"`
	Conversation   string   `json:"conversation,omitempty"`
	Transcript     string   `json:"transcript,omitempty"`
	// Offset is how many bytes of the transcript the counts cover.
	Offset int64 `json:"offset,omitempty"`
}

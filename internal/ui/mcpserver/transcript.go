package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shepherd/internal/launch/harness"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
)

func (s *server) addTranscriptTool() {
	add(s, mcp.Tool{Name: "transcript", Annotations: readOnly(), Description: "Read the end of an agent's conversation, live or ended, " +
		"with a line for each tool call. The answer says how to get the part before it."}, s.transcript)
}

type transcriptArguments struct {
	Child  string `json:"child" jsonschema:"The child's name or id."`
	Last   int    `json:"last,omitempty" jsonschema:"At most this many messages and tool calls."`
	Before string `json:"before,omitempty" jsonschema:"Where to go on, from the last answer."`
}

func (s *server) transcript(ctx context.Context, a transcriptArguments) (string, error) {
	conversation, err := s.Conversation(ctx, a.Child)
	if err != nil {
		return "", err
	}
	var shown []harness.Entry
	var text strings.Builder
	room, before := pageSize, ""
	for entry, err := range entriesBefore(ctx, conversation, a.Before) {
		if err != nil {
			return "", err
		}
		size := len(present.Markdown(harness.Entry{}, entry)) + len("\n")
		if len(shown) > 0 && (size > room || len(shown) == a.Last) {
			fmt.Fprintf(&text, "[There is more: call transcript with before %q]\n\n", before)
			break
		}
		if before = string(entry.Place); size > room {
			cut := len(prefix(entry.Text, size-room))
			fmt.Fprintf(&text, "[This message starts earlier: call transcript with before \"%s+%d\"]\n\n", before, cut)
			entry.Text = entry.Text[cut:]
			shown = append(shown, entry)
			break
		}
		shown, room = append(shown, entry), room-size
	}
	var previous harness.Entry
	for _, entry := range slices.Backward(shown) {
		text.WriteString(present.Markdown(previous, entry))
		previous = entry
	}
	return cmp.Or(text.String(), "Nothing has been said."), nil
}

// entriesBefore goes backwards from a place. With PLACE+N it starts with the first N bytes of the entry there.
func entriesBefore(ctx context.Context, conversation session.Conversation, before string) iter.Seq2[harness.Entry, error] {
	return func(yield func(harness.Entry, error) bool) {
		place, length, cut := strings.Cut(before, "+")
		if cut {
			n, err := strconv.Atoi(length)
			if err != nil || n < 0 {
				yield(harness.Entry{}, fmt.Errorf("before takes what the last answer gave, not %q", before))
				return
			}
			for entry, err := range conversation.Read(ctx, harness.Reading{From: harness.Place(place)}) {
				if entry.Text = prefix(entry.Text, n); (n > 0 || err != nil) && !yield(entry, err) {
					return
				}
				break
			}
		}
		conversation.Read(ctx, harness.Reading{From: harness.Place(place), Backwards: true})(yield)
	}
}

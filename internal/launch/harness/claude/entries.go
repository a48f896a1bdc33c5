package claude

import (
	"encoding/json"
	"strings"

	"shepherd/internal/launch/harness/adapter"
	"shepherd/internal/text/lazy"
)

func readEntries(data []byte) (entries []adapter.Entry, at string) {
	var line struct {
		Type, Subtype, Timestamp, PromptSource                   string
		IsSidechain, IsMeta, IsCompactSummary, IsAPIErrorMessage bool

		Message struct {
			Model   string
			Content adapter.Blocks
		}
		Attachment struct {
			Type    string
			Prompt  adapter.Blocks
			Content []string
		}
	}
	if adapter.ContainsAny(data, `"user"`, `"assistant"`, `"compact_boundary"`, `"queued_command"`, `"hook_additional_context"`) {
		_ = json.Unmarshal(data, &line) // a field of another shape is none of ours
	}
	switch {
	case line.IsSidechain || line.IsMeta || line.IsCompactSummary:
	case line.Subtype == "compact_boundary":
		entries = []adapter.Entry{{Role: adapter.NoticeRole, Text: adapter.Compacted}}
	case line.IsAPIErrorMessage:
		entries = line.Message.Content.Entries(adapter.ErrorRole)
	case line.Type == "assistant" && line.Message.Model != "<synthetic>":
		entries = line.Message.Content.Entries(adapter.AssistantRole)
	case line.Type == "user":
		entries = asTyped(line.Message.Content, line.PromptSource != "")
	case line.Attachment.Type == "queued_command": // typed in mid-turn
		entries = asTyped(line.Attachment.Prompt, true)
	case line.Attachment.Type == "hook_additional_context":
		for _, text := range line.Attachment.Content {
			if strings.Contains(text, adapter.PromptTag) { // mail, and not the user's own hook
				entries = append(entries, adapter.Entry{Role: adapter.UserRole, Text: text})
			}
		}
	}
	return entries, line.Timestamp
}

var pasteTags = lazy.Regexp(`</?pasted_content id="[^"]*">\n?`)

// asTyped undoes the tags in which Claude Code records pastes and commands, and leaves out commands' output.
func asTyped(content adapter.Blocks, isPrompt bool) []adapter.Entry {
	entries := content.Entries(adapter.UserRole)
	for i := range entries {
		switch e := &entries[i]; {
		case isPrompt:
			e.Text = pasteTags().ReplaceAllString(e.Text, "")
		case strings.HasPrefix(e.Text, "<command-"):
			e.Text = within(e.Text, "command-name") + " " + within(e.Text, "command-args")
		case strings.HasPrefix(e.Text, "<bash-input>"):
			e.Text = "!" + within(e.Text, "bash-input")
		case strings.HasPrefix(e.Text, "<local-command-") || strings.HasPrefix(e.Text, "<bash-std"):
			e.Text = ""
		case strings.HasPrefix(e.Text, "[Request interrupted"):
			e.Role, e.Text = adapter.NoticeRole, adapter.Interrupted
		}
	}
	return entries
}

func within(text, tag string) string {
	_, text, _ = strings.Cut(text, "<"+tag+">")
	text, _, _ = strings.Cut(text, "</"+tag+">")
	return text
}

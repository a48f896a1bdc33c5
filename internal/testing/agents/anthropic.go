package agents

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// anthropic is the Messages API, which Claude Code and pi speak.
type anthropic struct{}

func (anthropic) parse(body []byte) (Request, error) {
	var wire struct {
		Model    string
		System   prose
		Tools    []struct{ Name string }
		Messages []struct {
			Role    string
			Content prose
		}
	}
	err := json.Unmarshal(body, &wire)
	request := Request{Model: wire.Model, Heard: string(wire.System), aside: len(wire.Tools) == 0}
	for _, offered := range wire.Tools {
		request.Tools = append(request.Tools, offered.Name)
	}
	for _, message := range wire.Messages {
		request.conversation = append(request.conversation, utterance{message.Role == "assistant", string(message.Content)})
		// Claude Code's request for a compaction still offers its tools.
		request.aside = request.aside || strings.Contains(string(message.Content), "</summary> tags")
	}
	return request, err
}

func (anthropic) respond(out stream, id string, request Request, next step) {
	out.send("message_start", object{"message": object{
		"id": "msg_" + id, "type": "message", "role": "assistant", "model": request.Model, "content": []object{},
		"usage": object{"input_tokens": InputTokens, "output_tokens": 1},
	}})
	block := func(index int, start, delta object) {
		out.send("content_block_start", object{"index": index, "content_block": start})
		out.send("content_block_delta", object{"index": index, "delta": delta})
		out.send("content_block_stop", object{"index": index})
	}
	text := func(text string) {
		block(0, object{"type": "text", "text": ""}, object{"type": "text_delta", "text": text})
	}
	stop := "end_turn"
	if next.verb == say {
		text(next.text)
	} else {
		// Like a real model's, the response has several blocks and is still one turn.
		name, arguments := anthropicCall(request, next)
		text("Calling a tool.")
		block(1, object{"type": "tool_use", "id": "toolu_" + id, "name": name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": arguments})
		stop = "tool_use"
	}
	out.send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": OutputTokens}})
	out.send("message_stop", object{})
}

func anthropicCall(request Request, next step) (name, arguments string) {
	name, arguments = next.call()
	switch {
	case next.verb == mcp && slices.Contains(request.Tools, openCodePrefix+name):
		return openCodePrefix + name, arguments
	case next.verb == mcp && slices.Contains(request.Tools, copilotPrefix+name):
		return copilotPrefix + name, arguments
	case next.verb == mcp:
		return mcpPrefix + name, arguments
	case next.verb == tool:
		return name, arguments
	case slices.Contains(request.Tools, "bash"):
		return "bash", object{"command": next.text}.String()
	default:
		return "Bash", object{"command": next.text}.String()
	}
}

var anthropicErrors = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
	404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
}

func (anthropic) describe(f failure, header http.Header) object {
	if f.reset > 0 {
		const prefix = "anthropic-ratelimit-unified-"
		at := fmt.Sprint(time.Now().Add(f.reset).Unix())
		for name, value := range map[string]string{
			"status": "rejected", "reset": at, "representative-claim": "five_hour",
			"5h-status": "rejected", "5h-reset": at, "5h-utilization": "1.0",
		} {
			header.Set(prefix+name, value)
		}
	}
	kind := cmp.Or(anthropicErrors[f.status], "api_error")
	return object{"type": "error", "error": object{"type": kind, "message": f.message}, "request_id": "req_scripted"}
}

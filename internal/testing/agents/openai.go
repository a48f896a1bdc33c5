package agents

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// openAI is the Responses API, which Codex speaks.
type openAI struct{}

// codeTool is all that Codex offers its own models: they call the other tools
// from JavaScript.
const codeTool = "functions__exec"

type openAITools []struct {
	Type, Name string
	Tools      openAITools
}

func (tools openAITools) names(prefix string) (names []string) {
	for _, offered := range tools {
		switch {
		case offered.Type == "namespace":
			names = append(names, offered.Tools.names(offered.Name+"__")...)
		case offered.Name == "":
			names = append(names, offered.Type)
		default:
			names = append(names, prefix+offered.Name)
		}
	}
	return names
}

func (openAI) parse(body []byte) (Request, error) {
	var wire struct {
		Model, Instructions string
		Tools               openAITools
		Input               []struct {
			Type, Role      string
			Content, Output prose
			Tools           openAITools
		}
		Text struct{ Format *struct{} }
	}
	err := json.Unmarshal(body, &wire)
	request := Request{Model: wire.Model, Heard: wire.Instructions, Tools: wire.Tools.names("")}
	for _, item := range wire.Input {
		byModel := item.Role == "assistant" || item.Type == "function_call" || item.Type == "custom_tool_call"
		request.conversation = append(request.conversation, utterance{byModel, string(item.Content + item.Output)})
		request.Tools = append(request.Tools, item.Tools.names("")...)
	}
	request.aside = len(request.Tools) == 0 || wire.Text.Format != nil
	return request, err
}

func (openAI) respond(out stream, id string, request Request, next step) {
	out.send("response.created", object{"response": object{"id": "resp_" + id}})
	out.send("response.output_item.done", object{"output_index": 0, "item": openAIItem(id, request, next)})
	out.send("response.completed", object{"response": object{"id": "resp_" + id, "usage": object{
		"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
	}}})
}

func openAIItem(id string, request Request, next step) object {
	if next.verb == say {
		return object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []object{{"type": "output_text", "text": next.text}}}
	}
	name, arguments := next.call()
	if next.verb == shell {
		name, arguments = "exec_command", object{"cmd": next.text}.String()
	}
	if slices.Contains(request.Tools, codeTool) {
		if next.verb == mcp {
			name = mcpPrefix + name
		}
		return object{"type": "custom_tool_call", "id": "ctc_" + id, "call_id": "call_" + id, "name": "exec",
			"input": fmt.Sprintf("text(await tools.%s(%s))", name, arguments)}
	}
	item := object{"type": "function_call", "id": "fc_" + id, "call_id": "call_" + id, "name": name, "arguments": arguments}
	if next.verb == mcp {
		item["namespace"] = "mcp__shepherd"
	} else if namespace, member, ok := strings.Cut(name, "."); ok {
		item["namespace"], item["name"] = namespace, member
	}
	return item
}

func (openAI) describe(f failure, header http.Header) object {
	details := object{"type": "invalid_request_error", "message": f.message, "param": nil, "code": nil}
	switch {
	case f.reset > 0:
		at := time.Now().Add(f.reset).Unix()
		header.Set("x-codex-primary-used-percent", "100")
		header.Set("x-codex-primary-window-minutes", "300")
		header.Set("x-codex-primary-reset-at", fmt.Sprint(at))
		details = object{
			"type": "usage_limit_reached", "message": f.message, "plan_type": "plus",
			"resets_at": at, "resets_in_seconds": int(f.reset.Seconds()),
		}
	case f.status == http.StatusTooManyRequests:
		details["type"], details["code"] = "requests", "rate_limit_exceeded"
	case f.status == http.StatusUnauthorized:
		details["code"] = "invalid_api_key"
	case f.status == http.StatusServiceUnavailable || f.status == 529:
		details["type"], details["code"] = "service_unavailable_error", "server_is_overloaded"
	case f.status >= http.StatusInternalServerError:
		details["type"] = "server_error"
	}
	return object{"error": details}
}

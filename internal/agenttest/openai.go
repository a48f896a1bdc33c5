package agenttest

import "encoding/json"

// openAI is the Responses API, which Codex speaks.
type openAI struct{}

func (openAI) parse(body []byte) (Request, error) {
	var wire struct {
		Model, Instructions string
		Tools               []struct {
			Type, Name string
			Tools      []struct{ Name string }
		}
		Input []struct {
			Type, Role      string
			Content, Output prose
		}
		Text struct{ Format *struct{} }
	}
	err := json.Unmarshal(body, &wire)
	request := Request{Model: wire.Model, Heard: wire.Instructions, aside: len(wire.Tools) == 0 || wire.Text.Format != nil}
	for _, offered := range wire.Tools {
		switch {
		case offered.Type == "namespace":
			for _, member := range offered.Tools {
				request.Tools = append(request.Tools, offered.Name+"__"+member.Name)
			}
		case offered.Name == "":
			request.Tools = append(request.Tools, offered.Type)
		default:
			request.Tools = append(request.Tools, offered.Name)
		}
	}
	for _, item := range wire.Input {
		byModel := item.Role == "assistant" || item.Type == "function_call"
		request.conversation = append(request.conversation, utterance{byModel, string(item.Content + item.Output)})
	}
	return request, err
}

func (openAI) respond(out stream, id string, _ Request, next step) {
	item := object{"type": "function_call", "id": "fc_" + id, "call_id": "call_" + id}
	item["name"], item["arguments"] = next.call()
	switch next.verb {
	case shell:
		item["name"], item["arguments"] = "exec_command", object{"cmd": next.text}.String()
	case mcp:
		item["namespace"] = "mcp__shepherd"
	case say:
		item = object{"type": "message", "id": "msg_" + id, "role": "assistant",
			"content": []object{{"type": "output_text", "text": next.text}}}
	default:
	}
	out.send("response.created", object{"response": object{"id": "resp_" + id}})
	out.send("response.output_item.done", object{"output_index": 0, "item": item})
	out.send("response.completed", object{"response": object{"id": "resp_" + id, "usage": object{
		"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
	}}})
}

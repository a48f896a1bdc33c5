package agents

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// gemini is the API that Gemini CLI speaks.
type gemini struct{}

// geminiHandler answers what is not streamed, such as a count of tokens or a check for loops, with nothing of note.
func (m *Model) geminiHandler() http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.PathValue("call"), ":streamGenerateContent") {
			m.handler(gemini{})(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, geminiResponse(object{"text": "{}"}))
	}
}

func (gemini) parse(body []byte) (Request, error) {
	type content struct {
		Role  string
		Parts []struct {
			Text             string
			FunctionResponse struct {
				Response struct{ Output, Error string }
			}
		}
	}
	var wire struct {
		SystemInstruction content
		Contents          []content
		Tools             []struct{ FunctionDeclarations []struct{ Name string } }
	}
	err := json.Unmarshal(body, &wire)
	textOf := func(c content) (text string) {
		for _, part := range c.Parts {
			text += part.Text + part.FunctionResponse.Response.Output + part.FunctionResponse.Response.Error + "\n"
		}
		return text
	}
	request := Request{Heard: textOf(wire.SystemInstruction)}
	for _, group := range wire.Tools {
		for _, offered := range group.FunctionDeclarations {
			request.Tools = append(request.Tools, offered.Name)
		}
	}
	for _, c := range wire.Contents {
		request.conversation = append(request.conversation, utterance{c.Role == "model", textOf(c)})
	}
	request.aside = request.Tools == nil
	return request, err
}

func (gemini) respond(out stream, _ string, _ Request, next step) {
	part := object{"text": next.text}
	if next.verb == shell {
		part = object{"functionCall": object{"name": "run_shell_command", "args": object{"command": next.text}}}
	} else if next.verb != say {
		name, arguments := next.call()
		part = object{"functionCall": object{"name": name, "args": json.RawMessage(arguments)}}
	}
	fmt.Fprintf(out.w, "data: %s\n\n", geminiResponse(part))
}

func geminiResponse(part object) object {
	return object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": InputTokens, "candidatesTokenCount": OutputTokens},
	}
}

func (gemini) describe(f failure, _ http.Header) object {
	return object{"error": object{"code": f.status, "message": f.message}}
}

func geminiSettings() string {
	return object{
		"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
		"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
		"model":     object{"name": "gemini-2.5-pro"},
	}.String()
}

func geminiTrust(trusted []string) string {
	folders := object{}
	for _, dir := range trusted {
		folders[dir] = "TRUST_FOLDER"
	}
	return folders.String()
}

// geminiPolicy is the file that docs/harness-files.md has people write.
const geminiPolicy = `[[rule]]
toolName = "run_shell_command"
commandPrefix = ["shepherd done", "shepherd send", "shepherd ask", "shepherd reply", "shepherd inbox", "shepherd status"]
decision = "allow"
priority = 100
`

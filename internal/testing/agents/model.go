// Package agents runs the real agent programs in tests,
// against a scripted model on loopback and in a throwaway home.
//
// A script is a list of rules, and reads the same for every agent:
//
//	on Review .* task (\S+)
//	  shell git log -1
//	  mcp done {"task": "${1}", "text": "fine"}
//	  say Reviewed.
//
// The latest text that the model was given (a prompt, mail or a tool's result)
// and that matches an "on" regexp selects a rule. Each step is one response:
//
//	say TEXT        answer with text, which ends the turn
//	shell COMMAND   call the agent's shell tool
//	mcp NAME JSON   call a tool of the MCP server named shepherd
//	tool NAME JSON  call a tool by the agent's own name for it, or Codex's NAMESPACE.NAME
//	fail MESSAGE    answer with an API error that is not retried
//	hang            answer nothing until the agent gives up the request
//
// ${N} stands for a group of the regexp. With no rule or no step left, the model
// says "Nothing more to do." An agent's own context counts as text too, so give
// each rule words that only the test uses.
//
// # Errors that pass
//
// Two more steps fail as the provider's API does, in its own body and headers:
//
//	error STATUS [OPTION...] MESSAGE   such as 429, 529, 500 or 401
//	drop [OPTION...]                   cut the connection once the response has begun
//
//	retry-after=DURATION  send Retry-After, as a rate limit does
//	reset=DURATION        make a 429 a usage limit that ends then: Anthropic's
//	                      anthropic-ratelimit-unified headers, or Codex's usage_limit_reached
//	times=N               fail only the first N requests for the words that selected the rule
//
// Such a step is no response. It meets the agent's own retries, and any later text
// that selects no other rule, until its times are spent or the test calls
// [Model.Recover]. Then the next step answers:
//
//	on Review .* task (\S+)
//	  error 429 reset=1h You have hit your limit
//	  mcp done {"task": "${1}", "text": "fine"}
//
// [Model.Home] sets each agent to one quick retry. So times=1 is an error that
// the agent gets over by itself.
package agents

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// The token usage that every response claims.
const (
	InputTokens  = 20000
	OutputTokens = 50
)

const mcpPrefix = "mcp__shepherd__"

// A Request is what an agent sent to the model.
type Request struct {
	Model string
	Tools []string // by the agent's own names
	Heard string   // all that it was told: system prompt, messages and tool results
	Body  string
	At    time.Time // when it came

	conversation []utterance
	// aside marks a request of the agent's own, such as for a title.
	aside bool
}

// A Model is a scripted model server. It speaks Anthropic Messages, OpenAI
// Responses and the Gemini API.
type Model struct {
	server *httptest.Server
	script script

	mu        sync.Mutex
	requests  []Request
	arrived   chan struct{}    // closed and replaced at each request
	failed    map[occasion]int // how many requests have met each error or drop step
	recovered bool
}

// A dialect is one provider's wire format.
type dialect interface {
	parse(body []byte) (Request, error)
	respond(out stream, id string, request Request, next step)
	// describe sets the headers of an error, and returns its body.
	describe(f failure, header http.Header) object
}

// StartModel serves a script on a loopback port until Close.
func StartModel(source string) (*Model, error) {
	rules, err := parseScript(source)
	if err != nil {
		return nil, err
	}
	m := &Model{script: rules, arrived: make(chan struct{}), failed: map[occasion]int{}}
	routes := http.NewServeMux()
	routes.Handle("POST /v1/messages", m.handler(anthropic{}))
	routes.Handle("POST /v1/responses", m.handler(openAI{}))
	routes.Handle("POST /v1beta/models/{call}", m.geminiHandler())
	m.server = httptest.NewServer(routes)
	return m, nil
}

// Close stops the server and drops the requests that hang.
func (m *Model) Close() {
	m.server.CloseClientConnections()
	m.server.Close()
}

// Requests lists the agents' requests so far, oldest first.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Await returns the first request, before now or later, in which the model
// heard text.
func (m *Model) Await(ctx context.Context, text string) (Request, error) {
	for {
		m.mu.Lock()
		requests, arrived := m.requests, m.arrived
		m.mu.Unlock()
		for _, request := range requests {
			if strings.Contains(request.Heard, text) {
				return request, nil
			}
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return Request{}, fmt.Errorf("the model did not hear %q in %d requests: %w", text, len(requests), ctx.Err())
		}
	}
}

func (m *Model) record(request Request) (id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	close(m.arrived)
	m.arrived = make(chan struct{})
	return fmt.Sprint(len(m.requests))
}

func (m *Model) handler(wire dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		request, err := wire.parse(body)
		if err != nil {
			refuse(w, err.Error())
			return
		}
		request.Body, request.At = string(body), time.Now()
		for _, said := range request.conversation {
			if !said.byModel {
				request.Heard += "\n" + said.text
			}
		}
		id, next := "aside", step{say, "<summary>So far, so good.</summary>"}
		if !request.aside {
			next = m.script.next(request.conversation, m.stillFails)
			id = m.record(request)
		}
		// Claude Code does not wait for its MCP servers to start, but a real model is slower than they are.
		if name, _ := next.call(); next.verb == mcp && !slices.Contains(request.Tools, mcpPrefix+name) && !slices.Contains(request.Tools, openCodePrefix+name) && !slices.Contains(request.Tools, copilotPrefix+name) {
			time.Sleep(time.Second)
		}
		switch next.verb {
		case fail:
			refuse(w, next.text)
		case apiError, drop:
			f, _ := next.failure() // parseScript checked it
			hurryOpenCode(w, r, f)
			hurryCopilot(w, r)
			f.send(w, wire)
		case hang:
			<-r.Context().Done()
		default:
			w.Header().Set("Content-Type", "text/event-stream")
			wire.respond(stream{w}, id, request, next)
		}
	}
}

// An object is a JSON object on its way out.
type object map[string]any

func (o object) String() string {
	data, _ := json.Marshal(o) // holds only strings, numbers and their containers
	return string(data)
}

func refuse(w http.ResponseWriter, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	fmt.Fprint(w, object{"type": "error", "error": object{"type": "invalid_request_error", "message": message}})
}

type stream struct{ w io.Writer }

func (s stream) send(kind string, event object) {
	event["type"] = kind
	fmt.Fprintf(s.w, "event: %s\ndata: %s\n\n", kind, event)
}

// call splits an mcp or tool step into the tool's name and its JSON arguments.
func (s step) call() (name, arguments string) {
	name, arguments, found := strings.Cut(s.text, " ")
	if !found {
		arguments = "{}"
	}
	return name, arguments
}

// prose is content in either provider's form: a string, or blocks that hold
// text or more content.
type prose string

func (p *prose) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(p))
	}
	var blocks []struct{ Text, Content prose }
	err := json.Unmarshal(data, &blocks)
	for _, block := range blocks {
		*p += block.Text + block.Content + "\n"
	}
	return err
}

package agents

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type verb string

const (
	say   verb = "say"
	shell verb = "shell"
	mcp   verb = "mcp"
	tool  verb = "tool"
	fail  verb = "fail"
	hang  verb = "hang"
)

// A step is one model response.
type step struct {
	verb verb
	text string
}

type rule struct {
	trigger *regexp.Regexp
	steps   []step
}

type script []rule

// An utterance is one entry of a conversation: a response of the model, or
// anything that the model was told.
type utterance struct {
	byModel bool
	text    string
}

func parseScript(source string) (script, error) {
	var rules script
	for i, line := range strings.Split(source, "\n") {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case word == "" || word[0] == '#':
		case word == "on":
			trigger, err := regexp.Compile(rest)
			if err != nil {
				return nil, fmt.Errorf("script line %d: %w", i+1, err)
			}
			rules = append(rules, rule{trigger: trigger})
		case !slices.Contains([]verb{say, shell, mcp, tool, fail, hang}, verb(word)):
			return nil, fmt.Errorf("script line %d: unknown step %q; use say, shell, mcp, tool, fail or hang", i+1, word)
		case len(rules) == 0:
			return nil, fmt.Errorf("script line %d: %s comes before any \"on REGEXP\"", i+1, word)
		default:
			last := &rules[len(rules)-1]
			last.steps = append(last.steps, step{verb(word), rest})
		}
	}
	return rules, nil
}

// next picks the response from the conversation alone, so that one server can
// play any number of agents, and retries and resumed conversations need no care.
func (s script) next(conversation []utterance) step {
	responses := 0
	for _, said := range slices.Backward(conversation) {
		if said.byModel {
			responses++
			continue
		}
		matched, groups := s.lastMatch(said.text)
		if matched == nil {
			continue
		}
		if responses >= len(matched.steps) {
			break
		}
		next := matched.steps[responses]
		for i, group := range groups {
			next.text = strings.ReplaceAll(next.text, fmt.Sprintf("${%d}", i), group)
		}
		return next
	}
	return step{say, "Nothing more to do."}
}

// lastMatch finds the rule whose match ends latest in text, for agents join
// messages that arrive together. The earlier rule wins a tie.
func (s script) lastMatch(text string) (matched *rule, groups []string) {
	end := -1
	for i := range s {
		spans := s[i].trigger.FindAllStringIndex(text, -1)
		if last := len(spans) - 1; last >= 0 && spans[last][1] > end {
			matched, end = &s[i], spans[last][1]
			groups = s[i].trigger.FindAllStringSubmatch(text, -1)[last]
		}
	}
	return matched, groups
}

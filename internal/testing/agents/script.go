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
	drop  verb = "drop"

	apiError verb = "error"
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
		case !slices.Contains([]verb{say, shell, mcp, tool, fail, apiError, drop, hang}, verb(word)):
			return nil, fmt.Errorf("script line %d: unknown step %q; use say, shell, mcp, tool, fail, error, drop or hang", i+1, word)
		case len(rules) == 0:
			return nil, fmt.Errorf("script line %d: %s comes before any \"on REGEXP\"", i+1, word)
		default:
			next, last := step{verb(word), rest}, &rules[len(rules)-1]
			if _, err := next.failure(); next.fails() && err != nil {
				return nil, fmt.Errorf("script line %d: %w", i+1, err)
			}
			last.steps = append(last.steps, next)
		}
	}
	return rules, nil
}

// An occasion is a step of the rule that some words selected.
type occasion struct {
	words string
	step  int
}

// next picks the response from the conversation, so that one server can play any
// number of agents, and retries and resumed conversations need no care. A failure
// leaves no trace there, so holds says whether one is still due.
func (s script) next(conversation []utterance, holds func(occasion, step) bool) step {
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
		for i, next := range matched.steps {
			if responses == 0 && (!next.fails() || holds(occasion{groups[0], i}, next)) {
				return next.with(groups)
			}
			if !next.fails() {
				responses--
			}
		}
		break
	}
	return step{say, "Nothing more to do."}
}

func (s step) with(groups []string) step {
	for i, group := range groups {
		s.text = strings.ReplaceAll(s.text, fmt.Sprintf("${%d}", i), group)
	}
	return s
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

package holder

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
)

type compiledPattern struct {
	protocol.Pattern
	re *regexp.Regexp
}

// CheckPatterns returns the error that a holder would fail with.
func CheckPatterns(patterns []protocol.Pattern) error {
	_, err := compilePatterns(patterns)
	return err
}

func compilePatterns(patterns []protocol.Pattern) ([]compiledPattern, error) {
	var compiled []compiledPattern
	for _, p := range patterns {
		re, err := regexp.Compile(p.Regexp)
		if err != nil {
			return nil, fmt.Errorf("pattern %q: %w", p.Regexp, err)
		}
		if err := protocol.CheckState(p.State); err != nil {
			return nil, fmt.Errorf("pattern %q: %w", p.Regexp, err)
		}
		compiled = append(compiled, compiledPattern{p, re})
	}
	return compiled, nil
}

// gateLimit keeps a gate that a new version of the program never matches from stopping it for good.
const gateLimit = time.Minute

func isGate(p compiledPattern) bool { return p.Gate }

func (h *holder) openGates() { h.patterns = slices.DeleteFunc(h.patterns, isGate) }

// readPatterns drops each gate that matches, and gives the claim of the other patterns.
func (h *holder) readPatterns() claim {
	s := h.screen
	whole := sync.OnceValue(func() string { return strings.Join(picture.PlainLines(picture.AppendRows(nil, s)), "\n") })
	textFor := func(p compiledPattern) string {
		switch {
		case p.Screen:
			return whole()
		case p.Title:
			return s.Title()
		default:
			return picture.CursorLine(s)
		}
	}
	// A program that no longer takes pastes is starting itself again, below its old screen.
	restarts := h.tookPastes && !s.Modes().BracketedPaste
	h.tookPastes = h.tookPastes || s.Modes().BracketedPaste
	h.patterns = slices.DeleteFunc(h.patterns, func(p compiledPattern) bool { return p.Gate && !restarts && p.re.MatchString(textFor(p)) })
	c := firstMatch(h.patterns, textFor)
	if c.state == protocol.Idle && slices.ContainsFunc(h.patterns, isGate) {
		c.state = protocol.Working
		if h.gateTimer == nil {
			h.gateTimer = time.AfterFunc(gateLimit, func() { h.locked(func() { h.openGates(); h.matchPatterns() }) })
		}
	}
	return c
}

func firstMatch(patterns []compiledPattern, textFor func(compiledPattern) string) (otherwise claim) {
	for _, p := range patterns {
		if p.Gate {
			continue
		}
		text := textFor(p)
		if !p.Screen || p.State != protocol.NeedsInput {
			otherwise = claim{state: protocol.Working, source: protocol.FromPattern}
		}
		// A pattern may or may not spell out the blank after a prompt.
		if !p.re.MatchString(text) && !p.re.MatchString(strings.TrimRight(text, " ")) {
			continue
		}
		if p.State != protocol.NeedsInput {
			return claim{state: p.State, source: protocol.FromPattern}
		}
		if p.Screen {
			text = strings.Join(strings.FieldsFunc(p.re.FindString(text), isFrame), " ")
		}
		return claim{state: protocol.NeedsInput, source: protocol.FromPattern, text: protocol.ReportText(text)}
	}
	return otherwise
}

// isFrame is true of white space, and of the lines that boxes are drawn with.
func isFrame(r rune) bool { return unicode.IsSpace(r) || r >= '─' && r <= '▟' }

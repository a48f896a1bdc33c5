package holder

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/screen"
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

func matchPatterns(patterns []compiledPattern, s *screen.Screen) (otherwise claim) {
	whole := sync.OnceValue(func() string { return strings.Join(picture.PlainLines(picture.AppendRows(nil, s)), "\n") })
	for _, p := range patterns {
		var text string
		switch {
		case p.Screen:
			text = whole()
		case p.Title:
			text = s.Title()
		default:
			text = picture.CursorLine(s)
		}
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

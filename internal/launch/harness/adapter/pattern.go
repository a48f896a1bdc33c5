package adapter

import (
	"fmt"
	"slices"
	"strings"

	"shepherd/internal/text/expression"
	"shepherd/pane"
)

// PatternPlaces are where a pattern can look, in the order in which they are tried.
var PatternPlaces = []string{"screen", "line", "title"}

// ParsePatterns reads each STATE=REGEX that the flag or key with this name gave for a place.
func ParsePatterns(name, place string, texts []string) (patterns []pane.Pattern, err error) {
	var all []string
	for _, text := range texts {
		state, regex, ok := strings.Cut(text, "=")
		if !ok || !slices.Contains([]pane.State{pane.Working, pane.Idle, pane.NeedsInput}, pane.State(state)) {
			return nil, fmt.Errorf("%s takes STATE=REGEX, with working, idle or needs_input as the state, not %.200q", name, text)
		}
		all = append(all, regex)
		patterns = append(patterns, pane.Pattern{State: pane.State(state), Regexp: regex, Title: place == "title", Screen: place == "screen"})
	}
	if err := expression.Check(all...); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return patterns, nil
}

// PlaceOf says where a pattern looks.
func PlaceOf(p pane.Pattern) string {
	return PatternPlaces[slices.Index([]bool{p.Screen, !p.Title, true}, true)]
}

// OrderPatterns sorts by place, and keeps the order within one.
func OrderPatterns(patterns []pane.Pattern) []pane.Pattern {
	slices.SortStableFunc(patterns, func(a, b pane.Pattern) int {
		return slices.Index(PatternPlaces, PlaceOf(a)) - slices.Index(PatternPlaces, PlaceOf(b))
	})
	return patterns
}

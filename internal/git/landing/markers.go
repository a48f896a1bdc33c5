package landing

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"shepherd/internal/text/lazy"
)

var (
	ownMarker = lazy.Regexp(`(?m)^(<+ ` + targetLabel + `|>+ ` + workLabel + `)[0-9a-f]{40}`)
	ownStart  = lazy.Regexp(`(?m)^<{7,} ` + targetLabel)
	anyMarker = lazy.Regexp(`(?m)^(<{7}|>{7}|\|{7}) `)
	divider   = lazy.Regexp(`(?m)^(={7}\r?$|\|{7} )`)
	// asideSuffix ends the name that git gives a file when a folder has taken its own.
	asideSuffix = lazy.Regexp(`~(` + targetLabel + `|` + workLabel + `)[0-9a-f]+$`)
)

// markerLines is wider than the patterns above, and picks the files to read.
const markerLines = `^(<+ shepherd-|>+ shepherd-|<{7}|>{7}|\|{7}|={7})`

// leftMarkers lists the files in which an earlier conflict is not resolved.
func (l *landing) leftMarkers(p plan, s start, t target) []string {
	switch {
	case p.tree == t.tree:
		return nil
	case len(p.conflicts) > 0: // the plan has new markers, and must not bury old ones in them
		return l.markers(s.Base, s.Tree)
	}
	return l.markers(t.tree, p.tree)
}

// markers lists the files that have gained conflict markers. A landing's own
// count anywhere. Others may be a test's data, so they count only in a file
// that was there without any, and that conflict-marker-size does not exempt.
func (l *landing) markers(from, to string) (paths []string) {
	for _, c := range l.diff(from, to, "--text", "-G"+markerLines) {
		before, after := l.content(c.from), l.content(c.to)
		dividers, conflicted := l.record.Folded.Dividers[c.path]
		if count(ownMarker(), after) > count(ownMarker(), before) ||
			conflicted && count(divider(), after) > max(dividers, count(divider(), before)) ||
			!c.from.isAbsent() && anyMarker().MatchString(after) && !anyMarker().MatchString(before) && !l.isExempt(c.path) {
			paths = append(paths, c.path)
		}
	}
	return paths
}

func (l *landing) isExempt(path string) bool {
	fields := splitZero(l.git("check-attr", "-z", "conflict-marker-size", "--", path))
	return len(fields) == 3 && !slices.Contains([]string{"unspecified", "7"}, fields[2])
}

// dividersIn counts, in each file with markers, the lines that only look like
// the middle of a conflict. Any more than that are left over from one.
func (l *landing) dividersIn(p plan) map[string]int {
	counts := map[string]int{}
	conflicted, _ := partition(l.diff(p.tip.tree, p.tree), p.conflicts)
	for _, c := range conflicted {
		text := l.content(c.to)
		if n := count(ownStart(), text); n > 0 {
			counts[c.path] = count(divider(), text) - n - strings.Count(text, "\n||||||| ")
		}
	}
	return counts
}

func setAside(conflicts []string) []string {
	return slices.DeleteFunc(slices.Clone(conflicts), func(path string) bool { return !asideSuffix().MatchString(path) })
}

func withOwnNames(conflicts []string) (paths []string) {
	for _, path := range conflicts {
		paths = appendNew(paths, asideSuffix().ReplaceAllString(path, ""))
	}
	return paths
}

func (l *landing) isGone(path string) bool { return !exists(filepath.Join(l.w.Path, path)) }

func (l *landing) content(e entry) string {
	if e.isAbsent() || e.isSubmodule() {
		return ""
	}
	return l.git("cat-file", "blob", e.id)
}

func count(pattern *regexp.Regexp, text string) int {
	return len(pattern.FindAllStringIndex(text, -1))
}

func markersReason(paths []string) string {
	return fmt.Sprintf("conflict markers are left in %s; remove them, or if such lines belong there, give the file conflict-marker-size=32 in .gitattributes", list(paths))
}

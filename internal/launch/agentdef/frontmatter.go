package agentdef

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Errors in this file start with a line number, for the caller to put the path before.

// entry is a key of the front matter with its value.
type entry struct {
	key   string
	value *yaml.Node
	line  int
}

// splitDocument returns a Markdown file's front matter and body. Beside an
// error it returns the entries that it could read.
func splitDocument(content []byte) (entries []entry, body string, err error) {
	lines := splitLines(content)
	if i := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) }); i >= 0 {
		return nil, "", fmt.Errorf("%d: not UTF-8 text; save it as UTF-8", i+1)
	}
	start, end, err := findFrontMatter(lines)
	if err != nil {
		return nil, "", err
	}
	if start > 0 {
		front := lines[start:end]
		if entries, err = parseYAML(front, start+1); err != nil {
			entries, err = parseLoosely(front, start+1)
		}
	}
	return entries, joinBody(lines[end+1:]), err
}

func splitLines(content []byte) []string {
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)), "\n")
}

func joinBody(lines []string) string { return strings.TrimSpace(strings.Join(lines, "\n")) }

// withoutCodeFence undoes the fence that a file is left in when it is copied out of a chat.
// That may hold the whole file, or the front matter alone, with or without its own lines of ---.
func withoutCodeFence(content []byte) (bare []byte, fenced bool) {
	lines := splitLines(content)
	hasText := func(line string) bool { return strings.TrimSpace(line) != "" }
	open := slices.IndexFunc(lines, hasText)
	if open < 0 {
		return nil, false
	}
	opener := strings.TrimSpace(lines[open])
	fence := opener[:len(opener)-len(strings.TrimLeft(opener, "`~"))]
	next := slices.IndexFunc(lines[open+1:], hasText) + open + 1
	if len(fence) < 3 || next == open || strings.TrimSpace(lines[next]) != "---" && !startsWithKnownKey(lines[next]) {
		return nil, false
	}
	closes := func(line string) bool { return strings.TrimSpace(line) == fence }
	closer, last := slices.IndexFunc(lines[next:], closes)+next, len(lines)-1
	for !hasText(lines[last]) {
		last--
	}
	mark := ""
	switch {
	case startsWithKnownKey(lines[next]):
		mark = "---"
	case closer > next && strings.TrimSpace(lines[closer-1]) != "---" && closes(lines[last]):
		closer = last // the body has fences of its own
	}
	if lines[open] = mark; closer > next {
		lines[closer] = mark
	}
	return []byte(strings.Join(lines, "\n")), true
}

// findFrontMatter returns the range of lines between the fences, or 0 and -1.
func findFrontMatter(lines []string) (start, end int, err error) {
	isFence := func(line string) bool { return strings.TrimRightFunc(line, unicode.IsSpace) == "---" }
	first := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if first < 0 {
		return 0, -1, nil
	}
	if !isFence(strings.TrimSpace(lines[first])) {
		// Taken for prose, misplaced front matter would lose its restrictions unseen.
		for i := first; i < len(lines) && !strings.HasPrefix(lines[i], "```"); i++ {
			if key, _, ok := cutKey(lines[i]); ok && setter(plainKey(key)) != nil && key == strings.ToLower(key) &&
				(i == first || strings.HasPrefix(lines[i-1], "--")) {
				return 0, -1, fmt.Errorf("%d: front matter must start the file, between two lines of ---", i+1)
			}
		}
		return 0, -1, nil
	}
	start = first + 1
	length := slices.IndexFunc(lines[start:], func(line string) bool { return isFence(line) || line == "..." })
	if length < 0 {
		return 0, -1, fmt.Errorf("%d: the front matter never ends; close it with a line of ---", start)
	}
	return start, start + length, nil
}

var errNoKey = errors.New(`expected "key: value"`)

// parseYAML reads lines that are one valid mapping, and begin at firstLine.
func parseYAML(lines []string, firstLine int) ([]entry, error) {
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines, "\n") + "\n"))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		// The parser's own line numbers are often those of a neighbour.
		cause := strings.TrimPrefix(err.Error(), "yaml: ")
		if _, rest, ok := strings.Cut(cause, ": "); ok && strings.HasPrefix(cause, "line ") {
			cause = rest
		}
		return nil, fmt.Errorf("not valid YAML (%s); check its quotes, brackets and indentation", cause)
	}
	// The decoder stops without complaint at a line indented less than the first.
	mapping := document.Content[0]
	if mapping.Kind != yaml.MappingNode || !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return nil, errNoKey
	}
	var entries []entry
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		if key.ShortTag() == "!!merge" {
			return nil, errors.New("merge keys are not read; write the keys out")
		}
		if value.Kind == yaml.AliasNode {
			value = value.Alias
		}
		entries = append(entries, entry{key.Value, value, firstLine + key.Line - 1})
	}
	return entries, nil
}

// parseLoosely reads front matter that is not YAML as a whole, a key at a time.
// That finds the line at fault, and forgives what agents forgive.
func parseLoosely(lines []string, firstLine int) (entries []entry, err error) {
	for at := 0; at < len(lines); {
		block := lines[at : at+blockLength(lines[at:])]
		found, cause := parseBlock(block, firstLine+at)
		if cause != nil && err == nil {
			err = fmt.Errorf("%d: %w", firstLine+at, cause)
		}
		entries = append(entries, found...)
		at += len(block)
	}
	return entries, err
}

// blockLength counts the lines that belong to the first.
func blockLength(lines []string) int {
	key, _, _ := cutKey(lines[0])
	length := 1
	// Generated descriptions hold examples whose lines are not indented.
	for i := 1; plainKey(key) == "description" && i < len(lines) && !startsWithKnownKey(lines[i]); i++ {
		if strings.Contains(lines[i], "</example>") {
			length = i + 1
		}
	}
	for length < len(lines) && (lines[length] == "" || strings.IndexAny(lines[length], " \t#-]}") == 0) {
		length++
	}
	return length
}

func parseBlock(block []string, line int) ([]entry, error) {
	tidy := make([]string, len(block))
	for i, text := range block {
		rest := strings.TrimLeft(text, " \t")
		tidy[i] = strings.ReplaceAll(text[:len(text)-len(rest)], "\t", "  ") + rest
	}
	key, text, hasKey := cutKey(block[0])
	if hasKey {
		tidy[0] = key + ": " + text
	}
	entries, err := parseYAML(tidy, line)
	if err == nil && len(entries) <= 1 || !hasKey {
		return entries, err
	}
	// What is left may be text that its author did not quote. A key on a
	// following line is rather a slip of indentation.
	if !isUnquotedText(text) || slices.ContainsFunc(block[1:], startsWithKnownKey) {
		return entries, err
	}
	for _, more := range block[1:] {
		if more = strings.TrimSpace(more); more != "" && more[0] != '#' {
			text += " " + more
		}
	}
	return []entry{{key, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}, line}}, nil
}

// cutKey splits a line that starts with a key, with or without a space after
// the colon.
func cutKey(line string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(line, ":")
	key = strings.TrimRight(key, " \t")
	ok = ok && key != "" && !strings.ContainsFunc(key, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
	})
	return key, strings.TrimSpace(value), ok
}

func startsWithKnownKey(line string) bool {
	key, _, ok := cutKey(strings.TrimSpace(line))
	return ok && setter(plainKey(key)) != nil
}

// isUnquotedText tells `"Fast" reviews` and `[WIP] reviews` from a quote or a
// list that was never closed.
func isUnquotedText(text string) bool {
	if text == "" || text[0] == '#' {
		return false
	}
	opener := strings.IndexByte(`"'[{`, text[0])
	return opener < 0 || strings.Contains(text[1:], `"']}`[opener:opener+1])
}

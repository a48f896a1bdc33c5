// Package tomlfile reads a TOML file a line at a time, so that an error can name
// its line. It uses the parser rather than the decoder, which forgets those.
package tomlfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
)

// MaxKeys bounds a file, as each key takes time in proportion to those before it.
const MaxKeys = 1000

// An Entry is an assignment, or the heading of a section.
type Entry struct {
	Key   string         // with dots between its parts, and its section's in front
	Value *unstable.Node // nil for a heading
	Where string         // PATH:LINE
}

// Each visits the entries in order. An error in the syntax ends with example, which is a good line.
func Each(path string, content []byte, example string, visit func(Entry) error) error {
	var parser unstable.Parser
	parser.Reset(content)
	where := func(raw unstable.Range) string {
		return fmt.Sprintf("%s:%d", path, parser.Shape(raw).Start.Line)
	}
	var section string
	var seen []string
	for parser.NextExpression() {
		node := parser.Expression()
		key, raw := keyOf(node)
		entry := Entry{Key: key, Where: where(raw)}
		if node.Kind == unstable.KeyValue {
			entry.Key, entry.Value = section+key, node.Value()
		} else {
			section = key + "."
		}
		if slices.Contains(seen, entry.Key) {
			return fmt.Errorf("%s: %s is set twice; remove one", entry.Where, entry.Key)
		}
		if seen = append(seen, entry.Key); len(seen) > MaxKeys {
			return fmt.Errorf("%s: more than %d keys; remove some", entry.Where, MaxKeys)
		}
		if err := visit(entry); err != nil {
			return err
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		raw, cause := parser.Range(syntax.Highlight), syntax.Message
		// The parser would name a curly quote or a no-break space by its first byte.
		if r, width := utf8.DecodeRune(content[raw.Offset:]); width > 1 {
			cause = fmt.Sprintf("unexpected %#U", r)
		}
		return fmt.Errorf("%s: not valid TOML (%s); a line looks like: %s", where(raw), cause, example)
	}
	return parser.Error()
}

func keyOf(node *unstable.Node) (name string, raw unstable.Range) {
	var parts []string
	for key := node.Key(); key.Next(); {
		parts, raw = append(parts, string(key.Node().Data)), key.Node().Raw
	}
	return strings.Join(parts, "."), raw
}

// Text gives a single value as it was written, or false for a list or a table.
func (e Entry) Text() (text string, single bool) {
	switch e.Value.Kind {
	case unstable.Array, unstable.InlineTable:
		return "", false
	case unstable.Integer:
		return strings.ReplaceAll(string(e.Value.Data), "_", ""), true
	default:
		return string(e.Value.Data), true
	}
}

// List gives a list of single values, or false for anything else.
func (e Entry) List() (texts []string, ok bool) {
	if e.Value.Kind != unstable.Array {
		return nil, false
	}
	texts = []string{}
	for items := e.Value.Children(); items.Next(); {
		text, single := Entry{Value: items.Node()}.Text()
		if !single {
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, true
}

// Members gives the entries of a table in braces, or e alone if it is none.
func (e Entry) Members() (members []Entry) {
	if e.Value.Kind != unstable.InlineTable {
		return []Entry{e}
	}
	for pairs := e.Value.Children(); pairs.Next(); {
		key, _ := keyOf(pairs.Node())
		members = append(members, Entry{e.Key + "." + key, pairs.Node().Value(), e.Where})
	}
	return members
}

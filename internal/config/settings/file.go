package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"

	"shepherd/internal/config/trust"
)

const fileName = "config.toml"

func (s *Settings) loadUser(dir string) error {
	if dir == "" {
		return nil
	}
	path := filepath.Join(dir, fileName)
	content, err := trust.ReadText(path)
	if trust.Absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	return parseFile(path, content, layerUser, s.apply)
}

// loadProject reads the nearest of the project's settings files.
func (s *Settings) loadProject() error {
	for _, dir := range s.Project.Dirs {
		path := filepath.Join(dir, ".shepherd", fileName)
		content, err := trust.ReadText(path)
		if trust.Absent(err) {
			continue
		} else if err != nil {
			return err
		}
		s.projectFile = trust.File{Project: s.Project.Root, Path: path, Content: content}
		return parseFile(path, content, LayerProject, s.applyFromProject)
	}
	return nil
}

// applyFromProject holds back the settings that choose a command.
func (s *Settings) applyFromProject(a assignment) error {
	switch a.name {
	case "harness", "setup", "teardown", "check":
		s.untrusted = append(s.untrusted, a)
	case "notify":
		s.projectNotify = a
	default:
		return s.apply(a)
	}
	return nil
}

// parseFile hands each assignment in a file to apply. It uses the TOML parser
// rather than the decoder, which forgets the line that a value was on.
func parseFile(path string, content []byte, layer Layer, apply func(assignment) error) error {
	var parser unstable.Parser
	parser.Reset(content)
	where := func(raw unstable.Range) string {
		return fmt.Sprintf("%s:%d", path, parser.Shape(raw).Start.Line)
	}
	var seen []string
	for parser.NextExpression() {
		node := parser.Expression()
		name, raw := keyOf(node)
		if node.Kind != unstable.KeyValue {
			return fmt.Errorf("%s: settings have no sections; remove the line that names %.80q", where(raw), name)
		}
		if slices.Contains(seen, name) {
			return fmt.Errorf("%s: %s is set twice; remove one", where(raw), name)
		}
		seen = append(seen, name)
		text, ok := textOf(node.Value())
		if !ok {
			return fmt.Errorf("%s: %.80q takes one value, not a list or a table", where(raw), name)
		}
		if err := apply(assignment{name, text, Source{layer, where(raw)}}); err != nil {
			return err
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		raw, cause := parser.Range(syntax.Highlight), syntax.Message
		// The parser would name a curly quote or a no-break space by its first byte.
		if r, width := utf8.DecodeRune(content[raw.Offset:]); width > 1 {
			cause = fmt.Sprintf("unexpected %#U", r)
		}
		return fmt.Errorf(`%s: not valid TOML (%s); a line looks like: stale_after = "5m"`, where(raw), cause)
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

func textOf(value *unstable.Node) (text string, scalar bool) {
	switch value.Kind {
	case unstable.Array, unstable.InlineTable:
		return "", false
	case unstable.Integer:
		return strings.ReplaceAll(string(value.Data), "_", ""), true
	default:
		return string(value.Data), true
	}
}

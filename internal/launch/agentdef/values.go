package agentdef

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

func scalar(node *yaml.Node) (string, error) {
	if node.Kind != yaml.ScalarNode {
		return "", errors.New("needs one value, not a list or a mapping; put text in quotes")
	}
	return strings.TrimSpace(node.Value), nil
}

func prose(node *yaml.Node) (string, error) {
	text, err := scalar(node)
	return printable(text), err
}

// word reads a value that becomes a program's argument, and so must not pass
// for a flag.
func word(node *yaml.Node) (string, error) {
	text, err := scalar(node)
	if strings.HasPrefix(text, "-") || text != printable(text) {
		return "", fmt.Errorf("%.80q is not a name", text)
	}
	return text, err
}

func count(node *yaml.Node) (int, error) {
	number, err := strconv.Atoi(strings.TrimSpace(node.Value))
	if err != nil || number < 0 {
		return 0, errors.New("use a whole number, 0 or more")
	}
	return number, nil
}

func is(node *yaml.Node, words ...string) bool {
	return slices.Contains(words, strings.ToLower(strings.TrimSpace(node.Value)))
}

func isOn(node *yaml.Node) bool  { return is(node, "true", "yes", "on") }
func isOff(node *yaml.Node) bool { return is(node, "false", "no", "off", "none") }

func toggle(node *yaml.Node) (bool, error) {
	if !isOn(node) && !isOff(node) {
		return false, errors.New("use true or false")
	}
	return isOn(node), nil
}

// items reads a list of scalars, or a lone one.
func items(node *yaml.Node) ([]string, error) {
	list := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		list = node.Content
	}
	texts := make([]string, len(list))
	for i, item := range list {
		if item.Kind != yaml.ScalarNode {
			return nil, errors.New("needs a list of plain values, such as [a, b]; put one with a colon in quotes")
		}
		texts[i] = item.Value
	}
	return texts, nil
}

// names reads a list, or names with commas or spaces between them. A name may
// have a scope in brackets, as Bash(git add, git commit) has.
func names(node *yaml.Node) ([]string, error) {
	texts, err := items(node)
	if err != nil {
		return nil, err
	}
	found, depth := []string{}, 0
	var name strings.Builder
	for _, r := range strings.Join(texts, ", ") + "," {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case depth == 0 && (r == ',' || unicode.IsSpace(r)):
			if name.Len() > 0 {
				found = append(found, name.String())
			}
			name.Reset()
			continue
		}
		name.WriteRune(r)
	}
	if depth != 0 {
		return nil, errors.New("its brackets do not match")
	}
	for _, name := range found {
		bare, _, _ := strings.Cut(name, "(")
		if bare == "" || strings.HasPrefix(bare, "-") || strings.ContainsAny(bare, `"'[];`) || name != printable(name) {
			return nil, fmt.Errorf("%.80q is not a name; separate names with commas", name)
		}
	}
	return found, nil
}

// argv reads an argument list. A string of plain words is one too, and any other
// string is a shell line.
func argv(node *yaml.Node) ([]string, error) {
	args, err := items(node)
	if err != nil {
		return nil, err
	}
	if len(args) == 0 || strings.TrimSpace(args[0]) == "" {
		return nil, errors.New("names no program")
	}
	if node.Kind == yaml.SequenceNode {
		return args, nil
	}
	line := strings.TrimSpace(args[0])
	words := strings.Fields(line)
	if strings.ContainsAny(line, "|&;<>()$`\\\"'*?[]#~\n") || strings.Contains(words[0], "=") {
		return []string{"sh", "-c", line, "sh"}, nil
	}
	return words, nil
}

// printable makes a stranger's text one line that a terminal only shows.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control)
	}), " ")
}

package adapter

import (
	"slices"
	"strings"
)

// A Syntax tells a program's flags and their values from its prompt. Each field
// is a list of flags with spaces between. One that is in none is taken for Optional.
type Syntax struct {
	Switches string // take no value
	Valued   string // take the next word, whatever it is
	Optional string // take the next word, unless that is a flag
	Lists    string // take all the words up to the next flag
	// Opening are those among them that choose a conversation or add to its first message.
	Opening string
	// Folder are those among them that move it to another folder.
	Folder string
	// NoValue starts the words that an Optional flag leaves alone.
	NoValue string
	// NoPrompt says that the words beside the flags are no prompt, and so last too.
	NoPrompt bool
}

// Lasting returns the arguments that are to hold for a conversation that is resumed: the flags, but for the Opening ones.
func (s Syntax) Lasting(args []string) []string {
	flags, others := s.Split(args)
	if s.NoPrompt {
		flags = slices.Insert(flags, 0, slices.Collect(slices.Chunk(others, 1))...)
	}
	return slices.Concat(slices.DeleteFunc(flags, func(flag []string) bool { return among(s.Opening, nameOf(flag[0])) })...)
}

// Spaced gives the same arguments with each short flag and its value as words of their own: -ab is -a -b, and -sX is -s X.
func (s Syntax) Spaced(args []string) (spaced []string) {
	for len(args) > 0 && args[0] != "--" {
		word, n := args[0], 1
		joined := isFlag(word) && word[1] != '-' && !s.knows(word) && len(word) > 2
		switch {
		case joined && among(s.Switches, word[:2]):
			args = slices.Concat([]string{word[:2], "-" + word[2:]}, args[1:])
		case joined && among(s.Valued, word[:2]):
			args, n = slices.Concat([]string{word[:2], strings.TrimPrefix(word[2:], "=")}, args[1:]), 2
		case isFlag(word):
			n += s.countValues(word, args[1:])
		}
		spaced, args = append(spaced, args[:n]...), args[n:]
	}
	return append(spaced, args...)
}

// Value gives that of the last of these flags among the arguments.
func (s Syntax) Value(args []string, names ...string) string {
	values, _ := s.Take(args, func(name, _ string) bool { return slices.Contains(names, name) })
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// Take removes each flag with one value that is wanted, and gives those values in order.
func (s Syntax) Take(args []string, wanted func(name, value string) bool) (values, rest []string) {
	for len(args) > 0 && args[0] != "--" {
		n := 1
		if isFlag(args[0]) {
			n += s.countValues(args[0], args[1:])
		}
		name, value, hasValue := strings.Cut(args[0], "=")
		if n == 2 {
			value, hasValue = args[1], true
		}
		if isFlag(name) && hasValue && wanted(name, value) {
			values = append(values, value)
		} else {
			rest = append(rest, args[:n]...)
		}
		args = args[n:]
	}
	return values, append(rest, args...)
}

// Split gives each flag with its values, and the other words.
func (s Syntax) Split(args []string) (flags [][]string, others []string) {
	for len(args) > 0 {
		word, rest := args[0], args[1:]
		switch {
		case word == "--":
			return flags, append(others, rest...)
		case !isFlag(word):
			others, args = append(others, word), rest
		case s.knows(nameOf(word)) || word[1] == '-' || !s.knows(word[:2]):
			n := 1 + s.countValues(word, rest)
			flags, args = append(flags, args[:n]), args[n:]
		case among(s.Switches, word[:2]): // -ab is -a -b
			flags, args = append(flags, []string{word[:2]}), append([]string{"-" + word[2:]}, rest...)
		case among(s.Opening, word[:2]): // -rVALUE
			flags, args = append(flags, []string{word[:2], word[2:]}), rest
		default:
			flags, args = append(flags, args[:1]), rest
		}
	}
	return flags, others
}

func (s Syntax) countValues(flag string, rest []string) int {
	switch {
	case len(rest) == 0 || strings.Contains(flag, "=") || among(s.Switches, flag):
		return 0
	case among(s.Valued, flag):
		return 1
	case among(s.Lists, flag):
		if next := slices.IndexFunc(rest[1:], isFlag); next >= 0 {
			return 1 + next
		}
		return len(rest)
	case isFlag(rest[0]) || s.NoValue != "" && strings.HasPrefix(rest[0], s.NoValue):
		return 0
	default:
		return 1
	}
}

func (s Syntax) knows(flag string) bool {
	return among(s.Switches, flag) || among(s.Valued, flag) || among(s.Optional, flag) || among(s.Lists, flag)
}

func among(flags, flag string) bool { return slices.Contains(strings.Fields(flags), flag) }

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

func nameOf(flag string) string {
	name, _, _ := strings.Cut(flag, "=")
	return name
}

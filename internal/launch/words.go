package launch

import (
	"encoding/base64"
	"strings"

	"shepherd/internal/config/home"
)

// Words are arguments or variables. They need not be UTF-8, which JSON would force on them.
type Words []string

// Bytes gives the words, each ended by a zero byte.
func (w Words) Bytes() (joined []byte) {
	for _, word := range w {
		joined = append(append(joined, word...), 0)
	}
	return joined
}

// WordsOf undoes Bytes, and drops what follows the last zero byte.
func WordsOf(joined []byte) Words {
	words := strings.Split(string(joined), "\x00")
	return words[:len(words)-1]
}

// MarshalText is Bytes in base64.
func (w Words) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, w.Bytes()), nil
}

// UnmarshalText undoes MarshalText.
func (w *Words) UnmarshalText(text []byte) error {
	joined, err := base64.StdEncoding.AppendDecode(nil, text)
	*w = WordsOf(joined)
	return err
}

// Lookup returns the last value of a variable.
func (w Words) Lookup(name string) (value string, found bool) {
	for _, entry := range w {
		if v, ok := strings.CutPrefix(entry, name+"="); ok {
			value, found = v, true
		}
	}
	return value, found
}

// With returns the variables with each KEY=VALUE of changes in place of the old one.
func (w Words) With(changes ...string) Words {
	for _, change := range changes {
		name, _, _ := strings.Cut(change, "=")
		w = append(home.Without(w, name), change)
	}
	return w
}

// ShellLine writes a command as a person would type it.
func (w Words) ShellLine() string {
	quoted := make([]string, len(w))
	for i, word := range w {
		if quoted[i] = word; word == "" || strings.ContainsAny(word, " \t\r\n\"'`$\\|&;<>()*?[]{}#~!") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Only returns the variables with these names.
func (w Words) Only(names []string) (kept Words) {
	for _, name := range names {
		if value, found := w.Lookup(name); found {
			kept = append(kept, name+"="+value)
		}
	}
	return kept
}

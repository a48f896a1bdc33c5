package verbs

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"unicode/utf8"

	"shepherd/internal/text/plain"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/statusline"
)

// logPiece is some output, as --json prints it. That of one child alone does not name it.
type logPiece struct {
	Child   string `json:"child,omitempty"`
	ChildID string `json:"childId,omitempty"`
	Text    string `json:"text"`
}

// jsonPieces prints each write as a JSON object.
type jsonPieces struct {
	// partial is the start of a character that the next write completes.
	partial []byte
}

func (j *jsonPieces) Write(output []byte) (int, error) {
	text := slices.Concat(j.partial, output)
	whole := len(text)
	for back := 1; back < utf8.UTFMax && back <= len(text); back++ {
		if at := len(text) - back; utf8.RuneStart(text[at]) && !utf8.FullRune(text[at:]) {
			whole = at
		}
	}
	j.partial = text[whole:]
	return len(output), printJSON(logPiece{Text: string(text[:whole])})
}

// sharedOutput prints the lines of several children, each whole and with its child's name.
type sharedOutput struct {
	asJSON bool
	// broken is told of a failed write, which ends the output of all.
	broken func(error)

	mu     sync.Mutex
	colors nameColors
	width  int // of the longest name so far
	text   bytes.Buffer
}

func newSharedOutput(all []session.Runs, asJSON bool, broken func(error)) *sharedOutput {
	o := &sharedOutput{asJSON: asJSON, broken: broken, colors: newNameColors()}
	for _, runs := range all {
		o.prefix(runs.Latest().Name)
	}
	return o
}

func (o *sharedOutput) prefix(name string) string {
	o.width = max(o.width, utf8.RuneCountInString(name))
	return o.colors.paint(name, fmt.Sprintf("%-*s |", o.width, name)) + " "
}

func (o *sharedOutput) writer(child wire.Child) io.Writer {
	return childOutput{o, child.Name, child.ID}
}

type childOutput struct {
	*sharedOutput
	name, id string
}

// Write gives each piece of a very long line a line of its own, so that it keeps no other child waiting.
func (c childOutput) Write(lines []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	prefix, encoder := c.prefix(c.name), plain.JSONEncoder(&c.text)
	for line := range bytes.Lines(lines) {
		if c.asJSON {
			_ = encoder.Encode(logPiece{c.name, c.id, string(line)}) // strings cannot fail
			continue
		}
		c.text.WriteString(prefix)
		c.text.Write(bytes.TrimSuffix(line, []byte("\n")))
		c.text.WriteByte('\n')
	}
	if _, err := c.text.WriteTo(os.Stdout); err != nil {
		c.broken(err)
		return 0, err
	}
	return len(lines), nil
}

// nameColors has the colour of each name so far. It is nil if standard output takes none.
type nameColors map[string]int

func newNameColors() nameColors {
	if format(os.Stdout) != statusline.ANSI {
		return nil
	}
	return nameColors{}
}

func (n nameColors) paint(name, text string) string {
	if n == nil {
		return text
	}
	// Red is left for errors.
	palette := [...]int{36, 33, 32, 35, 34}
	if n[name] == 0 {
		n[name] = palette[len(n)%len(palette)]
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[m", n[name], text)
}

package statusline

import "github.com/fatih/color"

// Format is the language in which colours are written.
type Format string

// The formats. Tmux is for the line of counts alone.
const (
	Plain Format = "plain"
	ANSI  Format = "ansi"
	Tmux  Format = "tmux"
)

// Style says how to draw. Colour only repeats what the words say.
type Style struct {
	Format Format
	ASCII  bool
}

type tone int

const (
	neutral tone = iota
	strong
	faint
	busy
	patient
	urgent
	good
	bad
)

var palette = [...]struct {
	ansi []color.Attribute
	tmux string
}{
	strong:  {[]color.Attribute{color.Bold}, "bold"},
	faint:   {[]color.Attribute{color.Faint}, "dim"},
	busy:    {[]color.Attribute{color.FgCyan}, "fg=cyan"},
	patient: {[]color.Attribute{color.FgYellow}, "fg=yellow"},
	urgent:  {[]color.Attribute{color.FgMagenta, color.Bold}, "fg=magenta,bold"},
	good:    {[]color.Attribute{color.FgGreen}, "fg=green"},
	bad:     {[]color.Attribute{color.FgRed}, "fg=red"},
}

func (s Style) paint(t tone, text string) string {
	switch {
	case t == neutral || text == "":
		return text
	case s.Format == ANSI:
		brush := color.New(palette[t].ansi...)
		brush.EnableColor()
		return brush.Sprint(text)
	case s.Format == Tmux:
		return "#[" + palette[t].tmux + "]" + text + "#[default]"
	default:
		return text
	}
}

func (s Style) glyph(unicode, ascii string) string {
	if s.ASCII {
		return ascii
	}
	return unicode
}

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

// Tone is what a colour means.
type Tone int

// The tones.
const (
	Neutral Tone = iota
	Strong
	Faint
	Busy
	Patient
	Urgent
	Good
	Bad
	Selected
)

var palette = [...]struct {
	ansi []color.Attribute
	tmux string
}{
	Strong:   {[]color.Attribute{color.Bold}, "bold"},
	Faint:    {[]color.Attribute{color.Faint}, "dim"},
	Busy:     {[]color.Attribute{color.FgCyan}, "fg=cyan"},
	Patient:  {[]color.Attribute{color.FgYellow}, "fg=yellow"},
	Urgent:   {[]color.Attribute{color.FgMagenta, color.Bold}, "fg=magenta,bold"},
	Good:     {[]color.Attribute{color.FgGreen}, "fg=green"},
	Bad:      {[]color.Attribute{color.FgRed}, "fg=red"},
	Selected: {[]color.Attribute{color.ReverseVideo}, "reverse"},
}

// Paint colours text, which must be harmless already.
func (s Style) Paint(t Tone, text string) string {
	switch {
	case t == Neutral || text == "":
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

// Glyph picks a symbol or its stand-in.
func (s Style) Glyph(unicode, ascii string) string {
	if s.ASCII {
		return ascii
	}
	return unicode
}

// Separator goes between the phrases of a line.
func (s Style) Separator() string { return s.Glyph(" · ", " | ") }

// Ellipsis ends a text that was cut.
func (s Style) Ellipsis() string { return s.Glyph("…", "~") }

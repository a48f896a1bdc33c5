// Package profile is what a person's terminal has said of itself, which is all
// that a holder promises its child.
package profile

import (
	"cmp"
	"fmt"

	"github.com/charmbracelet/x/ansi"
)

// Profile is a terminal's colours and abilities. What it did not answer is empty.
type Profile struct {
	Colors                Colors `json:",omitzero"`
	CellWidth, CellHeight int    `json:",omitzero"` // in pixels
	KittyKeys             bool   `json:",omitzero"`
	// ExtendedKeys means that it has modifyOtherKeys, which can be translated into the kitty protocol.
	ExtendedKeys bool `json:",omitzero"`
	TrueColor    bool `json:",omitzero"`
	// Guessed means that no terminal has been seen.
	Guessed bool `json:",omitzero"`
}

// Colors are each in the form rgb:RRRR/GGGG/BBBB.
type Colors struct {
	Foreground, Background, Cursor string     `json:",omitzero"`
	Palette                        [16]string `json:",omitzero"`
	Theme                          Theme      `json:",omitzero"`
}

// Theme says whether a terminal's background is light or dark.
type Theme string

// The themes.
const (
	Light Theme = "light"
	Dark  Theme = "dark"
)

// Guess stands in for a terminal until one has been seen. A view can deliver
// its abilities on any terminal, by translating keys and reducing colours.
func Guess() Profile {
	return Profile{Colors: stockColors(Dark), CellWidth: 8, CellHeight: 16, KittyKeys: true, TrueColor: true, Guessed: true}
}

func stockColors(theme Theme) Colors {
	const white, black = "rgb:ffff/ffff/ffff", "rgb:0000/0000/0000"
	colors := Colors{Foreground: white, Background: black, Cursor: white, Theme: theme}
	if theme == Light {
		colors.Foreground, colors.Background, colors.Cursor = black, white, black
	}
	for i := range colors.Palette {
		colors.Palette[i] = standardColor(i)
	}
	return colors
}

func standardColor(index int) string {
	r, g, b, _ := ansi.IndexedColor(index).RGBA()
	return fmt.Sprintf("rgb:%04x/%04x/%04x", r, g, b)
}

// Indexed is one of the 256 colours. Those beyond the palette are the same on all terminals.
func (c *Colors) Indexed(index int) string {
	switch {
	case index < 0 || index > 255 || c.Palette[0] == "":
		return ""
	case index < len(c.Palette):
		return c.Palette[index]
	default:
		return standardColor(index)
	}
}

// WithTheme keeps the terminal's own colours if they are of that theme. Any other text than light and dark changes nothing.
func (p Profile) WithTheme(theme Theme) Profile {
	if theme != Light && theme != Dark {
		return p
	}
	if p.Guessed = false; p.Colors.Theme != theme || p.Colors.Background == "" {
		p.Colors = stockColors(theme)
	}
	return p
}

// After keeps what was known before where this terminal is silent, as tmux is while no client is attached.
func (p Profile) After(earlier Profile) Profile {
	if earlier.Guessed {
		return p
	}
	if p.Colors.Background == "" && (p.Colors.Theme == "" || p.Colors.Theme == earlier.Colors.Theme) {
		p.Colors = earlier.Colors
	}
	p.CellWidth, p.CellHeight = cmp.Or(p.CellWidth, earlier.CellWidth), cmp.Or(p.CellHeight, earlier.CellHeight)
	return p
}

func themeOf(background string) Theme {
	color := ansi.XParseColor(background)
	if color == nil {
		return ""
	}
	if r, g, b, _ := color.RGBA(); 299*r+587*g+114*b > 1000*0x7fff {
		return Light
	}
	return Dark
}

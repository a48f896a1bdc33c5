package screen

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/charmbracelet/x/ansi"

	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/profile"
)

// These queries are about the person's terminal. One that it would not answer is not answered here.

// Terminal is what SetTerminal was last given.
func (s *Screen) Terminal() profile.Profile { return s.terminal }

// SetTerminal says what to answer from now on. A child that wants to know is told of new colours.
func (s *Screen) SetTerminal(terminal profile.Profile) {
	was := s.terminal.Colors
	s.terminal = terminal
	switch now := terminal.Colors; {
	case now == was || now.Theme == "":
	case s.modes.ThemeReports:
		s.reportTheme()
	case s.modes.FocusEvents && now.Background != was.Background:
		s.answer("\x1b[I", "") // Codex and others ask again when they gain the focus
	}
}

// Keyboard is the encoding that the child has asked for.
func (s *Screen) Keyboard() keyboard.Encoding {
	return keyboard.Encoding{AppCursorKeys: s.modes.AppCursorKeys, KittyFlags: s.kitty.flags(), ModifyOtherKeys: s.modes.ModifyOtherKeys}
}

// Translation is how the keys of a terminal are to reach the child.
func (s *Screen) Translation(terminal *profile.Profile) keyboard.Translation {
	return keyboard.Translate(s.Keyboard(), s.toldKitty, terminal.KittyKeys)
}

func (s *Screen) answerKitty() {
	// A child that was promised the protocol keeps it while it uses it.
	if !s.terminal.KittyKeys && !s.terminal.ExtendedKeys && (s.toldKitty != keyboard.Granted || s.kitty.flags() == 0) {
		s.toldKitty = keyboard.Refused
		return
	}
	s.toldKitty = keyboard.Granted
	flags := s.kitty.flags()
	if !s.terminal.KittyKeys {
		const releases = 2 // no other protocol reports them
		flags &^= releases
	}
	s.answerCSI("?", "u", flags)
}

func (s *Screen) reportTheme() {
	switch s.terminal.Colors.Theme {
	case profile.Dark:
		s.answerCSI("?", "n", 997, 1)
	case profile.Light:
		s.answerCSI("?", "n", 997, 2)
	}
}

// dynamicColors acts on OSC 10, 11 or 12, numbered from 0. Each further field is about the next colour.
// Only the cursor's may be set, as the others could not be given back to the person.
func (s *Screen) dynamicColors(which int, payload []byte, terminator string) {
	const cursor = 2
	if which == cursor && !bytes.ContainsAny(payload, "?;") {
		s.decorate(&s.decorations.cursorColor, true, terminator)
		return
	}
	colors := [...]string{s.terminal.Colors.Foreground, s.terminal.Colors.Background, s.terminal.Colors.Cursor}
	if own := ansi.XParseColor(string(bytes.TrimPrefix(s.decorations.cursorColor, []byte("12;")))); own != nil {
		r, g, b, _ := own.RGBA()
		colors[cursor] = fmt.Sprintf("rgb:%04x/%04x/%04x", r, g, b)
	}
	for field := range bytes.SplitSeq(payload, []byte(";")) {
		if which < len(colors) && string(field) == "?" && colors[which] != "" {
			s.answer("\x1b]1"+strconv.Itoa(which)+";"+colors[which], terminator)
		}
		which++
	}
}

// answerPalette takes pairs of an index and "?".
func (s *Screen) answerPalette(payload []byte, terminator string) {
	for fields := bytes.Split(payload, []byte(";")); len(fields) >= 2; fields = fields[2:] {
		index, err := strconv.Atoi(string(fields[0]))
		if color := s.terminal.Colors.Indexed(index); err == nil && color != "" && string(fields[1]) == "?" {
			s.answer("\x1b]4;"+strconv.Itoa(index)+";"+color, terminator)
		}
	}
}

// answerCapabilities is XTGETTCAP, which has terminfo's names and values in hexadecimal.
func (s *Screen) answerCapabilities(names []byte) {
	for field := range bytes.SplitSeq(names, []byte(";")) {
		name, err := hex.DecodeString(string(field))
		switch value, known := s.capability(string(name)); {
		case err != nil:
			s.answer("\x1bP0+r", stringTerminator)
		case !known:
			s.answer("\x1bP0+r"+string(field), stringTerminator)
		case value == "":
			s.answer("\x1bP1+r"+string(field), stringTerminator)
		default:
			s.answer(fmt.Sprintf("\x1bP1+r%s=%X", field, value), stringTerminator)
		}
	}
}

func (s *Screen) capability(name string) (value string, known bool) {
	switch name {
	case "TN", "name":
		return "xterm-256color", true
	case "Co", "colors":
		return "256", true
	case "RGB":
		return "8/8/8", s.terminal.TrueColor
	case "Tc":
		return "", s.terminal.TrueColor
	case "Ms":
		return "\x1b]52;%p1%s;%p2%s\a", true
	default:
		return "", false
	}
}

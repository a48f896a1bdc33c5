package profile

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"shepherd/internal/text/lazy"
)

// Patience is how long a terminal's answers are waited for.
func Patience() time.Duration {
	if os.Getenv("SSH_CONNECTION") != "" {
		return 3 * time.Second
	}
	return time.Second
}

// Every terminal answers fence, so nothing is waited for that will not come.
// No question is a DCS or DECRQM, which some terminals print.
const (
	questions = "\x1b]10;?\x1b\\\x1b]11;?\x1b\\\x1b]12;?\x1b\\\x1b[14t\x1b[16t\x1b[?u"
	fence     = "\x1b[c"
)

func paletteQuestions() string {
	var palette strings.Builder
	for i := range len(Colors{}.Palette) {
		fmt.Fprintf(&palette, "\x1b]4;%d;?\x1b\\", i)
	}
	return palette.String()
}

var (
	// No key looks like an answer, or like the part of one that begunPattern finds.
	answerPattern   = lazy.Regexp(`\x1b\](4;\d+|1[012]);([ -~]*)(?:\a|\x1b\\)|\x1b\[(\?[\d;]*[cnu]|[46];\d+;\d+t)`)
	begunPattern    = lazy.Regexp(`\x1b(?:\](?:4|1[012]);[ -~]{0,80}\x1b?|\[\?[\d;]{0,80})$`)
	doubtfulPattern = lazy.Regexp(`\x1b(?:\]\d{0,2}|\[[\d;]{0,20})?$`)
	colorPattern    = lazy.Regexp(`^rgba?:((?:[[:xdigit:]]{1,4}/){2}[[:xdigit:]]{1,4})`)
)

// Survey asks a terminal for its profile, as often as need be, and takes the answers out of its input.
type Survey struct {
	// Lasting means that nothing else will read this terminal, so an answer may come late.
	Lasting bool
	// News means that the terminal has announced new colours since the last Begin.
	News bool
	// Rounds counts the sets of answers that have come whole.
	Rounds int

	cols, rows int
	open       bool
	found      Profile
	announced  Theme
	held       []byte
}

// Begin gives the questions for a terminal of this size.
func (s *Survey) Begin(cols, rows int) string {
	s.cols, s.rows, s.open, s.News = cols, rows, true, false
	if s.Rounds == 0 {
		s.found.TrueColor, s.found.ExtendedKeys = ShowsTrueColor(), hasExtendedKeys()
	}
	// tmux 3.6 passes questions about the palette on, and if its own terminal
	// ignores them, holds back all later answers for seconds.
	switch {
	case !inTmux() || s.found.Colors.Palette[0] != "":
		return paletteQuestions() + questions + fence
	case s.Lasting && s.Rounds == 0:
		return questions + fence + paletteQuestions() + fence
	default:
		return questions + fence
	}
}

// Open reports whether answers are still due.
func (s *Survey) Open() bool { return s.open }

// GiveUp stops waiting for them.
func (s *Survey) GiveUp() { s.open = false }

// Take returns the input without the answers. It holds back the start of one, and while some are due, what may be that.
func (s *Survey) Take(input []byte) (keys []byte) {
	input, s.held = append(s.held, input...), nil
	if !bytes.ContainsRune(input, '\x1b') {
		return input
	}
	keys = answerPattern().ReplaceAllFunc(input, func(answer []byte) []byte {
		s.record(answerPattern().FindStringSubmatch(string(answer)))
		return nil
	})
	cut := begunPattern().FindIndex(keys)
	if cut == nil && s.open {
		cut = doubtfulPattern().FindIndex(keys)
	}
	if cut != nil {
		keys, s.held = keys[:cut[0]:cut[0]], keys[cut[0]:]
	}
	return keys
}

// InDoubt reports whether what is held back may be a key, such as Escape.
func (s *Survey) InDoubt() bool { return len(s.held) > 0 && !begunPattern().Match(s.held) }

// TakeDoubtful returns that, once no more of it has come.
func (s *Survey) TakeDoubtful() (keys []byte) {
	if s.InDoubt() {
		keys, s.held = s.held, nil
	}
	return keys
}

// Profile is what has been answered. A palette that tmux was not asked for is that of remembered, if the background is too.
func (s *Survey) Profile(remembered Memory) Profile {
	found := s.found
	colors := &found.Colors
	// The colour decides, as some terminals name the desktop's theme and not their own.
	colors.Theme = cmp.Or(themeOf(colors.Background), s.announced)
	if inTmux() && colors.Background != "" && colors.Palette[0] == "" {
		colors.Palette = stockColors(colors.Theme).Palette
		if known := remembered.Recall().Colors; known.Background == colors.Background && known.Palette[0] != "" {
			colors.Palette = known.Palette
		}
	}
	return found
}

func (s *Survey) record(answer []string) {
	var kind, height, width int
	switch which, sequence := answer[1], answer[3]; {
	case which != "":
		s.recordColor(which, answer[2])
	case sequence == "?997;1n":
		s.News, s.announced = true, Dark
	case sequence == "?997;2n":
		s.News, s.announced = true, Light
	case strings.HasSuffix(sequence, "u"):
		s.found.KittyKeys = true
	case strings.HasSuffix(sequence, "c"):
		s.open = false
		s.Rounds++
	case strings.HasSuffix(sequence, "t"):
		const wholeWindow = 4
		if _, _ = fmt.Sscanf(sequence, "%d;%d;%dt", &kind, &height, &width); kind == wholeWindow {
			width, height = width/max(s.cols, 1), height/max(s.rows, 1)
		}
		s.found.CellWidth, s.found.CellHeight = min(width, 1000), min(height, 1000)
	}
}

func (s *Survey) recordColor(which, text string) {
	match := colorPattern().FindStringSubmatch(text)
	if match == nil {
		return
	}
	colors, color := &s.found.Colors, "rgb:"+match[1]
	switch which {
	case "10":
		colors.Foreground = color
	case "11":
		colors.Background = color
	case "12":
		colors.Cursor = color
	default:
		if index, err := strconv.Atoi(which[len("4;"):]); err == nil && index < len(colors.Palette) {
			colors.Palette[index] = color
		}
	}
}

package profile

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/colorprofile"
)

// Patience is how long a terminal's answers are waited for.
const Patience = time.Second

// Questions asks a terminal for its profile. Every terminal answers the last
// one, so nothing is waited for that will not come. None is a DCS or DECRQM,
// which some terminals print.
func Questions() string {
	var palette strings.Builder
	for i := range len(Colors{}.Palette) {
		fmt.Fprintf(&palette, "\x1b]4;%d;?\x1b\\", i)
	}
	return "\x1b]10;?\x1b\\\x1b]11;?\x1b\\\x1b]12;?\x1b\\" + palette.String() + "\x1b[14t\x1b[16t\x1b[?u\x1b[c"
}

var (
	// No key looks like one of these.
	answerPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\x1b\](4;\d+|1[012]);([ -~]*)(?:\a|\x1b\\)|\x1b\[(\?[\d;]*[cnu]|[46];\d+;\d+t)`)
	})
	cutAnswerPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\x1b(?:\](?:\d[ -~]{0,80}\x1b?)?|\[[?\d;]{0,80})?$`)
	})
	colorPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^rgba?:((?:[[:xdigit:]]{1,4}/){2}[[:xdigit:]]{1,4})`)
	})
)

// Survey takes a terminal's answers to Questions out of its input.
type Survey struct {
	cols, rows int
	open       bool
	found      Profile
	held       []byte
	// News means that the terminal has announced new colours since the last Begin.
	News bool
	// Answers means that it has ever answered.
	Answers bool
	// announced is the last theme that it named.
	announced Theme
}

// Begin is called as Questions are sent to a terminal of this size.
func (s *Survey) Begin(cols, rows int) {
	s.cols, s.rows, s.open, s.News = max(cols, 1), max(rows, 1), true, false
	s.found = Profile{TrueColor: ShowsTrueColor()}
}

// Open reports whether answers are still due.
func (s *Survey) Open() bool { return s.open }

// Take returns the input without the answers. While more are due, it holds back what may be the start of one.
func (s *Survey) Take(input []byte) (keys []byte) {
	input, s.held = append(s.held, input...), nil
	if !bytes.ContainsRune(input, '\x1b') {
		return input
	}
	keys = answerPattern().ReplaceAllFunc(input, func(answer []byte) []byte {
		s.record(answerPattern().FindStringSubmatch(string(answer)))
		return nil
	})
	if cut := cutAnswerPattern().FindIndex(keys); s.open && cut != nil {
		keys, s.held = keys[:cut[0]:cut[0]], keys[cut[0]:]
	}
	return keys
}

// GiveUp stops waiting for answers, and returns what was held back.
func (s *Survey) GiveUp() (keys []byte) {
	keys, s.held, s.open = s.held, nil, false
	return keys
}

// Profile is what has been answered since Begin.
func (s *Survey) Profile() Profile {
	found := s.found
	// The colour decides, as some terminals name the desktop's theme and not their own.
	found.Colors.Theme = cmp.Or(themeOf(found.Colors.Background), s.announced)
	return found
}

func (s *Survey) record(answer []string) {
	var kind, height, width int
	switch which, sequence := answer[1], answer[3]; {
	case which != "":
		s.recordColor(which, answer[2])
	case sequence == "?997;1n":
		s.recordTheme(Dark)
	case sequence == "?997;2n":
		s.recordTheme(Light)
	case strings.HasSuffix(sequence, "u"):
		s.found.KittyKeys = true
	case strings.HasSuffix(sequence, "c"):
		s.open, s.Answers = false, true
	case strings.HasSuffix(sequence, "t"):
		const wholeWindow = 4
		if _, _ = fmt.Sscanf(sequence, "%d;%d;%dt", &kind, &height, &width); kind == wholeWindow {
			width, height = width/s.cols, height/s.rows
		}
		s.found.CellWidth, s.found.CellHeight = min(width, 1000), min(height, 1000)
	}
}

func (s *Survey) recordTheme(theme Theme) {
	s.News, s.announced = true, theme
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

// ShowsTrueColor reports whether this process's terminal may be sent any colour. A multiplexer reduces them itself.
func ShowsTrueColor() bool {
	if term := os.Getenv("TERM"); os.Getenv("TMUX") != "" || os.Getenv("ZELLIJ") != "" || strings.HasPrefix(term, "tmux") {
		return true
	}
	return colorprofile.Env([]string{"TERM=" + cmp.Or(os.Getenv("TERM"), "xterm"), "COLORTERM=" + os.Getenv("COLORTERM"), "WT_SESSION=" + os.Getenv("WT_SESSION")}) == colorprofile.TrueColor
}

package screen

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"shepherd/pane/internal/profile"
)

// recorder is a Screen together with everything that left it.
type recorder struct {
	*Screen
	answers, history, reports, copies []string
}

func record(cols, rows int, output string) *recorder {
	r := &recorder{}
	r.Screen = New(cols, rows, r)
	r.SetTerminal(profile.Guess())
	r.Write([]byte(output))
	return r
}

func (r *recorder) Copied(payload []byte) { r.copies = append(r.copies, string(payload)) }
func (r *recorder) HistoryErased()        { r.history = append(r.history, "erased") }

func (r *recorder) Answer(reply []byte)      { r.answers = append(r.answers, string(reply)) }
func (r *recorder) StatusReport(body []byte) { r.reports = append(r.reports, string(body)) }
func (r *recorder) ScrolledOff(line []byte, wrapped bool) {
	r.history = append(r.history, marked(line, wrapped))
}

func marked(line []byte, wrapped bool) string {
	if wrapped {
		return string(line) + "↩"
	}
	return string(line)
}

// text joins the rows with bars, without the empty ones at the bottom.
func (r *recorder) text() string {
	rows := make([]string, r.rows)
	for y := range rows {
		rows[y] = marked(r.AppendRow(nil, y))
	}
	return strings.TrimRight(strings.Join(rows, "|"), "|")
}

// picture describes what a person would see, a row to a line.
func (r *recorder) picture() string {
	var out []byte
	for _, line := range r.lines {
		out = fmt.Appendf(out, "%q\n", look(line.cells, line.clusters))
		for x, c := range line.cells {
			if link := line.linkOf(c); link != "" {
				out = fmt.Appendf(out, "%d→%s ", x, link)
			}
		}
	}
	return string(out)
}

// look renders cells without the styles that do not show on a blank.
func look(cells []cell, clusters []byte) []byte {
	seen := row{cells: slices.Clone(cells), used: len(cells), clusters: clusters}
	for x, c := range seen.cells {
		if c.invisible() {
			seen.cells[x] = cell{}
		}
	}
	return seen.appendTo(nil)
}

// state describes everything that a view must share with the model.
func (r *recorder) state() string {
	modes := r.Modes()
	modes.Synchronized, modes.ThemeReports = false, false
	return fmt.Sprintf("%scursor %d,%d pen %q %q region %d-%d title %q %q\n%+v",
		r.picture(), r.x, r.y, appendStyle(nil, r.pen), r.link, r.top, r.bottom, r.Title(), r.decorations, modes)
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

// A vocabulary is a set of pieces of output. In a piece, %n stands for a small
// number and %b for one up to 255.
type vocabulary []string

var (
	words = vocabulary{"a", "hello ", "the quick brown fox", "0123456789", " ", "é", "─│", "\r\n", "\n", "\r", "\t"}

	styles = vocabulary{
		"\x1b[m", "\x1b[0m", "\x1b[1m", "\x1b[2;3m", "\x1b[4m", "\x1b[4:3m", "\x1b[21m", "\x1b[5;7m", "\x1b[8m",
		"\x1b[9m", "\x1b[22;23m", "\x1b[24;25m", "\x1b[27;28;29;55m", "\x1b[31m", "\x1b[96m", "\x1b[39;49m",
		"\x1b[38;5;%bm", "\x1b[38;2;%b;%b;%bm", "\x1b[38:2::%b:%b:%b;1m", "\x1b[44m", "\x1b[103m",
		"\x1b[48;5;%bm", "\x1b[48:2:%b:%b:%bm",
	}

	motions = vocabulary{
		"\x1b[%n;%nH", "\x1b[H", "\x1b[%nA", "\x1b[%nB", "\x1b[%nC", "\x1b[%nD", "\x1b[%nE", "\x1b[%nF", "\x1b[%nG",
		"\x1b[%n`", "\r\x1b[%nd", "\x1b[%nZ", "x\b", "\x1bD", "\x1bE", "\x1bM",
	}

	erasures = vocabulary{
		"\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[J", "\x1b[1J", "\x1b[2J", "\x1b[%nX", "\x1b[%nP", "\x1b[%nS", "\x1b[%nT",
	}

	// unruly holds what tmux treats in its own way, or not at all.
	// These allocate.
	linksAndColors = vocabulary{"\x1b]8;;http://%n\a", "\x1b]8;id=%n;file:///a\x1b\\", "\x1b]8;;\a", "\x1bP+q544e\x1b\\", "\x1b]11;?\x1b\\"}

	unruly = vocabulary{
		"世界", "😀", "e\u0301", "\u0301", "❤\ufe0f", "\ufe0f", "👩\u200d💻", "\u200d", "🇩🇪", "🇩", "👍🏽", "क्षि", "\u200b",
		"\xff", "─\xed\xa0\x80", "世\xe0\x80\x80", "\xe4\xb8", "\xc2\x9b", "\b", "\x18", "\x1b", "\x1b[", "\x0e", "\x0f", "\x1b(0", "\x1b(B", "\x1b)0",
		"\x1b[%n@", "\x1b[%nL", "\x1b[%nM", "\x1b[%nb", "\x1b[%nI", "\x1bH", "\x1b[g", "\x1b[3g", "\x1b[%n;%nr", "\x1b[r",
		"\x1b7", "\x1b8", "\x1b[s", "\x1b[u", "\x1bc", "\x1b[!p", "\x1b[4h", "\x1b[4l", "\x1b[?%nh", "\x1b[?%nl",
		"\x1b[?6;7h", "\x1b[?1049h", "\x1b[?1049l", "\x1b[?47h", "\x1b[?1047l", "\x1b[?25l", "\x1b[?1002;1006h",
		"\x1b[?1000l", "\x1b[?2004;1004;2026h", "\x1b=", "\x1b[>%nu", "\x1b[<u", "\x1b[=%n;2u", "\x1b[>4;2m", "\x1b[%n q",
		"\x1b[58;5;%bm", "\x1b[58:2::%b:%b:%bm", "\x1b[59m", "\x1b[53m", "\x1b]0;✳ %n\a", "\x1b[22t", "\x1b[23t",
		"\x1b]9;4;%n;50\a", "\x1b]7;file:///%n\a", "\x1b]12;#ff000%n\a", "\x1b]112\a",
		"\x1b[c", "\x1b[6n", "\x1b[?u", "\x1b[?%n$p", "\x1b]7501;?\a", "\x1b]7501;state=idle\x1b\\",
	}
)

// stream strings together count random pieces.
func (v vocabulary) stream(random *rand.Rand, count int) string {
	var out strings.Builder
	for range count {
		piece := v[random.IntN(len(v))]
		for strings.Contains(piece, "%") {
			piece = strings.Replace(piece, "%n", fmt.Sprint(random.IntN(12)), 1)
			piece = strings.Replace(piece, "%b", fmt.Sprint(random.IntN(256)), 1)
		}
		out.WriteString(piece)
	}
	return out.String()
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

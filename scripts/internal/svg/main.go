// Command svg draws a captured screen, text with SGR styles on standard input, as a picture.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"html"
	"io"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	cellWidth, cellHeight, margin = 9, 20, 14
	fonts                         = "'DejaVu Sans Mono', Menlo, Consolas, monospace"
)

type theme struct {
	foreground, background string
	colours                [8]string
}

var themes = map[string]theme{
	"dark":  {"#d5d9e2", "#171a21", [...]string{"#171a21", "#f0717a", "#8fd18a", "#e8c46f", "#6faaf5", "#dc8ff0", "#62c9d6", "#d5d9e2"}},
	"light": {"#24292f", "#ffffff", [...]string{"#24292f", "#cc0000", "#4e9a06", "#c4a000", "#729fcf", "#75507b", "#06989a", "#d3d7cf"}},
}

type pen struct {
	ink, paper           string
	bold, faint, reverse bool
}

// apply knows the eight colours, which are all that the picture has.
func (p *pen) apply(parameters string, t theme) {
	for parameter := range strings.SplitSeq(parameters, ";") {
		switch n, _ := strconv.Atoi(parameter); {
		case n == 0:
			*p = pen{}
		case n == 1:
			p.bold = true
		case n == 2:
			p.faint = true
		case n == 22:
			p.bold, p.faint = false, false
		case n == 7, n == 27:
			p.reverse = n == 7
		case n >= 30 && n <= 37:
			p.ink = t.colours[n-30]
		case n >= 40 && n <= 47:
			p.paper = t.colours[n-40]
		case n == 39:
			p.ink = ""
		case n == 49:
			p.paper = ""
		}
	}
}

// run is cells side by side in one style.
type run struct {
	pen
	x, y, width int
	text        string
}

// runs gives a character beyond ASCII a run to itself, as its font may be of another width.
func runs(screen string, t theme) (all []run) {
	var now pen
	x, y := 0, 0
	for screen != "" {
		piece, width, size, _ := ansi.DecodeSequence(screen, ansi.NormalState, nil)
		screen = screen[size:]
		last := len(all) - 1
		switch {
		case piece == "\n":
			x, y = 0, y+1
		case ansi.HasCsiPrefix(piece) && strings.HasSuffix(piece, "m"):
			now.apply(piece[2:size-1], t)
		case width == 0:
		case x > 0 && all[last].pen == now && (size == 1 && len(all[last].text) == all[last].width || piece == "─" && strings.HasPrefix(all[last].text, piece)):
			all[last].text, all[last].width = all[last].text+piece, all[last].width+width
		default:
			all = append(all, run{now, x, y, width, piece})
		}
		x += width
	}
	return all
}

func (r run) draw(w io.Writer, t theme) {
	x, y := margin+r.x*cellWidth, margin+r.y*cellHeight
	ink, paper := cmp.Or(r.ink, t.foreground), r.paper
	if r.reverse {
		ink, paper = cmp.Or(paper, t.background), ink
	}
	if paper != "" {
		fmt.Fprintf(w, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" shape-rendering="crispEdges"/>`+"\n", x, y, r.width*cellWidth, cellHeight, paper)
	}
	text := strings.TrimLeft(r.text, " ")
	x += (len(r.text) - len(text)) * cellWidth
	if text = strings.TrimRight(text, " "); text == "" {
		return
	}
	style := ""
	if r.bold {
		style += ` font-weight="bold"`
	}
	if r.faint {
		style += ` opacity=".62"`
	}
	fmt.Fprintf(w, `<text x="%d" y="%d" textLength="%d" fill="%s"%s>%s</text>`+"\n",
		x, y+cellHeight*3/4, ansi.StringWidth(text)*cellWidth, ink, style, strings.ReplaceAll(html.EscapeString(text), " ", "\u00a0"))
}

func main() {
	name := flag.String("theme", "dark", "dark or light")
	flag.Parse()
	t, known := themes[*name]
	if !known {
		log.Fatalf("no theme %q; use dark or light", *name)
	}
	screen, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	var body strings.Builder
	width, height := 0, 0
	for _, r := range runs(string(screen), t) {
		r.draw(&body, t)
		width, height = max(width, 2*margin+(r.x+r.width)*cellWidth), 2*margin+(r.y+1)*cellHeight
	}
	fmt.Printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" font-family="%[3]s" font-size="14.95">`+"\n"+
		`<rect width="100%%" height="100%%" rx="10" fill="%[4]s"/>`+"\n%[5]s</svg>\n", width, height, fonts, t.background, &body)
}

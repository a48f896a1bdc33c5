package parity

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A style holds a cell's attributes by name, such as "bold": "" or "fg": "=2".
type style map[string]string

var (
	attributeNames = map[string]string{
		"1": "bold", "2": "dim", "3": "italic", "4": "underline", "5": "blink", "7": "reverse", "8": "hidden", "9": "struck", "53": "overline",
	}
	colourNames    = map[byte]string{'3': "fg", '9': "fg", '4': "bg", '1': "bg", '5': "underline-colour"}
	lineCharacters = strings.NewReplacer("l", "┌", "k", "┐", "m", "└", "j", "┘", "q", "─", "x", "│")
)

// apply follows a sequence that capture-pane wrote. That turns attributes off only all at once.
func (s style) apply(sequence string) {
	if link, found := strings.CutPrefix(sequence, "\x1b]8;"); found {
		_, address, _ := strings.Cut(strings.TrimSuffix(link, "\x1b\\"), ";")
		if s["link"] = "=" + address; address == "" {
			delete(s, "link")
		}
		return
	}
	for codes := strings.Split(strings.Trim(sequence, "\x1b[m"), ";"); len(codes) > 0; {
		code, used := codes[0], 1
		switch {
		case code == "0" || code == "":
			maps.DeleteFunc(s, func(name, _ string) bool { return name != "link" })
		case attributeNames[code] != "":
			s[attributeNames[code]] = ""
		case strings.Contains(code, ":"):
			s[attributeNames[code[:1]]] = "=" + code[2:]
		case code == "39" || code == "49" || code == "59":
			delete(s, colourNames[code[0]])
		case code == "38" || code == "48" || code == "58":
			used = map[string]int{"5": 3, "2": 5}[codes[1]]
			s[colourNames[code[0]]] = "=" + strings.Join(codes[2:used], ",")
		default: // one of the sixteen, named by its place in the palette
			number, _ := strconv.Atoi(code)
			s[colourNames[code[0]]] = "=" + strconv.Itoa(number%10+number/90*8)
		}
		codes = codes[used:]
	}
}

// A cell is a character, and the attributes that show on it.
type cell struct {
	character, looks string
	// spaceLooks is how a space of the same style would look.
	spaceLooks string
}

func (s style) cell(character string) cell {
	var all, background []string
	marksSpaces := false
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if all = append(all, name+s[name]); name == "bg" {
			background = all[len(all)-1:]
		}
		marksSpaces = marksSpaces || slices.Contains([]string{"underline", "reverse", "struck", "overline", "link"}, name)
	}
	c := cell{character, strings.Join(all, " "), strings.Join(background, " ")}
	if marksSpaces {
		c.spaceLooks = c.looks
	}
	if character == " " {
		c.looks = c.spaceLooks
	}
	return c
}

// describeCells rewrites the output of capture-pane -e as rows such as "‹bold fg=2›ok ‹›done",
// so that two screens read the same exactly if they look the same.
func describeCells(captured string) string {
	var rows []string
	pen, drawsLines := style{}, false
	for line := range strings.SplitSeq(captured, "\n") {
		var cells []cell
		for column := 0; line != ""; {
			next, width, length, _ := ansi.DecodeSequence(line, ansi.NormalState, nil)
			switch line = line[length:]; {
			case next[0] == '\x1b':
				pen.apply(next)
			case next == "\x0e" || next == "\x0f":
				drawsLines = next == "\x0e"
			case next == "\t":
				width = 8 - column%8
				cells = append(cells, slices.Repeat([]cell{pen.cell(" ")}, width)...)
			case drawsLines:
				cells = append(cells, pen.cell(lineCharacters.Replace(next)))
			default:
				cells = append(cells, pen.cell(next))
			}
			column += width
		}
		rows = append(rows, describeRow(cells))
	}
	return strings.Join(rows, "\n")
}

func describeRow(cells []cell) string {
	for len(cells) > 0 && cells[len(cells)-1].isPadding() {
		cells = cells[:len(cells)-1]
	}
	var row strings.Builder
	var run cell
	for _, c := range cells {
		if c.looks != run.looks && (c.character != " " || c.looks != run.spaceLooks) {
			run = c
			row.WriteString("‹" + c.looks + "›")
		}
		row.WriteString(c.character)
	}
	return row.String()
}

// isPadding reports whether a cell means nothing at the end of a row. tmux 3.3a
// captures a background there if spaces put it there, and not if an erasure did.
func (c cell) isPadding() bool {
	onlyBackground := strings.HasPrefix(c.looks, "bg=") && !strings.Contains(c.looks, " ")
	return c.character == " " && (c.looks == "" || onlyBackground && !ModernTmux())
}

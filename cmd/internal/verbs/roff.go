package verbs

import "strings"

// roff turns the little Markdown that the reference uses into a man page. A
// Markdown library would build its tables at the start of every command and
// keep them in every holder.
func roff(markdown string) string {
	var page strings.Builder
	escape := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "…", "...")
	request, inExample := "", false
	for line := range strings.Lines(markdown) {
		mark, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case strings.HasPrefix(mark, "```") && inExample:
			page.WriteString(".EE\n")
			inExample = false
		case strings.HasPrefix(mark, "```"):
			page.WriteString(".PP\n.EX\n")
			inExample = true
		case inExample:
			page.WriteString(`\&` + escape.Replace(line))
		case mark == "":
			request = ".PP\n"
		case mark == "#":
			// HY keeps groff from turning hyphenation on again, which breaks paths and flags.
			page.WriteString(".TH " + rest + "\n.nr HY 0\n.nh\n.ad l\n")
		case mark == "##":
			page.WriteString(".SH " + strings.ToUpper(rest) + "\n")
		case mark == "###":
			page.WriteString(".SS " + rest + "\n")
		case mark == "-":
			page.WriteString(".IP \\(bu 2\n" + roffText(escape.Replace(rest)))
			request = ""
		default:
			page.WriteString(request + roffText(escape.Replace(strings.TrimSpace(line))))
			request = ""
		}
	}
	return page.String()
}

// roffText is one line, with what stands in backquotes in bold.
func roffText(text string) string {
	parts := strings.Split(text, "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = `\fB` + parts[i] + `\fR`
	}
	if text = strings.Join(parts, ""); strings.HasPrefix(text, ".") {
		text = `\&` + text
	}
	return text + "\n"
}

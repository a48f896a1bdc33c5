package screen

import (
	"bytes"
	"slices"
)

const (
	linkBits    color = 1<<32 - 1<<colorBits
	linksPerRow       = int(linkBits >> colorBits)
	// maxLink is in bytes. A longer link reaches a view, and is gone after a redraw.
	maxLink = 8 << 10
)

// setLink takes "PARAMETERS;URI". With no URI, the link ends.
func (s *Screen) setLink(payload []byte) {
	s.link = ""
	if _, uri, _ := bytes.Cut(payload, []byte(";")); len(uri) > 0 && len(payload) <= maxLink {
		s.scratch = appendText(s.scratch[:0], payload, 3*maxLink)
		s.link = string(s.scratch)
	}
}

func (r *row) linkOf(c cell) string {
	if number := c.underlineColor >> colorBits; number > 0 {
		return r.links[number-1]
	}
	return ""
}

// withLink gives a cell for this row its link, if the row has room for one more.
func (r *row) withLink(c cell, link string) cell {
	if c.underlineColor &^= linkBits; link == "" {
		return c
	}
	if !slices.Contains(r.links, link) {
		if len(r.links) == linksPerRow {
			r.dropUnusedLinks()
		}
		if len(r.links) < linksPerRow {
			r.links = append(r.links, link)
		}
	}
	c.underlineColor |= color(slices.Index(r.links, link)+1) << colorBits
	return c
}

func (r *row) dropUnusedLinks() {
	old := row{links: r.links}
	r.links = nil
	for x, c := range r.cells[:r.used] {
		if link := old.linkOf(c); link != "" {
			if !slices.Contains(r.links, link) {
				r.links = append(r.links, link)
			}
			r.cells[x] = r.withLink(c, link)
		}
	}
}

func (v *view) switchLink(from, to string) {
	switch {
	case from == to:
	case to == "":
		v.send("\x1b]8;;" + stringTerminator)
	default:
		v.send("\x1b]8;" + to + stringTerminator)
	}
}

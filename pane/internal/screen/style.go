package screen

import "strconv"

const defaultStyle = "\x1b[0m"

var attributes = [...]struct {
	bit face
	sgr string
}{
	{bold, ";1"}, {faint, ";2"}, {italic, ";3"}, {blinking, ";5"},
	{reverse, ";7"}, {concealed, ";8"}, {struck, ";9"}, {overlined, ";53"},
}

// applySGR changes the style as the parameters of an SGR sequence say.
func (c *cell) applySGR(p *params) {
	for i := 0; i < p.count; {
		code := p.values[i]
		i++
		end := i
		for p.afterColon(end) {
			end++
		}
		switch {
		case code == 38 || code == 48 || code == 58:
			args, colons := p.values[i:end], end > i
			if !colons {
				args = p.values[i:p.count]
			}
			ink, used := parseColor(args, colons)
			c.setColor(code, ink)
			end = max(end, i+used)
		case end == i:
			c.applyCode(code)
		case code == 4 && p.values[i] <= 5:
			c.face.setUnderline(p.values[i])
		}
		i = end
	}
}

// parseColor reads "5 INDEX" or "2 R G B" and counts the arguments it took.
// It gives 0 for a malformed colour.
func parseColor(args []int, colons bool) (ink color, used int) {
	switch {
	case len(args) >= 2 && args[0] == 5:
		if args[1] <= 255 {
			ink = indexedColor | color(args[1])
		}
		return ink, 2
	case len(args) >= 4 && args[0] == 2:
		if colons && len(args) > 4 {
			args = args[1:] // skip the colour space
		}
		if args[1]|args[2]|args[3] <= 255 {
			ink = trueColor | color(args[1]<<16|args[2]<<8|args[3])
		}
		return ink, 4
	}
	return 0, len(args)
}

func (c *cell) setColor(code int, ink color) {
	switch {
	case ink == 0:
	case code == 38:
		c.face.setForeground(ink)
	case code == 48:
		c.face.setBackground(ink)
	default:
		c.underlineColor = ink
	}
}

// attributeCodes holds the bits that a plain SGR code clears, and then sets.
var attributeCodes = [...]struct{ off, on face }{
	1: {on: bold}, 2: {on: faint}, 22: {off: bold | faint},
	3: {on: italic}, 23: {off: italic},
	4: {underline, 1 << underlineShift}, 21: {underline, 2 << underlineShift}, 24: {off: underline},
	5: {on: blinking}, 6: {on: blinking}, 25: {off: blinking},
	7: {on: reverse}, 27: {off: reverse},
	8: {on: concealed}, 28: {off: concealed},
	9: {on: struck}, 29: {off: struck},
	39: {off: foreground}, 49: {off: background},
	53: {on: overlined}, 55: {off: overlined},
}

func (c *cell) applyCode(code int) {
	switch {
	case code == 0:
		*c = cell{}
	case code >= 30 && code <= 37:
		c.face.setForeground(basicColor | color(code-30))
	case code >= 40 && code <= 47:
		c.face.setBackground(basicColor | color(code-40))
	case code < len(attributeCodes):
		c.face = c.face&^attributeCodes[code].off | attributeCodes[code].on
	case code == 59:
		c.underlineColor = 0
	case code >= 90 && code <= 97:
		c.face.setForeground(basicColor | color(code-90+8))
	case code >= 100 && code <= 107:
		c.face.setBackground(basicColor | color(code-100+8))
	}
}

// appendStyle appends the SGR sequence that gives this style after any other.
func appendStyle(dst []byte, style cell) []byte {
	dst = append(dst, "\x1b[0"...)
	if style.face&^(foreground|background) != 0 {
		for _, a := range &attributes {
			if style.face&a.bit != 0 {
				dst = append(dst, a.sgr...)
			}
		}
		if kind := byte(style.face >> underlineShift); kind == 1 {
			dst = append(dst, ";4"...)
		} else if kind > 1 {
			dst = append(dst, ';', '4', ':', '0'+kind)
		}
	}
	dst = appendColor(dst, 30, color(style.face&foreground))
	dst = appendColor(dst, 40, color(style.face&background>>colorBits))
	dst = append(dst, 'm')
	// The underline's colour has a sequence of its own, with colons, so that a
	// terminal which does not know it skips nothing else.
	switch value := int(style.underlineColor &^ (colorKind | linkBits)); style.underlineColor & colorKind {
	case indexedColor:
		return appendCSI(dst, "58:5:", "m", value)
	case trueColor:
		dst = appendCSI(dst, "58:2::", ":", value>>16)
		dst = append(strconv.AppendInt(dst, int64(value>>8&255), 10), ':')
		return append(strconv.AppendInt(dst, int64(value&255), 10), 'm')
	default:
		return dst
	}
}

// appendColor appends the parameters for ink, in the family of codes at base.
func appendColor(dst []byte, base int, ink color) []byte {
	value := int(ink &^ colorKind)
	switch ink & colorKind {
	case basicColor:
		return appendParams(dst, base+value%8+value/8*60)
	case indexedColor:
		return appendParams(dst, base+8, 5, value)
	case trueColor:
		return appendParams(dst, base+8, 2, value>>16, value>>8&255, value&255)
	default:
		return dst
	}
}

func appendParams(dst []byte, values ...int) []byte {
	for _, n := range values {
		dst = strconv.AppendInt(append(dst, ';'), int64(n), 10)
	}
	return dst
}

// appendCSI appends a control sequence: the prefix, at least one parameter,
// and the final characters.
func appendCSI(dst []byte, prefix, final string, values ...int) []byte {
	dst = append(append(dst, esc, '['), prefix...)
	dst = strconv.AppendInt(dst, int64(values[0]), 10)
	return append(appendParams(dst, values[1:]...), final...)
}

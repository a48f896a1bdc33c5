package screen

import "unicode/utf8"

const (
	bel = 0x07
	can = 0x18
	sub = 0x1a
	esc = 0x1b
	del = 0x7f

	maxParams = 32       // a control sequence with more is ignored
	maxParam  = 65535    // a greater value counts as this one
	maxOSC    = 64 << 10 // a longer string is ignored
	// maxCopy takes its place for the clipboard: 1 MiB of text in base64, and the command around it.
	maxCopy = (1<<20+2)/3*4 + 32
)

type parserState uint8

const (
	inText    parserState = iota
	inRune                // a UTF-8 character was cut by the end of a write
	inEscape              // after ESC
	inCSI                 // after ESC [
	inOSC                 // after ESC ]
	inOSCEnd              // after ESC in an OSC
	inDCS                 // after ESC P
	inIgnored             // in an SOS, PM or APC string, or a DCS of no interest
)

// parser holds the sequence or character that has begun and not yet ended.
// Only 7-bit controls count: in UTF-8, bytes like 0x9C are parts of characters.
type parser struct {
	state        parserState
	malformed    bool // the sequence is read to its end and ignored
	private      byte // one of <=>? before the parameters
	intermediate byte
	params       params
	osc          []byte
	partial      [utf8.UTFMax]byte
	partialSize  int
}

// params are the numbers of a control sequence; one left out is 0.
type params struct {
	values  [maxParams]int
	count   int    // at least 1
	colons  uint64 // bit i: a colon stands before value i
	started bool
}

func (p *params) afterColon(i int) bool { return p.colons>>uint(i)&1 != 0 }

// get returns parameter i, or fallback if it is 0 or absent.
func (p *params) get(i, fallback int) int {
	if i >= p.count || p.values[i] == 0 {
		return fallback
	}
	return p.values[i]
}

// Write takes the next part of the child's output. The result does not depend
// on where the output is split.
func (s *Screen) Write(p []byte) {
	for len(p) > 0 {
		n := 1
		switch s.parser.state {
		case inText:
			n = s.readText(p)
		case inRune:
			n = s.readRuneRest(p[0])
		case inEscape:
			s.readEscape(p[0])
		case inCSI:
			n = s.readCSI(p)
		case inOSC:
			n = s.readOSC(p)
		case inOSCEnd:
			if p[0] == '\\' {
				s.operatingSystemCommand(stringTerminator)
			}
			s.parser.begin(inEscape)
			n = 0
		case inDCS:
			s.readDCS(p[0])
		case inIgnored:
			if p[0] == esc || p[0] == can || p[0] == sub {
				s.control(p[0])
			}
		}
		p = p[n:]
	}
}

func (p *parser) begin(state parserState) {
	p.state, p.malformed, p.private, p.intermediate = state, false, 0, 0
	p.params.values[0], p.params.count, p.params.colons, p.params.started = 0, 1, 0, false
}

// The read methods return how many bytes they took.

func (s *Screen) readText(p []byte) int {
	i := 0
	for i < len(p) {
		switch b := p[i]; {
		case b >= utf8.RuneSelf:
			r, size := utf8.DecodeRune(p[i:])
			if size == 1 && !utf8.FullRune(p[i:]) {
				s.parser.partialSize = copy(s.parser.partial[:], p[i:])
				s.parser.state = inRune
				return len(p)
			}
			s.printRune(r)
			i += size
			if size == 3 {
				i += s.printThreeByte(p[i:])
			}
		case printable(b):
			i += s.printASCII(p[i:])
		case b != esc:
			s.control(b)
			i++
		case i+1 < len(p) && p[i+1] == '[':
			s.parser.begin(inCSI)
			i += 2 + s.readCSI(p[i+2:])
			if s.parser.state != inText {
				return i
			}
		default:
			s.parser.begin(inEscape)
			return i + 1
		}
	}
	return i
}

func printable(b byte) bool { return b-' ' < del-' ' }

func (s *Screen) readRuneRest(b byte) int {
	p := &s.parser
	p.partial[p.partialSize] = b
	text := p.partial[:p.partialSize+1]
	if !utf8.FullRune(text) {
		p.partialSize++
		return 1
	}
	p.state = inText
	if r, size := utf8.DecodeRune(text); size > 1 {
		s.printRune(r)
		return 1
	}
	for range p.partialSize {
		s.printRune(utf8.RuneError)
	}
	return 0
}

func (s *Screen) readEscape(b byte) {
	p := &s.parser
	switch {
	case !printable(b):
		s.control(b)
	case b < '0':
		p.collect(b)
	case p.intermediate == 0 && b == '[':
		p.begin(inCSI)
	case p.intermediate == 0 && b == ']':
		p.state, p.osc = inOSC, p.osc[:0]
	case p.intermediate == 0 && b == 'P':
		p.state, p.osc = inDCS, p.osc[:0]
	case p.intermediate == 0 && (b == 'X' || b == '^' || b == '_'):
		p.state = inIgnored
	default:
		p.state = inText
		if !p.malformed {
			s.escapeSequence(p.intermediate, b)
		}
	}
}

// collect takes an intermediate byte. No known sequence has two.
func (p *parser) collect(b byte) {
	p.malformed = p.malformed || p.intermediate != 0
	p.intermediate = b
}

func (s *Screen) readCSI(text []byte) int {
	p := &s.parser
	args := &p.params
	value := args.values[args.count-1]
	for i, b := range text {
		if digit := b - '0'; digit <= 9 && p.intermediate == 0 {
			value = min(value*10+int(digit), maxParam)
			args.started = true
			continue
		}
		args.values[args.count-1] = value
		switch {
		case b >= '@' && b < del:
			p.state = inText
			if !p.malformed {
				s.controlSequence(b)
			}
			return i + 1
		case (b == ';' || b == ':') && p.intermediate == 0 && args.count < maxParams:
			if b == ':' {
				args.colons |= 1 << uint(args.count)
			}
			args.count++
			args.started = true
			value = 0
		case !printable(b):
			s.control(b)
			return i + 1
		case b < '0':
			p.collect(b)
		case b >= '<' && !args.started:
			p.private, args.started = b, true
		default:
			p.malformed = true
		}
	}
	args.values[args.count-1] = value
	return len(text)
}

func (s *Screen) readOSC(text []byte) int {
	p := &s.parser
	for i, b := range text {
		switch {
		case b == bel:
			p.state = inText
			s.operatingSystemCommand("\a")
			return i + 1
		case b == esc:
			p.state = inOSCEnd
			return i + 1
		case b == can || b == sub:
			p.state = inText
			return i + 1
		case b < ' ' || b == del:
		case len(p.osc) < maxOSC, len(p.osc) < maxCopy && string(p.osc[:3]) == "52;":
			p.osc = append(p.osc, b)
		default:
			p.malformed = true
		}
	}
	return len(text)
}

// readDCS keeps only a request for capabilities.
func (s *Screen) readDCS(b byte) {
	const request, longest = "+q", 1024
	switch p := &s.parser; {
	case b == esc && len(p.osc) >= len(request):
		s.answerCapabilities(p.osc[len(request):])
		s.control(b)
	case b == esc || b == can || b == sub:
		s.control(b)
	case len(p.osc) < len(request) && b != request[len(p.osc)], len(p.osc) == longest:
		p.state = inIgnored
	default:
		p.osc = append(p.osc, b)
	}
}

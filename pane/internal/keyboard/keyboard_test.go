package keyboard

import (
	"slices"
	"testing"
)

func decode(pieces ...string) (keys []Key) {
	var d Decoder
	for _, piece := range pieces {
		d.Feed([]byte(piece), func(key Key, _ int) { keys = append(keys, key) })
	}
	return keys
}

func TestNamesEncodeAndDecode(t *testing.T) {
	for _, test := range []struct {
		name, legacy, kitty string
		key                 Key
	}{
		{"y", "y", "y", Key{Code: 'y'}},
		{"日", "日", "日", Key{Code: '日'}},
		{"enter", "\r", "\r", Key{Code: Enter}},
		{"Escape", "\x1b", "\x1b[27u", Key{Code: Escape}},
		{"C-c", "\x03", "\x1b[99;5u", Key{'c', Ctrl}},
		{"^]", "\x1d", "\x1b[93;5u", Key{']', Ctrl}},
		{"M-x", "\x1bx", "\x1b[120;3u", Key{'x', Alt}},
		{"Up", "\x1b[A", "\x1b[A", Key{Code: Up}},
		{"C-M-Left", "\x1b[1;7D", "\x1b[1;7D", Key{Left, Ctrl | Alt}},
		{"NPage", "\x1b[6~", "\x1b[6~", Key{Code: PageDown}},
		{"BTab", "\x1b[Z", "\x1b[Z", Key{Code: Other}},
		{"F1", "\x1bOP", "\x1bOP", Key{Code: Other}},
		{"F12", "\x1b[24~", "\x1b[24~", Key{Code: Other}},
	} {
		for encoding, want := range map[Encoding]string{{}: test.legacy, {KittyFlags: 1}: test.kitty} {
			if got, ok := encoding.Append(nil, test.name); !ok || string(got) != want {
				t.Errorf("%s in %+v is %q, want %q", test.name, encoding, got, want)
			}
			if got := decode(want); !slices.Equal(got, []Key{test.key}) {
				t.Errorf("%q decodes as %v, want %v", want, got, test.key)
			}
		}
	}
	for _, name := range []string{"", "yes", "C-", "F13", "X-a", "\xff"} {
		if _, ok := (Encoding{}).Append(nil, name); ok {
			t.Errorf("%q is taken for a key", name)
		}
	}
}

func TestDraft(t *testing.T) {
	for input, want := range map[string]bool{
		"hi":                               true,
		"hi\r":                             false,
		"hi\x03":                           false,
		"hi\x15":                           false,
		"日本\x7f":                           true,
		"日本\x7f\x7f":                       false,
		"h\t\x7f":                          true,
		"hi\\\r":                           true,
		"hi\x1b[13;2u\x15":                 true,
		"\x1b[104u\x1b[104;1:3u":           true,
		"\x1b[104u\x1b[127u":               false,
		"\x1b[A":                           true,
		"\x1b":                             false,
		PasteStart + "a\r" + PasteEnd:      true,
		PasteStart + "a" + PasteEnd + "\r": false,
		"\x1b[I\x1b[O\x1b[<0;3;4M\x1b[<64;3;4M\x1b[M !!":                   false,
		"\x1b[?62;4c\x1b[3;4R\x1b[?1u\x1b]11;rgb:0/0/0\a\x1bP>|tmux\x1b\\": false,
	} {
		var draft Draft
		for _, key := range decode(input) {
			draft.Press(key)
		}
		if draft.Unsent() != want {
			t.Errorf("after %q, unsent is %t", input, draft.Unsent())
		}
	}
}

func TestSequencesSplitBetweenReads(t *testing.T) {
	got := decode("\xe6", "\x97\xa5\x1b[93", ";5u"+PasteStart+"\x1d\x1b", "[20", "1~\r")
	if want := []Key{{Code: '日'}, {']', Ctrl}, {Code: Pasted}, {Code: Enter}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add([]byte("a\x1b[200~b\x1b[2"), []byte("01~\x1b[<64;1;1M\x1b]x\a\x1b[27;5;93~"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var d Decoder
		for _, piece := range [][]byte{first, second} {
			d.Feed(piece, func(_ Key, offset int) {
				if offset < 0 || offset > len(piece) {
					t.Errorf("offset %d in %q", offset, piece)
				}
			})
		}
	})
}

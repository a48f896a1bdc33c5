package keyboard

import "testing"

func TestKeysReachAProgramInItsOwnEncoding(t *testing.T) {
	paste := PasteStart + "\x03\x1b[99;5u\n" + PasteEnd
	for name, test := range map[string]struct {
		translation Translation
		request     string
		keys        map[string]string
	}{
		"kitty on a terminal without it": {
			Translate(Encoding{KittyFlags: 7}, Granted, false), "\x1b[=0;1u\x1b[>4;2m",
			map[string]string{
				"\x1b[27;2;13~": "\x1b[13;2u", "\x1b[13;2u": "\x1b[13;2u", "\x1b": "\x1b[27u", "\x03": "\x1b[99;5u", "\x00": "\x1b[32;5u",
				"\x1b[27;6;65~": "\x1b[97:65;6u", "\x1b[27;2;65~": "A", "\x1b[27;2;33~": "!", "\x1b[27;2;32~": " ", "\x1b[Z": "\x1b[9;2u", "\x1b\r": "\x1b[13;3u",
				"héllo\r\t\x7f": "héllo\r\t\x7f", "\x1b_word": "\x1b[95;3uword", "\xff": "\xff", "\x1b\x1b[A": "\x1b\x1b[A", paste: paste,
				"\x1b[A\x1b[1;5C\x1b[3~\x1b[<0;3;4M\x1b[I": "\x1b[A\x1b[1;5C\x1b[3~\x1b[<0;3;4M\x1b[I",
			},
		},
		"every key as a sequence": {
			Translate(Encoding{KittyFlags: 25}, Granted, false), "\x1b[=0;1u\x1b[>4;2m",
			map[string]string{"aB\r": "\x1b[97;1;97u\x1b[98;2;66u\x1b[13u"},
		},
		"modifyOtherKeys on a kitty terminal": {
			Translate(Encoding{ModifyOtherKeys: 2, AppCursorKeys: true}, Refused, true), "\x1b[=5;1u\x1b[>4;2m",
			map[string]string{
				"\x1b[13;2u": "\x1b[27;2;13~", "\x1b[27u": "\x1b", "\x1b[99;133u": "\x03", "\x1b[1089::99;5u": "\x03", "\x1b[9;2u": "\x1b[Z",
				"\x1b[46:62;4u": "\x1b>", "\x1b[97:65;6u": "\x1b[27;6;97~", "\x1b[1;129A": "\x1bOA", "\x1b[13~": "\x1bOR", "\x1b[3;5~": "\x1b[3;5~",
				"\x1b[57400u\x1b[57414u\x1b[57419u\x1b[57422u\x1b[57426u": "1\r\x1bOA\x1b[6~\x1b[3~", "\x1b[57428u": "", "text\x1b[O": "text\x1b[O", paste: paste,
			},
		},
		"kitty without alternate keys": {
			Translate(Encoding{KittyFlags: 3}, NotAsked, true), "\x1b[=7;1u\x1b[>4;0m",
			map[string]string{"\x1b[1089::99;5u": "\x1b[1089;5u", "\x1b[97:65;2:3u": "\x1b[97;2:3u", "\x1b[97;1:3u": "\x1b[97;1:3u"},
		},
		"kitty that was never promised": {
			Translate(Encoding{KittyFlags: 1}, NotAsked, false), "\x1b[=1;1u\x1b[>4;0m",
			map[string]string{"\x03": "\x03", "\x1b": "\x1b", "\x1b[1~\x1b[4~\x1b[7~\x1b[3~": "\x1b[H\x1b[F\x1b[H\x1b[3~"},
		},
	} {
		if got := string(test.translation.AppendRequest(nil)); got != test.request {
			t.Errorf("%s: the terminal is asked for %q, want %q", name, got, test.request)
		}
		for sent, want := range test.keys {
			if got := string(test.translation.Append(nil, new(Decoder), []byte(sent))); got != want {
				t.Errorf("%s: %q arrives as %q, want %q", name, sent, got, want)
			}
		}
	}
}

func TestDetachKeyInEveryProtocolAndLayout(t *testing.T) {
	for _, test := range []struct {
		key       string
		is, isNot []string
	}{
		{
			"C-]",
			[]string{"\x1d", "\x1b[93;5u", "\x1b[93;197u", "\x1b[93;5:1u", "\x1b[27;5;93~", "\x1b[53;5u", "\x1b[1098::93;5u", "\x1b[43::93;5u", "\x1b[57:93;6u", "\x1b[27;5;1098~"},
			[]string{"]", "\x1b]", "\x1b[93;5:3u", "\x1b[93;7u", "\x1b[1098::93u", PasteStart + "\x1d" + PasteEnd},
		},
		{"C-q", []string{"\x11", "\x1b[113;5u", "\x1b[1081::113;5u", "\x1b[113::97;5u"}, []string{"\x1d", "\x1b[97::113;5u"}},
		{"M-d", []string{"\x1bd", "\x1b[100;3u"}, []string{"d", "\x04"}},
	} {
		key, _ := Named(test.key)
		for _, sent := range test.is {
			if before, after, found := new(Decoder).Cut([]byte("ab"+sent+"cd"), key); !found || string(before) != "ab" || string(after) != "cd" {
				t.Errorf("%q is not taken for %s", sent, test.key)
			}
		}
		for _, sent := range test.isNot {
			if _, _, found := new(Decoder).Cut([]byte(sent), key); found {
				t.Errorf("%q is taken for %s", sent, test.key)
			}
		}
	}
}

package keyboard

import (
	"bytes"
	"testing"
)

// Between any two encodings a paste stays as it is, and the keys before a detach are not changed.
func FuzzTranslation(f *testing.F) {
	f.Add([]byte("a\x1b[1089::99;5u\x1b[97:65;2u\x1b[57425u\x1b[13~\x1b[1~\x1b[27;5;93~\x1b[Z\x1bOA\x1b[<0;1;1M\x1d"), uint8(0b010001))
	f.Add([]byte("\x1b[1089;5u\x1b[57419;3u\x1b\x1b[A\x1b[1;5H"), uint8(0b110100))
	f.Fuzz(func(t *testing.T, input []byte, choice uint8) {
		program := Encoding{AppCursorKeys: choice&64 != 0, KittyFlags: int(choice & 1), ModifyOtherKeys: int(choice>>1&3) % 3}
		translation := Translate(program, KittyAnswer(choice>>4&3%3), choice&8 != 0)
		if got := translation.Append(nil, new(Decoder), input); len(got) > 16*len(input) {
			t.Errorf("it grew to %q", got)
		}
		if paste := []byte(PasteStart + string(input) + PasteEnd); !bytes.Contains(input, []byte(PasteEnd)) {
			if got := translation.Append(nil, new(Decoder), paste); !bytes.Equal(got, paste) {
				t.Errorf("the paste became %q", got)
			}
			if _, _, found := new(Decoder).Cut(paste, Key{']', Ctrl}); found {
				t.Error("a paste detaches")
			}
		}
		before, after, found := new(Decoder).Cut(input, Key{']', Ctrl})
		if !bytes.HasPrefix(input, before) || found == (len(before) == len(input)) || !bytes.Contains(input[len(before):], after) {
			t.Errorf("it was cut into %q and %q, %v", before, after, found)
		}
	})
}

package plain

import (
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// JSON escapes the controls that encoding/json leaves as they are, and a terminal
// would act on: DEL, C1 and those that reorder text. The value stays the same.
func JSON(encoded []byte) []byte {
	var escaped []byte
	copied := 0
	for i := 0; i < len(encoded); i++ {
		if encoded[i] < unicode.MaxASCII {
			continue
		}
		c, size := utf8.DecodeRune(encoded[i:])
		if unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c) {
			escaped = fmt.Appendf(append(escaped, encoded[copied:i]...), `\u%04x`, c)
			copied = i + size
		}
		i += size - 1
	}
	if escaped == nil {
		return encoded
	}
	return append(escaped, encoded[copied:]...)
}

// JSONEncoder writes values as by JSON, and leaves <, > and & readable.
func JSONEncoder(out io.Writer) *json.Encoder {
	encoder := json.NewEncoder(jsonWriter{out})
	encoder.SetEscapeHTML(false)
	return encoder
}

// jsonWriter counts on an encoder's writing each value at once.
type jsonWriter struct{ out io.Writer }

func (w jsonWriter) Write(value []byte) (int, error) {
	_, err := w.out.Write(JSON(value))
	return len(value), err
}

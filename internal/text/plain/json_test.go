package plain

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestJSONHasNoControlsAndTheSameValue(t *testing.T) {
	for text, want := range map[string]string{
		"a\u009b2Jb\u0085\x7f":           `"a\u009b2Jb\u0085\u007f"`,
		"\\\u202egnp.\u2066\u061c\u200f": `"\\\u202egnp.\u2066\u061c\u200f"`,
		"é 認 👩\u200d💻 <&> \x1b":          "\"é 認 👩\u200d💻 <&> \\u001b\"",
	} {
		var got strings.Builder
		var back string
		if err := JSONEncoder(&got).Encode(text); err != nil || got.String() != want+"\n" {
			t.Errorf("%q gave %q, %v", text, got.String(), err)
		}
		if err := json.Unmarshal([]byte(got.String()), &back); err != nil || back != text {
			t.Errorf("%q came back as %q, %v", text, back, err)
		}
	}
}

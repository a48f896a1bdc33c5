package screen

import (
	"strings"
	"testing"

	"shepherd/pane/internal/profile"
)

func TestNothingIsPromisedThatTheTerminalLacks(t *testing.T) {
	r := record(10, 4, "")
	r.SetTerminal(profile.Profile{})
	r.Write([]byte(visible.Replace("␛]10;?\a␛]11;?\a␛]12;?\a␛]4;200;?\a␛[?996n␛[14t␛[16t␛[?u␛P+q524742␛\\␛[c")))
	expect(t, "answers", strings.Join(r.answers, ""), visible.Replace("␛P0+r524742␛\\")+primaryAttributes)
}

func TestAChildThatUsesKittyKeysKeepsThem(t *testing.T) {
	r := record(10, 4, "\x1b[?u\x1b[>1u")
	r.SetTerminal(profile.Profile{})
	r.Write([]byte("\x1b[?u\x1b[<u\x1b[?u"))
	expect(t, "answers", strings.Join(r.answers, ""), "\x1b[?0u\x1b[?1u")
}

func TestExtendedKeysStandInForKittyKeysWithoutReleases(t *testing.T) {
	r := record(10, 4, "")
	r.SetTerminal(profile.Profile{ExtendedKeys: true})
	r.Write([]byte("\x1b[>7u\x1b[?u"))
	expect(t, "answers", strings.Join(r.answers, ""), "\x1b[?5u")
}

func TestOnlyAChildThatAskedHearsOfNewColours(t *testing.T) {
	for modes, want := range map[string]string{"": "", "␛[?2031h": "␛[?997;2n", "␛[?2031h␛[?2031l": "", "␛[?1004h": "␛[I"} {
		r := record(10, 4, visible.Replace(modes))
		for range 2 {
			r.SetTerminal(profile.Guess().WithTheme(profile.Light))
		}
		expect(t, modes, strings.Join(r.answers, ""), visible.Replace(want))
	}
}

func TestReduceColors(t *testing.T) {
	output := "␛[0;1;4:3;38;2;255;0;0;48;2;0;0;255m␛[58:2::0:255:0m38;2;1;2;3m␛[0;38;5;38;48;5;2m␛[38;2H␛[>4;2m␛["
	want := "␛[0;1;4:3;38;5;196;48;5;21m␛[58:5:46m38;2;1;2;3m␛[0;38;5;38;48;5;2m␛[38;2H␛[>4;2m␛["
	expect(t, "output", string(ReduceColors(nil, []byte(visible.Replace(output)))), visible.Replace(want))
}

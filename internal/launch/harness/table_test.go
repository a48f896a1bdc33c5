package harness

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryHarnessIsFullyDescribed(t *testing.T) {
	for _, h := range table {
		for _, text := range append([]string{strings.ToUpper(h.Name)}, h.Aliases...) {
			if got, err := (Catalog{}).Find(text); got.Name != h.Name {
				t.Errorf("Find(%q) = %q, %v; want %q", text, got.Name, err, h.Name)
			}
		}
		if got, _ := Detect([]string{h.Program}); got.Name != h.Name {
			t.Errorf("the program of %s is taken for %q", h.Name, got.Name)
		}
		if h.Install == "" || h.Build == nil || !slices.Contains([]Channel{NoChannel, HookChannel, FeedChannel}, h.Channel) {
			t.Errorf("%s lacks Install, Build or Channel", h.Name)
		}
		mail := h.HookMail
		if byHook := h.ParseHook != nil && len(mail.Hooks) > 0 && mail.Capacity > 0 && mail.Reply != nil; byHook != (h.Channel == HookChannel) {
			t.Errorf("%s: HookMail must be complete exactly with HookChannel", h.Name)
		}
	}
}

func TestPlainCommandHasNoHooksOrChannel(t *testing.T) {
	if _, err := ParseHook("", strings.NewReader("{}")); err == nil || Name("").Channel() != NoChannel {
		t.Errorf("channel %q, error %v", Name("").Channel(), err)
	}
	if (Event{}).CarriesMail() || (Event{}).EndsTurn() || HookReply("", Event{Hook: "Stop"}, "mail") != nil {
		t.Error("mail would go to a hook that cannot carry it")
	}
}

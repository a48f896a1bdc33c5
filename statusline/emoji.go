package statusline

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// emojiJoiners are the joiner, the emoji selector and the skin tones.
const emojiJoiners = "\u200d\ufe0f\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff"

// Steady cuts each composed emoji down to its first character, padded to the
// same width. Terminals, and even versions of tmux, disagree on the width of the whole.
func Steady(line string) string {
	if !strings.ContainsAny(line, emojiJoiners) {
		return line
	}
	var steady strings.Builder
	for clusters := displaywidth.StringGraphemes(line); clusters.Next(); {
		cluster := clusters.Value()
		// Some scripts spell words with the joiner.
		if base, _ := utf8.DecodeRuneInString(cluster); !unicode.IsLetter(base) && strings.ContainsAny(cluster, emojiJoiners) {
			cluster = string(base) + strings.Repeat(" ", max(clusters.Width()-displaywidth.Rune(base), 0))
		}
		steady.WriteString(cluster)
	}
	return steady.String()
}

package holder

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"shepherd/internal/text/plain"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/spool"
)

const tailLines, tailBytes = 40, 8 << 10

// tail is the end of the output as the screen showed it, but with its tabs. cut means that there was more.
func (h *holder) tail(shot picture.Snapshot) (text string, cut bool) {
	lines, _ := h.folder.LastLines(shot, tailLines+1, 8*tailLines)
	if cut = len(lines) > tailLines; cut {
		lines = lines[1:]
	}
	_ = h.folder.WithSpool(folder.OutputFile, func(output *spool.Reader) error {
		raw, err := io.ReadAll(output.From(output.End() - 8*tailBytes))
		if bytes.IndexByte(raw, '\t') >= 0 {
			restoreTabs(lines, strings.Split(plain.Text(string(raw)), "\n"))
		}
		return err
	})
	text = strings.Join(lines, "\n")
	return lastBytes(text, tailBytes), cut || len(text) > tailBytes
}

// restoreTabs replaces the lines that a screen showed by those that were printed, where
// the two differ only in their blanks. A screen has no tabs, as they only move the cursor.
func restoreTabs(shown, printed []string) {
	blanks := strings.NewReplacer(" ", "", "\t", "")
	bare := make([]string, len(printed))
	for i, line := range printed {
		bare[i] = blanks.Replace(line)
	}
	for i, line := range slices.Backward(shown) {
		want := blanks.Replace(line)
		for at := len(bare) - 1; at >= 0 && want != ""; at-- {
			if bare[at] != want {
				continue
			}
			if bare = bare[:at]; strings.Contains(printed[at], "\t") {
				shown[i] = strings.TrimRight(printed[at], " ")
			}
			break
		}
	}
}

func lastBytes(text string, limit int) string {
	start := max(len(text)-limit, 0)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}

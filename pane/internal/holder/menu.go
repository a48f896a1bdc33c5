package holder

import (
	"slices"
	"strings"

	"shepherd/internal/text/lazy"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
)

var menuHint = lazy.Regexp(`(?i)\besc(ape)?(/\S+)?( to)? (cancel|close|exit|dismiss|(go )?back)\b`)

// inMenu reports whether an idle agent's last line says how to leave a menu.
// Agents report no menu, such as /model's, and Enter would choose from it.
func (h *holder) inMenu() bool {
	if report := h.state.report; report.State != protocol.Idle || report.Source != protocol.FromOSC {
		return false
	}
	for _, line := range slices.Backward(picture.PlainLines(picture.AppendRows(nil, h.screen))) {
		if strings.Trim(line, " ─━▔▁╰╯│") != "" {
			return menuHint().MatchString(line)
		}
	}
	return false
}

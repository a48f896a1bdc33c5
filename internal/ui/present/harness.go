package present

import (
	"strings"

	"shepherd/internal/launch/harness"
)

// HarnessRow gives a harness's name, source, presence and abilities.
func HarnessRow(h harness.Listing) []string {
	source, presence := h.Source, "installed"
	if h.Untrusted {
		source += ", needs trust"
	}
	if !h.Installed {
		presence = "not installed"
	}
	mail := map[string]string{"typed": "typed mail", "hook": "mail typed or by hook", "feed": "mail without typing"}
	abilities := []string{"state from " + h.State, mail[h.Mail]}
	for i, has := range []bool{h.Model, h.Resume, h.Transcript, h.Tools} {
		if has {
			abilities = append(abilities, []string{"model", "resume", "transcript", "tools"}[i])
		}
	}
	return []string{h.Name, source, presence, strings.Join(abilities, ", ")}
}

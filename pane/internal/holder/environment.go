package holder

import (
	"slices"
	"strings"

	"shepherd/pane/internal/protocol"
)

// childEnv names the holder's terminal. COLORTERM is the caller's, unless the caller has no terminal.
func childEnv(given [][]byte, trueColor bool) []string {
	described := false
	env := slices.DeleteFunc(protocol.Convert[string](given), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		described = described || name == "COLORTERM" || name == "TERM" && value != "" && value != "dumb"
		return name == "TERM"
	})
	if !described && trueColor {
		env = append(env, "COLORTERM=truecolor")
	}
	return append(env, "TERM=xterm-256color")
}

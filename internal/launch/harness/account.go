package harness

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Account is a short name for whose limits an agent uses up. It goes by the
// variables and the model alone, and reads no file.
func Account(name Name, environ []string, model string) string {
	h := name.description()
	provider, patterns := "", h.AccountVariables
	if h.Provider != nil {
		provider, patterns = h.Provider(environ, model)
	}
	values := map[string]string{}
	for _, entry := range environ {
		key, value, _ := strings.Cut(entry, "=")
		if slices.ContainsFunc(patterns, func(pattern string) bool { ok, _ := path.Match(pattern, key); return ok }) {
			values[key] = value
		}
	}
	facts := []string{string(name), h.Home.In(environ), provider}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if values[key] != "" {
			facts = append(facts, key+"="+values[key])
		}
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(facts, "\x00"))))
}

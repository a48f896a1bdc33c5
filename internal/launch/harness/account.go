package harness

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

// Account is a short name for whose limits an agent uses up. It goes by the
// variables and the model alone, and reads no file.
func (d Driver) Account(environ []string, model string) string {
	h := d.harness()
	provider, patterns := "", h.AccountVariables
	if h.Provider != nil {
		provider, patterns = h.Provider(environ, model)
	}
	values := adapter.Matching(environ, patterns)
	facts := []string{string(d.Name), h.Home.In(environ), provider}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		facts = append(facts, key+"="+values[key])
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(facts, "\x00"))))
}

package session

import (
	"os"

	"shepherd/internal/config/trust"
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
)

// Harnesses reads the harnesses that the caller can name.
func (s Session) Harnesses() harness.Catalog {
	return harness.Load(s.Settings.Project, os.Getenv, trust.In(string(s.Home)))
}

// ListHarnesses also looks for their programs, and runs none.
func (s Session) ListHarnesses() (listed []harness.Listing, problems []error) {
	catalog := s.Harnesses()
	for _, choice := range catalog.All() {
		listed = append(listed, choice.Listing(s.Host.HasProgram(choice.Command[0], s.Dir, launch.Words(os.Environ()).With(choice.Env...))))
	}
	return listed, catalog.Problems
}

//go:build hosts && linux

package durability

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"shepherd/internal/testing/hosts"
	"shepherd/internal/testing/rig"
)

func init() {
	newSoakMachines = newMachineWithHosts
	runTests = func(m *testing.M) {
		// The other tests gain nothing by the tag. A -run of the caller's beats this.
		_ = flag.Set("test.run", "^TestSoak$")
		hosts.Main(m)
		os.Exit(0)
	}
}

func newMachineWithHosts(t *testing.T) (machine, []*place) {
	site := hosts.New(t)
	var places []*place
	for i := range *soakHosts {
		name := fmt.Sprint("far", i)
		site.Add(name)
		h := site.Host(name)
		places = append(places, &place{
			host: name, path: h.Path, cut: h.Cut, heal: h.Heal,
			write: func(name, text string) { h.Write("user", name, text) },
			playing: func(verb string) map[int]string {
				found := map[int]string{}
				for _, p := range h.Processes(`^\S+ ` + verb + " ") {
					found[p.PID] = p.Command
				}
				return found
			},
		})
	}
	// The site is in memory. The home belongs on a disk, where a commit lasts long enough for a kill to meet it.
	t.Setenv("TMPDIR", "/tmp")
	m := machine{rig.New(t), t}
	m.Env = append(m.Env, "SHEPHERD_SSH="+site.Join())
	return m, places
}

package adapter

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shepherd/internal/config/trust"
	"shepherd/internal/text/lazy"
)

// A Setup is what a launch must know of the user's own agent settings, to keep
// them in force or to switch them off by name.
type Setup struct {
	At            time.Time `json:"at"`
	Home          string    `json:"home,omitempty"` // the harness's own folder
	Instructions  string    `json:"instructions,omitempty"`
	WritableRoots []string  `json:"writableRoots,omitempty"`
	Plugins       []string  `json:"plugins,omitempty"`
	NoHooks       bool      `json:"noHooks,omitempty"`   // the user has switched them off
	Providers     []string  `json:"providers,omitempty"` // those that the user has a key for
	Models        []string  `json:"models,omitempty"`    // the user's own, as PROVIDER/ID and a name
	Variables     []string  `json:"variables,omitempty"` // the names in the environment
	// Inline is settings as text, by the variable that carries or names them. They may hold keys.
	Inline   map[string]string `json:"-"`
	Features []string          `json:"features,omitempty"` // the feature flags that the user turned on

	Servers map[string]UserServer `json:"servers,omitempty"`
}

// A UserServer is one of the user's MCP servers.
type UserServer struct {
	Remote   bool     `json:"remote,omitempty"`
	Disabled []string `json:"disabled,omitempty"` // tools that the user switched off
}

// A Home says where a harness's own folder is.
type Home struct {
	Variable string
	Default  string // below $HOME
	// Others are the variables that move a part of it.
	Others []string
}

// In gives the folder for an environment.
func (h Home) In(environ []string) string {
	return filepath.Clean(cmp.Or(LookupEnv(environ, h.Variable), filepath.Join(LookupEnv(environ, "HOME"), h.Default)))
}

// LookupEnv returns the last value of a variable.
func LookupEnv(environ []string, key string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

// Matching gives the variables that have a value, and a name that one of the patterns matches as for path.Match.
func Matching(environ, patterns []string) map[string]string {
	values := map[string]string{}
	for _, entry := range environ {
		key, value, _ := strings.Cut(entry, "=")
		if slices.ContainsFunc(patterns, func(pattern string) bool { ok, _ := path.Match(pattern, key); return ok }) {
			values[key] = value
		}
	}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values
}

// PathsUpwards lists name in dir and in each folder above it.
func PathsUpwards(dir, name string) []string {
	paths := []string{filepath.Join(dir, name)}
	if parent := filepath.Dir(dir); parent != dir {
		paths = append(paths, PathsUpwards(parent, name)...)
	}
	return paths
}

// ReadSettings reads a file of the agent's own, which may have come with a stranger's repository.
func ReadSettings(path string) ([]byte, error) {
	// People and sandboxes turn a file off by putting /dev/null in its place.
	if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		return nil, nil
	}
	return trust.ReadBounded(path, 16<<20)
}

// ReadJSON merges files of settings. The harness takes nothing from one that it
// cannot read either.
func ReadJSON[Settings any](paths ...string) (settings Settings) {
	for _, path := range paths {
		if data, err := ReadSettings(path); err == nil {
			_ = json.Unmarshal(data, &settings)
		}
	}
	return settings
}

const jsonString = `("(?:[^"\\]|\\.)*")`

var (
	stringOrComment   = lazy.Regexp(jsonString + `|//.*|/\*(?s:.*?)\*/`)
	stringOrLastComma = lazy.Regexp(jsonString + `|,\s*([}\]])`)
)

// PlainJSON takes comments and trailing commas out of settings.
func PlainJSON(settings []byte) []byte {
	return stringOrLastComma().ReplaceAll(stringOrComment().ReplaceAll(settings, []byte("$1")), []byte("$1$2"))
}

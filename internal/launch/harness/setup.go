package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// A Setup is what a launch must know of the user's own agent settings, to keep
// them in force or to switch them off by name.
type Setup struct {
	At            time.Time `json:"at"`
	Home          string    `json:"home,omitempty"` // the harness's own folder
	Instructions  string    `json:"instructions,omitempty"`
	WritableRoots []string  `json:"writableRoots,omitempty"`
	Plugins       []string  `json:"plugins,omitempty"`
	Variables     []string  `json:"variables,omitempty"` // the names in the environment

	Servers map[string]UserServer `json:"servers,omitempty"`
}

// A UserServer is one of the user's MCP servers.
type UserServer struct {
	Remote   bool     `json:"remote,omitempty"`
	Disabled []string `json:"disabled,omitempty"` // tools that the user switched off
}

// ReadSetup reads the settings that the harness would load in cwd, given environ.
func ReadSetup(name Name, environ []string, cwd string) (Setup, error) {
	setup := Setup{At: time.Now()}
	home := lookup(environ, "HOME")
	switch name {
	case Claude:
		setup.Home = cmp.Or(lookup(environ, "CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
		paths := slices.Concat([]string{filepath.Join(setup.Home, "settings.json")},
			upwards(cwd, ".claude/settings.json"), upwards(cwd, ".claude/settings.local.json"))
		setup.Plugins = slices.Sorted(maps.Keys(readJSONSettings(paths...).EnabledPlugins))
	case Codex:
		setup.Home = cmp.Or(lookup(environ, "CODEX_HOME"), filepath.Join(home, ".codex"))
		if !filepath.IsAbs(setup.Home) {
			setup.Home = filepath.Join(cwd, setup.Home)
		}
		for _, entry := range Disown(environ) {
			key, _, _ := strings.Cut(entry, "=")
			setup.Variables = append(setup.Variables, key)
		}
		if err := setup.readCodex(cwd); err != nil {
			return Setup{}, err
		}
	case Pi:
		setup.Home = cmp.Or(lookup(environ, "PI_CODING_AGENT_DIR"), filepath.Join(home, ".pi", "agent"))
		setup.Servers = readJSONSettings(filepath.Join(setup.Home, "mcp.json"), filepath.Join(cwd, ".pi", "mcp.json")).servers()
	}
	return setup, nil
}

func lookup(environ []string, key string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

// upwards lists name in dir and in each folder above it.
func upwards(dir, name string) []string {
	paths := []string{filepath.Join(dir, name)}
	if parent := filepath.Dir(dir); parent != dir {
		paths = append(paths, upwards(parent, name)...)
	}
	return paths
}

type jsonSettings struct {
	EnabledPlugins, MCPServers map[string]json.RawMessage
}

// readJSONSettings merges files. The harness takes nothing from one that it
// cannot read either.
func readJSONSettings(paths ...string) (settings jsonSettings) {
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil {
			_ = json.Unmarshal(data, &settings)
		}
	}
	return settings
}

func (j jsonSettings) servers() map[string]UserServer {
	servers := map[string]UserServer{}
	for name := range j.MCPServers {
		servers[name] = UserServer{}
	}
	return servers
}

func (s *Setup) readCodex(cwd string) error {
	s.Servers = map[string]UserServer{}
	own := filepath.Join(s.Home, "config.toml")
	for i, path := range slices.Concat([]string{own, "/etc/codex/config.toml"}, upwards(cwd, ".codex/config.toml")) {
		var config struct {
			Instructions string `toml:"developer_instructions"`
			Sandbox      struct {
				Roots []string `toml:"writable_roots"`
			} `toml:"sandbox_workspace_write"`
			Servers map[string]struct {
				URL      string   `toml:"url"`
				Disabled []string `toml:"disabled_tools"`
			} `toml:"mcp_servers"`
		}
		data, err := os.ReadFile(path)
		if err == nil {
			err = toml.Unmarshal(data, &config)
		}
		// A project may be untrusted: its file can only add to what is switched off.
		if i == 0 {
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("cannot read Codex's settings in %s: %w", path, err)
			}
			s.Instructions, s.WritableRoots = config.Instructions, config.Sandbox.Roots
		}
		for name, server := range config.Servers {
			known := s.Servers[name]
			s.Servers[name] = UserServer{known.Remote || server.URL != "", append(known.Disabled, server.Disabled...)}
		}
	}
	return nil
}

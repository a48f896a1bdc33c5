package codex

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"shepherd/internal/config/settings"
	"shepherd/internal/launch/harness/adapter"
)

// The settings that a launch replaces, and so must carry over.
const instructionsKey, rootsKey = "developer_instructions", "sandbox_workspace_write.writable_roots"

type config struct {
	Instructions *string `toml:"developer_instructions"`
	Sandbox      struct {
		Roots []string `toml:"writable_roots"`
	} `toml:"sandbox_workspace_write"`
	Servers map[string]struct {
		URL      string   `toml:"url"`
		Disabled []string `toml:"disabled_tools"`
	} `toml:"mcp_servers"`
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	} `toml:"projects"`
}

func readConfig(path string) (c config, err error) {
	data, err := adapter.ReadSettings(path)
	if err == nil {
		err = toml.Unmarshal(data, &c)
	}
	return c, err
}

// layOver puts a stronger layer's values in place of those so far. Its paths start from dir.
func (c config) layOver(setup *adapter.Setup, dir string) {
	if c.Instructions != nil {
		setup.Instructions = *c.Instructions
	}
	if c.Sandbox.Roots != nil {
		setup.WritableRoots = nil
	}
	for _, root := range c.Sandbox.Roots {
		if !filepath.IsAbs(root) && !strings.HasPrefix(root, "~") {
			root = filepath.Join(dir, root)
		}
		setup.WritableRoots = append(setup.WritableRoots, root)
	}
}

// trusts goes by the first of the folders that the user has answered for.
func (c config) trusts(dirs ...string) bool {
	for _, dir := range dirs {
		if level := c.Projects[dir].Trust; level != "" {
			return level == "trusted"
		}
	}
	return false
}

func readSetup(environ []string, cwd string) (adapter.Setup, error) {
	setup := adapter.Setup{Servers: map[string]adapter.UserServer{}}
	setup.Home = home.In(environ)
	if !filepath.IsAbs(setup.Home) {
		setup.Home = filepath.Join(cwd, setup.Home)
	}
	for _, entry := range environ {
		key, _, _ := strings.Cut(entry, "=")
		setup.Variables = append(setup.Variables, key)
	}
	ownPath := filepath.Join(setup.Home, "config.toml")
	own, err := readConfig(ownPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return adapter.Setup{}, fmt.Errorf("cannot read Codex's settings in %s: %w", ownPath, err)
	}
	top, main := settings.Repository(cwd)
	projects := adapter.PathsUpwards(cwd, ".codex/config.toml")
	slices.Reverse(projects)
	for i, path := range append([]string{"/etc/codex/config.toml", ownPath}, projects...) {
		layer, _ := readConfig(path)
		dir := filepath.Dir(filepath.Dir(path))
		if i < 2 || len(dir) >= len(top) && own.trusts(dir, top, main) {
			layer.layOver(&setup, filepath.Dir(path))
		}
		// Even an untrusted project's file can add to what is switched off.
		for name, server := range layer.Servers {
			known := setup.Servers[name]
			setup.Servers[name] = adapter.UserServer{Remote: known.Remote || server.URL != "", Disabled: append(known.Disabled, server.Disabled...)}
		}
	}
	return setup, nil
}

// takeSettings removes the user's -c for these keys.
func takeSettings(args []string, keys ...string) (assignments, rest []string) {
	return syntax.Take(args, func(flag, assignment string) bool {
		key, _, _ := strings.Cut(assignment, "=")
		return (flag == "-c" || flag == "--config") && slices.Contains(keys, strings.TrimSpace(key))
	})
}

func readArguments(setup *adapter.Setup, args []string, cwd string) error {
	assignments, _ := takeSettings(args, instructionsKey, rootsKey)
	for _, assignment := range assignments {
		var layer config
		if err := toml.Unmarshal([]byte(assignment), &layer); err != nil {
			key, text, _ := strings.Cut(assignment, "=")
			if strings.TrimSpace(key) == rootsKey {
				return fmt.Errorf(`-c %s takes a list, such as ["/data"]: %w`, rootsKey, err)
			}
			layer.Instructions = &text // Codex takes what is not TOML as it stands
		}
		layer.layOver(setup, cwd)
	}
	return nil
}

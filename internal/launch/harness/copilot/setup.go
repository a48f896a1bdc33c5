package copilot

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/launch/harness/adapter"
)

const (
	// flagsVariable turns on extensions for one launch. --experimental would write itself into the user's settings.
	flagsVariable  = "COPILOT_CLI_ENABLED_FEATURE_FLAGS"
	extensionsFlag = "EXTENSIONS"
	// addedVariable tells a child's own children that the flag was Shepherd's choice, and not the user's.
	addedVariable = "SHEPHERD_COPILOT_ADDED_FLAG"
	extensionID   = "plugin:" + adapter.ServerName + ":" + adapter.ServerName
)

func readSetup(environ []string, cwd string) (adapter.Setup, error) {
	setup := adapter.Setup{Home: home.In(environ), Servers: map[string]adapter.UserServer{}}
	flags := strings.FieldsFunc(adapter.LookupEnv(environ, flagsVariable), func(r rune) bool { return r == ',' || r == ' ' })
	added := adapter.LookupEnv(environ, addedVariable)
	setup.Features = slices.DeleteFunc(flags, func(flag string) bool { return flag == added })

	var settings struct {
		Experimental bool
		Extensions   struct {
			Mode               string
			DisabledExtensions []string
		}
	}
	path := filepath.Join(setup.Home, "settings.json")
	_ = json.Unmarshal(readWithoutComments(path), &settings) // Copilot reports a broken file itself
	if settings.Extensions.Mode == "disabled" || slices.Contains(settings.Extensions.DisabledExtensions, extensionID) {
		return setup, fmt.Errorf("%s switches off the extension through which Shepherd follows copilot; allow it with /extensions in copilot", path)
	}
	if settings.Experimental && !usesExtensions(setup) {
		setup.Features = append(setup.Features, extensionsFlag)
	}

	servers := []string{filepath.Join(setup.Home, "mcp-config.json")}
	for _, dir := range projectFolders(cwd) {
		servers = append(servers, filepath.Join(dir, ".mcp.json"), filepath.Join(dir, ".github", "mcp.json"))
		if folder := filepath.Join(dir, ".github", "extensions"); !usesExtensions(setup) && holdsExtension(folder) {
			return setup, fmt.Errorf("turning on copilot's extensions for Shepherd would also run those in %s; to accept that, add %s to %s",
				folder, extensionsFlag, flagsVariable)
		}
	}
	for _, path := range servers {
		for _, name := range serversIn(path) {
			setup.Servers[name] = adapter.UserServer{}
		}
	}
	return setup, nil
}

// usesExtensions reports whether the user has turned them on.
func usesExtensions(setup adapter.Setup) bool { return slices.Contains(setup.Features, extensionsFlag) }

// projectFolders lists cwd and the folders above it, up to the top of its repository.
func projectFolders(cwd string) (folders []string) {
	for _, git := range adapter.PathsUpwards(cwd, ".git") {
		folders = append(folders, filepath.Dir(git))
		if _, err := os.Stat(git); err == nil {
			return folders
		}
	}
	return folders[:1]
}

func holdsExtension(folder string) bool {
	entries, _ := os.ReadDir(folder)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !entry.Type().IsRegular() })
}

// serversIn reads a file that lists servers under mcpServers, or at its top.
func serversIn(path string) (names []string) {
	var servers map[string]json.RawMessage
	_ = json.Unmarshal(readWithoutComments(path), &servers)
	if nested, ok := servers["mcpServers"]; ok {
		clear(servers)
		_ = json.Unmarshal(nested, &servers)
	}
	for name := range servers {
		names = append(names, name)
	}
	return names
}

// readWithoutComments gives nothing for a file that cannot be read.
func readWithoutComments(path string) []byte {
	data, _ := adapter.ReadSettings(path)
	return adapter.PlainJSON(data)
}

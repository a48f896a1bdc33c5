package agentdef

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/config/settings"
	"shepherd/internal/config/trust"
	"shepherd/internal/text/suggest"
)

// A folder of definitions may be a link to anywhere, so its walk is bounded.
const (
	maxDepth   = 3
	maxEntries = 2000
)

// Catalog is every definition that a caller can name.
type Catalog struct {
	Definitions []Definition // the strongest of each name, sorted
	Problems    []error      // a line for each file that could not be read

	folders      []folder
	broken       map[string]error  // by lower-case name
	disabled     map[string]string // the file that says so, by lower-case name
	projectFiles []trust.File
}

// folder may hold "agents" and "skills".
type folder struct {
	path   string
	source Source
}

// Load reads the project's definitions, the user's and the built-in ones.
func Load(project settings.Project, getenv func(string) string, store trust.Store) *Catalog {
	c := &Catalog{folders: searchOrder(project, getenv), broken: map[string]error{}, disabled: map[string]string{}}
	for _, folder := range c.folders {
		budget := maxEntries
		for _, path := range c.markdownFiles(filepath.Join(folder.path, "agents"), maxDepth, &budget) {
			d, content, err := readDefinition(path)
			if err != nil {
				c.Problems = append(c.Problems, err)
				if name := strings.ToLower(d.Name); c.index(name) < 0 && c.broken[name] == nil {
					c.broken[name] = err
				}
				continue
			}
			if d.Source = folder.source; d.Source == fromProject {
				file := trust.File{Project: project.Root, Path: path, Content: content}
				c.projectFiles = append(c.projectFiles, file)
				d.Untrusted = !store.Allows(file)
			}
			c.add(d)
		}
	}
	for _, d := range builtIns() {
		c.add(d)
	}
	slices.SortFunc(c.Definitions, func(a, b Definition) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	return c
}

func searchOrder(project settings.Project, getenv func(string) string) []folder {
	var users []string
	if dir := settings.UserDir(getenv); dir != "" {
		users = append(users, dir)
	}
	if home, err := filepath.EvalSymlinks(getenv("HOME")); err == nil && filepath.IsAbs(home) {
		moved := func(variable, usual string) string {
			if dir := getenv(variable); filepath.IsAbs(dir) {
				return dir
			}
			return filepath.Join(home, usual)
		}
		users = append(users, filepath.Join(home, ".agents"), moved("CLAUDE_CONFIG_DIR", ".claude"),
			moved("PI_CODING_AGENT_DIR", ".pi/agent"), filepath.Join(home, ".pi"))
	}
	var folders []folder
	for _, dir := range project.Dirs {
		for _, name := range settings.AgentFolders() {
			if path := filepath.Join(dir, name); !slices.Contains(users, path) {
				folders = append(folders, folder{path, fromProject})
			}
		}
	}
	for _, path := range users {
		folders = append(folders, folder{path, fromUser})
	}
	return folders
}

// markdownFiles lists a folder's own files before those of its subfolders.
func (c *Catalog) markdownFiles(dir string, depth int, budget *int) []string {
	entries, err := os.ReadDir(dir)
	if err != nil && !trust.Absent(err) {
		c.Problems = append(c.Problems, errors.New(printable(err.Error())))
	}
	var own, nested []string
	for _, entry := range entries {
		name, path := strings.ToLower(entry.Name()), filepath.Join(dir, entry.Name())
		*budget--
		switch {
		case *budget == -1:
			c.Problems = append(c.Problems, fmt.Errorf("%s: over %d files in a folder of definitions; the rest are not read", printable(dir), maxEntries))
		case *budget < 0, name[0] == '.', name == "readme.md":
		case filepath.Ext(name) == ".md" && !entry.IsDir():
			own = append(own, path)
		case depth > 0 && (entry.IsDir() || entry.Type() == os.ModeSymlink):
			nested = append(nested, c.markdownFiles(path, depth-1, budget)...)
		}
	}
	return append(own, nested...)
}

func readDefinition(path string) (Definition, []byte, error) {
	content, err := trust.ReadText(path)
	if err != nil {
		return Definition{Name: stem(path)}, nil, errors.New(printable(err.Error()))
	}
	d, err := parse(path, content)
	return d, content, err
}

func (c *Catalog) add(d Definition) {
	switch name := strings.ToLower(d.Name); {
	case c.index(name) >= 0 || c.disabled[name] != "":
	case d.disabled:
		c.disabled[name] = d.Path
	default:
		c.Definitions = append(c.Definitions, d)
	}
}

func (c *Catalog) index(name string) int {
	return slices.IndexFunc(c.Definitions, func(d Definition) bool { return strings.EqualFold(d.Name, name) })
}

// ProjectFiles returns the project's definitions as `shepherd trust` allows them.
func (c *Catalog) ProjectFiles() []trust.File { return c.projectFiles }

// Find returns the definition to run for a name, with its skills loaded. The
// note, if any, says why it is not the one that the user may expect.
func (c *Catalog) Find(name string) (d Definition, note string, err error) {
	i, broken := c.index(name), c.broken[strings.ToLower(name)]
	switch path := c.disabled[strings.ToLower(name)]; {
	case path != "":
		return Definition{}, "", fmt.Errorf("%s is switched off by %s; `shepherd agents` lists the other types", name, printable(path))
	case i < 0 && broken != nil:
		return Definition{}, "", broken
	case broken != nil:
		note = fmt.Sprintf("using the %s definition of %s, as another is broken: %v", c.Definitions[i].Source, name, broken)
	case i < 0:
		if meant, ok := c.nearMiss(name); ok {
			return Definition{}, "", fmt.Errorf("no agent type named %q; did you mean %q?", name, meant)
		}
		if i = c.index(generalPurpose); i < 0 {
			return Definition{}, "", fmt.Errorf("no agent type named %q; `shepherd agents` lists the types", name)
		}
		note = fmt.Sprintf("no agent type named %q, so running %s; `shepherd agents` lists the types", name, generalPurpose)
	}
	d, err = c.withSkills(c.Definitions[i])
	return d, note, err
}

// nearMiss also knows a definition by its file, when that has another name.
func (c *Catalog) nearMiss(name string) (string, bool) {
	var known []string
	for _, d := range c.Definitions {
		if d.Path != "" && (strings.EqualFold(name, stem(d.Path)) || strings.EqualFold(name, filepath.Base(d.Path))) {
			return d.Name, true
		}
		known = append(known, d.Name)
	}
	return suggest.Closest(name, slices.Concat(known, slices.Sorted(maps.Keys(c.broken)), slices.Sorted(maps.Keys(c.disabled))))
}

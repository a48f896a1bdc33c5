// Notices prints the licence notices of all that a program links: Go, and each module.
// It fails if one has no licence. Give it the build's environment, flags and package:
//
//	GOOS=darwin notices -tags urfave_cli_no_docs ./cmd/shepherd
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const preface = `Shepherd's binary includes the software below, unchanged. Go's source is at
https://go.dev/dl/. To get a module's source, run: go mod download PATH@VERSION
`

var (
	licenceName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying)([-.].*)?$`)
	noticeName  = regexp.MustCompile(`(?i)^(notice|patents|copyright)([-.].*)?$`)
)

// component is Go or one module.
type component struct {
	title, root string
	// packages are the folders of those that are linked.
	packages []string
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "notices:", err)
		os.Exit(1)
	}
}

func run(buildArgs []string) error {
	components, err := linked(buildArgs)
	if err != nil {
		return err
	}
	all := preface
	for _, c := range components {
		text, err := c.notices()
		if err != nil {
			return err
		}
		all += text
	}
	_, err = fmt.Print(all)
	return err
}

func goOutput(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	return cmd.Output()
}

// linked returns Go first, and then the modules by name.
func linked(buildArgs []string) ([]*component, error) {
	env, err := goOutput("env", "GOVERSION", "GOROOT")
	if err != nil {
		return nil, err
	}
	version, root, _ := strings.Cut(strings.TrimSpace(string(env)), "\n")
	listed, err := goOutput(append([]string{"list", "-deps", "-json=Dir,Module"}, buildArgs...)...)
	if err != nil {
		return nil, err
	}
	standard, modules := &component{title: "Go " + version, root: root}, map[string]*component{}
	for decoder := json.NewDecoder(bytes.NewReader(listed)); decoder.More(); {
		var pkg struct {
			Dir    string
			Module *struct {
				Path, Version, Dir string
				Main               bool
			}
		}
		if err := decoder.Decode(&pkg); err != nil {
			return nil, err
		}
		switch m := pkg.Module; {
		case m == nil:
			standard.packages = append(standard.packages, pkg.Dir)
		case !m.Main:
			if modules[m.Path] == nil {
				modules[m.Path] = &component{title: m.Path + " " + m.Version, root: m.Dir}
			}
			modules[m.Path].packages = append(modules[m.Path].packages, pkg.Dir)
		}
	}
	components := []*component{standard}
	for _, path := range slices.Sorted(maps.Keys(modules)) {
		components = append(components, modules[path])
	}
	return components, nil
}

// folders are the root and those on the way to each package, where a vendored part keeps its own licence.
func (c *component) folders() []string {
	found := map[string]bool{c.root: true}
	for _, dir := range c.packages {
		for ; !found[dir]; dir = filepath.Dir(dir) {
			found[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func (c *component) notices() (string, error) {
	text, licensed := "\n==== "+c.title+"\n", false
	for _, dir := range c.folders() {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return "", fmt.Errorf("%s: %w", c.title, err)
		}
		for _, entry := range entries {
			name, isLicence := entry.Name(), licenceName.MatchString(entry.Name())
			if entry.IsDir() || filepath.Ext(name) == ".go" || !isLicence && !noticeName.MatchString(name) {
				continue
			}
			path := filepath.Join(dir, name)
			content, err := os.ReadFile(path)
			if err != nil {
				return "", err
			}
			licensed = licensed || isLicence && dir == c.root && len(bytes.TrimSpace(content)) > 0
			text += fmt.Sprintf("\n---- %s\n\n%s\n", strings.TrimPrefix(path, c.root+"/"), bytes.TrimRight(content, "\n"))
		}
	}
	if !licensed {
		return "", fmt.Errorf("%s has no licence file in %s; release only with a copy that has one", c.title, c.root)
	}
	return text, nil
}

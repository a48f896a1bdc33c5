package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"shepherd/internal/config/settings"
	"shepherd/internal/config/trust"
	"shepherd/internal/launch/harness/described"
	"shepherd/internal/text/plain"
	"shepherd/internal/text/suggest"
)

// The sources of a harness, strongest first.
const (
	fromProject = "project"
	fromUser    = "user"
	fromBuiltIn = "built-in"
)

// maxFiles bounds the reading of a folder that a stranger may have filled.
const maxFiles = 200

// A Choice is a harness that a caller can name.
type Choice struct {
	Name, Source, Path string
	// Untrusted marks a project's that is not allowed in this version, or that extends one.
	Untrusted bool
	// Base is the name of the harness with code that it extends, or else its own.
	Base Name
	described.File
}

// Driver is how it is driven.
func (c Choice) Driver() Driver { return Driver{c.Base, c.Description} }

// A Catalog is every harness that a caller can name. The zero value has the built-in ones.
type Catalog struct {
	Problems []error // a line for each file that could not be read

	files []*file // strongest first
}

type file struct {
	Choice
	trust.File
	err           error
	read, reading bool
}

var builtIns = sync.OnceValue(func() (choices []Choice) {
	for _, h := range table {
		choices = append(choices, Choice{
			Name: h.Name, Source: fromBuiltIn, Base: Name(h.Name), File: described.File{Command: []string{h.Program}, Install: h.Install},
		})
	}
	gemini, err := described.Parse("gemini.toml", described.Gemini, nil)
	if err != nil {
		panic(err) // any test of a launch meets it
	}
	return append(choices, Choice{Name: string(Gemini), Source: fromBuiltIn, Base: Gemini, File: gemini})
})

// BuiltIns lists the harnesses that need no file, in the order in which to look for an installed one.
func BuiltIns() []Choice { return slices.Clone(builtIns()) }

// Load reads the project's harness files and the user's.
func Load(project settings.Project, getenv func(string) string, store trust.Store) Catalog {
	var c Catalog
	for _, dir := range project.OwnDirs() {
		c = c.withFolder(filepath.Join(dir, ".shepherd"), fromProject)
	}
	if dir := settings.UserDir(getenv); dir != "" {
		c = c.withFolder(dir, fromUser)
	}
	for _, f := range c.files {
		f.Project = project.Root
		f.Untrusted = f.Source == fromProject && !store.Allows(f.File)
	}
	for _, f := range c.files {
		if c.parse(f); f.err != nil {
			c.Problems = append(c.Problems, f.err)
		}
	}
	for _, f := range c.files {
		f.Command, f.Env = withHome(f.Command, "", getenv("HOME")), withHome(f.Env, "=", getenv("HOME"))
	}
	return c
}

func (c Catalog) withFolder(dir, source string) Catalog {
	dir = filepath.Join(dir, "harnesses")
	entries, err := os.ReadDir(dir)
	if err == nil && len(entries) > maxFiles {
		entries, err = entries[:maxFiles], fmt.Errorf("%s: over %d files in a folder of harnesses; the rest are not read", dir, maxFiles)
	}
	if err != nil && !trust.Absent(err) {
		c.Problems = append(c.Problems, oneLine(err))
	}
	for _, entry := range entries {
		name, isTOML := strings.CutSuffix(strings.ToLower(entry.Name()), ".toml")
		if !isTOML || entry.Name()[0] == '.' {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		f := &file{Choice: Choice{Name: name, Source: source, Path: path, Base: Name(name)}, File: trust.File{Path: path}}
		if f.Content, err = trust.ReadText(path); err == nil && !isName(name) {
			err = fmt.Errorf("%s: a harness's name has letters, digits, dots, dashes and underscores; rename the file", path)
		}
		f.err, f.read = oneLine(err), err != nil
		c.files = append(c.files, f)
	}
	return c
}

func isName(name string) bool {
	return name[0] != '-' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
}

func (c Catalog) parse(f *file) {
	if f.read {
		return
	}
	f.reading = true
	parsed, err := described.Parse(f.Choice.Path, f.Content, func(name string) (described.File, error) {
		// A project cannot change the meaning of the user's file.
		base, err := c.find(name, func(other *file) bool {
			return (other.Name != f.Name || slices.Index(c.files, other) > slices.Index(c.files, f)) && (f.Source == fromProject || other.Source == fromUser)
		})
		if f.Untrusted = f.Untrusted || base.Untrusted; base.Description == nil {
			f.Base = base.Base
		}
		return base.File, err
	})
	if _, coded := find(f.Name); err == nil && coded && parsed.Description != nil {
		err = fmt.Errorf("%s:1: %s is built in; add the line extends = %q, or rename the file", f.Choice.Path, f.Name, f.Name)
	}
	f.Choice.File, f.err, f.read, f.reading = parsed, oneLine(err), true, false
}

// withHome puts the home folder for a ~ that starts a word, or follows its first separator.
func withHome(words []string, separator, home string) (expanded []string) {
	for _, word := range words {
		if key, value, _ := strings.Cut(word, separator); value == "~" || strings.HasPrefix(value, "~/") {
			word = key + separator + home + value[1:]
		}
		expanded = append(expanded, word)
	}
	return expanded
}

func oneLine(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(plain.Line(err.Error()))
}

// Find returns the strongest harness with a name, as a person writes it. It may be untrusted.
func (c Catalog) Find(name string) (Choice, error) {
	return c.find(name, func(*file) bool { return true })
}

func (c Catalog) find(text string, counts func(*file) bool) (Choice, error) {
	name := strings.ToLower(text)
	var known []string
	for _, f := range c.files {
		if !counts(f) {
			continue
		} else if known = append(known, f.Name); f.Name != name {
			continue
		} else if f.reading {
			return Choice{}, fmt.Errorf("%s extends this file in turn; break the circle", name)
		}
		c.parse(f)
		return f.Choice, f.err
	}
	name = Canonical(name)
	for _, choice := range builtIns() {
		if known = append(known, choice.Name); choice.Name == name {
			return choice, nil
		}
	}
	if meant, ok := suggest.Closest(name, known); ok {
		return Choice{}, fmt.Errorf("no harness named %.80q; did you mean %q?", text, meant)
	}
	return Choice{}, fmt.Errorf("no harness named %.80q; use %s", text, joinWithOr(c.Names()))
}

// All lists the strongest of each name that could be read: those with a built-in name first, and then the others, sorted.
func (c Catalog) All() []Choice {
	all := BuiltIns()
	for _, f := range slices.Backward(c.files) {
		if i := slices.IndexFunc(all, func(other Choice) bool { return other.Name == f.Name }); f.err == nil && i >= 0 {
			all[i] = f.Choice
		} else if f.err == nil && f.read {
			all = append(all, f.Choice)
		}
	}
	slices.SortFunc(all[len(builtIns()):], func(a, b Choice) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// Names are those of All.
func (c Catalog) Names() (names []string) {
	for _, choice := range c.All() {
		names = append(names, choice.Name)
	}
	return names
}

// Choices lists the harnesses for a sentence: "a, b or c".
func (c Catalog) Choices() string { return joinWithOr(c.Names()) }

// ProjectFiles returns the project's harnesses as `shepherd trust` allows them.
func (c Catalog) ProjectFiles() (files []trust.File) {
	for _, f := range c.files {
		if f.Source == fromProject && f.err == nil {
			files = append(files, f.File)
		}
	}
	return files
}

package described

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"shepherd/internal/config/tomlfile"
	"shepherd/internal/launch/harness/adapter"
	"shepherd/internal/text/expression"
	"shepherd/internal/text/lazy"
	"shepherd/internal/text/suggest"
	"shepherd/pane"
)

// A File is a harness file, laid over the harness that it extends.
type File struct {
	Extends string
	Command []string
	Env     []string // KEY=VALUE
	Install string
	// Description is nil for a harness that has code of its own.
	Description *Description
}

// Parse reads a file. Base gives the harness that it extends.
func Parse(path string, content []byte, base func(name string) (File, error)) (File, error) {
	file := File{Description: &Description{}}
	// The lines may come in any order, so the base is found first.
	err := each(path, content, func(e tomlfile.Entry) (err error) {
		if name, single := e.Text(); e.Key == "extends" && single {
			file, err = base(name)
			if file.Extends = name; file.Description != nil {
				file.Description = new(*file.Description)
			}
		}
		return err
	})
	if err == nil {
		err = each(path, content, file.set)
	}
	if err != nil {
		return File{}, err
	}
	if len(file.Command) == 0 {
		return File{}, fmt.Errorf(`%s:1: it has no command; add a line such as command = ["some-agent"], or extends = "claude"`, path)
	}
	if d := file.Description; d != nil && len(d.Session) == 0 && holds(d.Resume, "{id}") {
		return File{}, each(path, content, func(e tomlfile.Entry) error {
			if e.Key == "resume" || e.Key == "session" {
				return errors.New(`resume needs an {id} that Shepherd chose; add a line such as session = ["--session-id", "{id}"]`)
			}
			return nil
		})
	}
	return file, nil
}

func each(path string, content []byte, visit func(tomlfile.Entry) error) error {
	return tomlfile.Each(path, content, `command = ["some-agent"]`, func(e tomlfile.Entry) (err error) {
		if e.Value == nil && e.Key != "env" {
			err = fmt.Errorf("the only section is [env]; remove the line that names %.80q", e.Key)
		} else if e.Value != nil {
			err = visit(e)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.Where, err)
		}
		return nil
	})
}

func (f *File) set(e tomlfile.Entry) (err error) {
	key, _, _ := strings.Cut(e.Key, ".")
	switch {
	case key == "env":
		return f.setVariables(e)
	case e.Key == "extends":
		_, err = text(e)
	case e.Key == "install":
		f.Install, err = text(e)
	case e.Key == "command":
		if f.Command, err = list(e, ""); err == nil && (len(f.Command) == 0 || f.Command[0] == "") {
			err = errors.New("command names no program")
		}
	case !slices.Contains(descriptionKeys(), e.Key):
		keys := append([]string{"extends", "command", "env", "install"}, descriptionKeys()...)
		if meant, ok := suggest.Closest(e.Key, keys); ok {
			return fmt.Errorf("no key named %.80q; did you mean %q?", e.Key, meant)
		}
		return fmt.Errorf("no key named %.80q; the keys are %s", e.Key, strings.Join(keys, ", "))
	case f.Description == nil:
		return fmt.Errorf("%s has no effect on %s, which Shepherd drives by itself; remove it, or put flags in command", e.Key, f.Extends)
	default:
		return f.Description.set(e)
	}
	return err
}

func (f *File) setVariables(table tomlfile.Entry) error {
	for _, e := range table.Members() {
		_, name, _ := strings.Cut(e.Key, ".")
		value, single := e.Text()
		if !single || name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return errors.New(`env takes variables and their values, such as env = { NAME = "value" }`)
		}
		if len(f.Env) == tomlfile.MaxKeys {
			return fmt.Errorf("more than %d variables; remove some", tomlfile.MaxKeys)
		}
		f.Env = append(slices.Clip(f.Env), name+"="+value)
	}
	return nil
}

func (d *Description) lists() map[string]*[]string {
	return map[string]*[]string{
		"args": &d.Args, "prompt": &d.Prompt, "model": &d.Model, "session": &d.Session, "resume": &d.Resume,
		"batch": &d.Batch, "switches": &d.Switches, "prompt_flags": &d.PromptFlags, "session_flags": &d.SessionFlags,
		"home_variables": &d.HomeVariables, "account_variables": &d.AccountVariables,
	}
}

func descriptionKeys() []string {
	return append(slices.Sorted(maps.Keys(new(Description).lists())), "ready_screen", "resumed_screen", "state_line", "state_screen", "state_title")
}

var placeholders = map[string]string{"prompt": "{prompt}", "model": "{model}", "session": "{id}", "resume": "{id}"}

func (d *Description) set(e tomlfile.Entry) error {
	if where, isState := strings.CutPrefix(e.Key, "state_"); isState {
		return d.setPatterns(e, where)
	}
	if gate := map[string]*string{"ready_screen": &d.Ready, "resumed_screen": &d.Resumed}[e.Key]; gate != nil {
		regex, err := text(e)
		if *gate = regex; err == nil {
			err = expression.Check(regex)
		}
		return err
	}
	placeholder := placeholders[e.Key]
	words, err := list(e, placeholder)
	if len(words) == 0 {
		words = nil
	} else if placeholder != "" && e.Key != "resume" && !holds(words, placeholder) {
		return fmt.Errorf("%s needs %s in one of its arguments", e.Key, placeholder)
	}
	*d.lists()[e.Key] = words
	return err
}

// setPatterns replaces those that look in the same place.
func (d *Description) setPatterns(e tomlfile.Entry, where string) error {
	texts, ok := e.List()
	if !ok {
		return fmt.Errorf(`%s takes a list, such as ["idle=^> $"]`, e.Key)
	}
	patterns, err := adapter.ParsePatterns(e.Key, where, texts)
	others := slices.DeleteFunc(slices.Clone(d.Patterns), func(p pane.Pattern) bool { return adapter.PlaceOf(p) == where })
	d.Patterns = adapter.OrderPatterns(append(others, patterns...))
	return err
}

func text(e tomlfile.Entry) (string, error) {
	text, single := e.Text()
	if !single {
		return "", fmt.Errorf("%s takes one value, not a list or a table", e.Key)
	}
	return text, nil
}

var placeholder = lazy.Regexp(`\$?\{\w+\}`)

// list reads arguments, in which only the allowed placeholder may stand.
func list(e tomlfile.Entry, allowed string) ([]string, error) {
	words, ok := e.List()
	if !ok {
		return nil, fmt.Errorf(`%s takes a list with a string for each argument, such as ["a", "b"]`, e.Key)
	}
	if holds(words, "\x00") {
		return nil, fmt.Errorf("%s holds a zero byte", e.Key)
	}
	for _, found := range placeholder().FindAllString(strings.Join(words, " "), -1) {
		if found == allowed || found[0] == '$' { // which is a shell's
			continue
		} else if allowed != "" {
			return nil, fmt.Errorf("nothing takes the place of %s in %s; did you mean %s?", found, e.Key, allowed)
		}
		return nil, fmt.Errorf("nothing takes the place of %s in %s; move it to prompt, model, session or resume", found, e.Key)
	}
	return words, nil
}

func holds(words []string, part string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, part) })
}

package agentdef

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"shepherd/internal/launch/harness"
)

func (r *Role) chooseProgram(request Request) error {
	d, flag := request.Definition, request.Flags.Harness
	if d.NeedsTrust() && (flag == "" || d.runsOnAnyHarness()) {
		return needsTrust(d.Path)
	}
	if d.Harness == "" && d.Command != nil && flag == "" {
		return r.chooseByCommand(d)
	}
	name, catalog := cmp.Or(flag, d.Harness, request.Harness), request.Harnesses
	if name == "" {
		name, catalog = request.Installed, harness.Catalog{} // a file applies only where it is named
	}
	if name == "" {
		return fmt.Errorf("no agent program is on PATH; install %s, or give the definition a command", harness.Catalog{}.Choices())
	}
	choice, err := catalog.Find(name)
	switch {
	case err != nil && flag == "" && d.Harness != "":
		return fmt.Errorf("%s: %w", printable(d.Path), err)
	case err != nil:
		return err
	case choice.Untrusted:
		return needsTrust(choice.Path)
	case d.Command != nil && d.Harness == choice.Name && !d.Untrusted:
		choice.Command, choice.Path = d.Command, d.Path
	}
	if err := checkCommand(choice); err != nil {
		return fmt.Errorf("%s: %w", printable(choice.Path), err)
	}
	r.use(choice)
	return nil
}

func needsTrust(path string) error {
	return fmt.Errorf("%s chooses what to run, and is not trusted as it now stands; read it, then run `shepherd trust`", printable(path))
}

func (r *Role) chooseByCommand(d Definition) error {
	if seen, ok := harness.Detect(d.Command); ok && seen.Interactive {
		seen.Command = d.Command
		r.use(seen.Choice)
		return nil
	}
	if d.Tools != nil || len(d.DisallowedTools) > 0 || d.Isolated {
		return fmt.Errorf("%s: a plain command cannot enforce tools, disallowed_tools or isolated; remove them, or name a harness", printable(d.Path))
	} else if e := d.extras; e.Hooks != nil || e.MCPServers != nil || e.PermissionMode != "" {
		return fmt.Errorf("%s: a plain command takes no hooks, mcpServers or permissionMode; remove them, or name a harness", printable(d.Path))
	}
	r.Command = d.Command
	return nil
}

// checkCommand refuses a command that would not hand the harness's flags to that harness.
func checkCommand(choice harness.Choice) error {
	seen, known := harness.Detect(choice.Command)
	d := choice.Description
	switch {
	case known && d == nil && seen.Base != choice.Base:
		return fmt.Errorf("its harness is %s, but its command starts %s; remove one", choice.Base, seen.Name)
	case known && !seen.Interactive:
		return fmt.Errorf("its command starts no session of %s; remove the harness to run it as a plain command", seen.Name)
	case !known && dropsArguments(choice.Command) && (d == nil || slices.Concat(d.Args, d.Prompt, d.Model, d.Session, d.Resume) != nil):
		return fmt.Errorf(`its command is a shell line that would drop the flags for %s; end it with "$@", and in a list add a word for $0`, choice.Name)
	}
	return nil
}

// dropsArguments reports whether a command runs a shell line that does not pass on all the words that follow.
func dropsArguments(command []string) bool {
	shell := slices.IndexFunc(command, func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "fish"}, filepath.Base(word))
	})
	if shell < 0 {
		return false
	}
	flag := slices.IndexFunc(command[shell:], regexp.MustCompile(`^-[a-z]*c[a-z]*$`).MatchString)
	if flag < 0 {
		return false
	}
	rest := command[shell+flag+1:]
	return len(rest) < 2 || !strings.Contains(rest[0], `"$@"`) && !strings.Contains(rest[0], "$argv")
}

func (r *Role) use(choice harness.Choice) {
	r.Harness, r.Command, r.Env, r.Description = string(choice.Base), choice.Command, choice.Env, choice.Description
	if choice.Name != r.Harness {
		r.Alias = choice.Name
	}
	// Flags go after the whole of a command in which no known agent is seen.
	r.Wrapper = len(r.Command) - 1
	if seen, ok := harness.Detect(r.Command); ok {
		r.Wrapper = seen.At
	}
}

package harness

import (
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/config/home"
	"shepherd/internal/launch/harness/adapter"
)

// A wrapper runs the command that follows it, on this machine, as this user and with its arguments unchanged.
type wrapper struct {
	words    string // that start it
	valued   string // its flags that take the next word
	operands int    // between its flags and the command
	until    string // if the command starts only after one of these words
}

var wrappers = []wrapper{
	{words: "env", valued: "-u --unset -C --chdir"},
	{words: "nice", valued: "-n --adjustment"},
	{words: "ionice", valued: "-c --class -n --classdata"},
	{words: "timeout", valued: "-k --kill-after -s --signal", operands: 1},
	{words: "caffeinate", valued: "-t -w"},
	{words: "systemd-inhibit", valued: "--what --who --why --mode"},
	{words: "time", valued: "-f --format -o --output"},

	{words: "npx", valued: "-p --package --registry --cache --prefix"},
	{words: "bunx", valued: "-p --package"},
	{words: "bun x", valued: "-p --package"},
	{words: "pnpx", valued: "--package"},
	{words: "pnpm dlx", valued: "--package"},
	{words: "pnpm exec"},
	{words: "yarn dlx", valued: "-p --package"},
	{words: "npm exec", until: "--"},

	{words: "direnv exec", operands: 1},
	{words: "mise exec", until: "--"},
	{words: "mise x", until: "--"},
	{words: "asdf exec"},
	{words: "volta run", valued: "--node --npm --yarn --pnpm --env"},
	{words: "fnm exec", valued: "--using"},
	{words: "nix develop", until: "-c --command"},
	{words: "nix shell", until: "-c --command"},
	{words: "devbox run", until: "--"},
	{words: "uv run", valued: "--with -p --python --env-file --project"},
	{words: "poetry run"},
	{words: "pixi run", valued: "-e --environment"},

	{words: "op run", until: "--"},
	{words: "doppler run", until: "--"},
	{words: "infisical run", until: "--"},
	{words: "dotenv", until: "--"},
	{words: "dotenvx run", until: "--"},
	{words: "aws-vault exec", until: "--"},
}

// A span is the arguments of one env in a command line.
type span struct{ start, end int }

// unwrap gives the index of the first word that belongs to no wrapper.
func unwrap(command []string) (envs []span, at int) {
	for at < len(command) {
		i := slices.IndexFunc(wrappers, func(w wrapper) bool { return w.starts(command[at:]) })
		if i < 0 {
			break
		}
		start := at + len(strings.Fields(wrappers[i].words))
		if at = start + wrappers[i].countArguments(command[start:]); wrappers[i].words == "env" {
			envs = append(envs, span{start, at})
		}
	}
	return envs, at
}

func (w wrapper) starts(command []string) bool {
	words := strings.Fields(w.words)
	return len(command) >= len(words) && filepath.Base(command[0]) == words[0] && slices.Equal(command[1:len(words)], words[1:])
}

func (w wrapper) countArguments(args []string) int {
	operands := w.operands
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case slices.Contains(strings.Fields(w.until), arg):
			return i + 1
		case w.until != "":
		case slices.Contains(strings.Fields(w.valued), arg):
			i++
		case strings.HasPrefix(arg, "-"), w.words == "env" && strings.Contains(arg, "="):
		case operands > 0:
			operands--
		default:
			return i
		}
	}
	return len(args)
}

// Behind gives the environment that an agent has behind its wrappers, as far as their words tell.
func Behind(command, environ []string) []string {
	envs, _ := unwrap(command)
	for _, s := range envs {
		for i := s.start; i < s.end; i++ {
			name, value, assigns := strings.Cut(command[i], "=")
			switch {
			case name == "-i" || name == "-" || name == "--ignore-environment":
				environ = nil
			case name == "--unset" && assigns:
				environ = home.Without(environ, value)
			case (name == "-u" || name == "--unset") && i+1 < s.end:
				i++
				environ = home.Without(environ, command[i])
			case strings.HasPrefix(name, "-u"):
				environ = home.Without(environ, name[2:])
			case assigns && !strings.HasPrefix(name, "-"):
				environ = append(home.Without(environ, name), command[i])
			}
		}
	}
	return environ
}

// FolderBehind gives the folder that an agent has behind its wrappers.
func FolderBehind(command []string, dir string) string {
	envs, _ := unwrap(command)
	for _, s := range envs {
		syntax := adapter.Syntax{Switches: "-i", Valued: "-u -C --chdir"}
		dir = moveTo(dir, syntax.Value(syntax.Spaced(command[s.start:s.end]), "-C", "--chdir"))
	}
	return dir
}

func moveTo(from, to string) string {
	if filepath.IsAbs(to) {
		return to
	}
	return filepath.Join(from, to)
}

// Restore has the last env among a command's wrappers set those of the added variables that they would undo.
func Restore(command, added []string) []string {
	envs, _ := unwrap(command)
	kept := Behind(command, added)
	undone := slices.DeleteFunc(slices.Clone(added), func(entry string) bool { return slices.Contains(kept, entry) })
	if len(undone) == 0 {
		return command
	}
	return slices.Insert(slices.Clone(command), envs[len(envs)-1].end, undone...)
}

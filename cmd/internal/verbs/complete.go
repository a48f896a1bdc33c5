package verbs

import (
	"context"
	"slices"
	"strings"

	"shepherd/internal/client"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// completeVerb is what the shells run: _complete WORD..., the last being the one under the cursor.
const completeVerb = "_complete"

// operand is a kind of argument that completion can list.
type operand int

const (
	freeText operand = iota
	anyChild
	liveChild
	recipient
	verbName
	shellName
	reportable
	daemonAction
	queueAction
)

const (
	bashCompletion = `_shepherd() {
	local IFS=$'\n'
	COMPREPLY=($("${1/#\~/$HOME}" _complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _shepherd shepherd
`
	zshCompletion = `#compdef shepherd
_shepherd() {
	local -a found
	found=(${(f)"$(${~words[1]} _complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	compadd -a found || _files
}
if [[ $funcstack[1] == _shepherd ]]; then _shepherd; else compdef _shepherd shepherd; fi
`
	fishCompletion = `function __shepherd_complete
	set -l words (commandline -opc)
	set -l current (commandline -ct)
	$words[1] _complete $words[2..] "$current" 2>/dev/null | string match -r '.+'
	or __fish_complete_path "$current"
end
complete -c shepherd -f -a '(__shepherd_complete)'
`
)

func completionVerb() verb {
	return verb{
		usage: "(bash | zsh | fish)", least: 1, most: 1, first: shellName, needs: needsNothing,
		summary:  "Print a shell's completion script",
		details:  "It completes verbs, flags, and the names of agents and of children: the live ones and the 200 that ended last.",
		examples: []string{`eval "$(shepherd completion bash)"`, "source <(shepherd completion zsh)", "shepherd completion fish | source"},
		run: func(in *invocation) error {
			switch in.args[0] {
			case "bash":
				return in.print(bashCompletion)
			case "zsh":
				return in.print(zshCompletion)
			case "fish":
				return in.print(fishCompletion)
			default:
				return in.misuse("no completion for " + in.args[0])
			}
		},
	}
}

func complete(line []string) error {
	if len(line) == 0 {
		return nil
	}
	before, current, kept := line[:len(line)-1], line[len(line)-1], ""
	// bash splits --flag=value into three words; for the others, the flag is a part of what is completed.
	if flag, value, joined := strings.Cut(current, "="); joined && strings.HasPrefix(flag, "-") {
		before, current, kept = append(slices.Clip(before), flag), value, flag+"="
	} else if current == "=" {
		current = ""
	}
	var found []string
	for _, word := range candidates(slices.DeleteFunc(slices.Clone(before), func(word string) bool { return word == "=" }), current) {
		if strings.HasPrefix(word, current) {
			found = append(found, kept+word)
		}
	}
	slices.Sort(found)
	return printStyled(strings.Join(slices.Compact(found), "\n"))
}

func candidates(before []string, current string) []string {
	name, rest := splitVerb(before)
	if !slices.Contains(before, name) && slices.Index(before, "--herd") == max(len(before)-1, 0) {
		return flagValues("herd", nil)
	} else if !slices.Contains(before, name) {
		return verbNames()
	}
	v, err := findVerb(name)
	if err != nil || v.launches && slices.Contains(rest, "--") {
		return nil
	}
	var herd []session.Flag
	for i, word := range rest {
		if chosen, joined := strings.CutPrefix(word, "--herd="); joined || i > 0 && rest[i-1] == "--herd" {
			herd = []session.Flag{{Name: "herd", Value: chosen}}
		}
	}
	w, err := v.sort(rest)
	switch {
	case err != nil && rest[len(rest)-1] == "--state":
		return statesFor(v.name)
	case err != nil:
		return flagValues(strings.TrimLeft(rest[len(rest)-1], "-"), herd)
	case strings.HasPrefix(current, "-"):
		var flags []string
		for _, flag := range v.allFlags() {
			flags = append(flags, "--"+flag.Names()[0])
		}
		return flags
	case len(w.args) == 0:
		return v.first.values(herd)
	case v.first == queueAction && slices.Equal(w.args, []string{"limit"}):
		return []string{"default"}
	case v.first == queueAction && w.args[0] != "first":
		return nil
	default:
		return v.others.values(herd)
	}
}

func flagValues(flag string, herd []session.Flag) (values []string) {
	switch flag {
	case "after":
		return anyChild.values(herd)
	case "in":
		return []string{"pty", "tmux", "tmux-right", "tmux-down", "zellij"}
	case "deliver":
		return []string{"pull", "type"}
	case "kind":
		return messageKinds()
	case "format":
		return []string{"plain", "ansi", "tmux"}
	case "status":
		return []string{string(tasks.Completed), string(tasks.Failed), string(tasks.Blocked)}
	case "harness":
		if s, err := session.Open(); err == nil {
			return s.Harnesses().Names()
		}
	case "herd":
		for _, child := range knownChildren(nil, wire.Scope{AllHerds: true}) {
			values = append(values, child.Herd)
		}
	case "agent":
		if s, err := session.Open(); err == nil {
			for _, definition := range s.Catalog().Definitions {
				values = append(values, definition.Name)
			}
		}
	}
	return values
}

func (o operand) values(herd []session.Flag) (values []string) {
	switch o {
	case freeText:
	case verbName:
		return verbNames()
	case shellName:
		return []string{"bash", "zsh", "fish"}
	case reportable:
		return reportableStates()
	case daemonAction:
		return []string{"status", "stop"}
	case queueAction:
		return queueActions()
	case recipient:
		return append(liveChild.values(herd), "parent", tasks.Person)
	case anyChild, liveChild:
		for _, child := range knownChildren(herd, wire.Scope{}) {
			if o == anyChild || !child.Ended() {
				values = append(values, child.Name)
			}
		}
	}
	return values
}

func knownChildren(herd []session.Flag, scope wire.Scope) []wire.Child {
	s, err := session.Open(herd...)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), statuslineLimit)
	defer cancel()
	snapshot, _ := client.Call(ctx, s.Client, wire.List, wire.ListRequest{Scope: scope, Recent: true})
	return snapshot.Children
}

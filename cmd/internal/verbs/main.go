// Package verbs is the command line. Each verb is one declaration, from which
// its parsing, help, manual and completion all follow; its work is to make a
// call and print the answer.
//
// urfave/cli defines and reads the flags. The rest cannot be left to it: it
// stops reading flags at the first argument, and drops the "--" before a
// command; its completion runs the very line that is being typed; and its help
// and manual need a Markdown library whose tables every holder would carry.
package verbs

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"shepherd/internal/sys/disk"
	"shepherd/internal/text/plain"
	"shepherd/internal/wire"
)

// exitStatus ends a verb that has said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs a command line and returns its exit status.
func Main(args []string) int {
	err := dispatch(args)
	if err == nil {
		return 0
	}
	if status, silent := errors.AsType[exitStatus](err); silent {
		return int(status)
	}
	complain(err)
	return wire.StatusOf(err)
}

func complain(err error) {
	fmt.Fprintln(os.Stderr, "shepherd:", plain.Line(strings.ReplaceAll(err.Error(), "\n", "; ")))
}

func dispatch(args []string) error {
	if len(args) > 0 {
		if run := hiddenCommand(args[0]); run != nil {
			return run(args[1:])
		}
	}
	disk.CallersUmask()
	name, rest := splitVerb(args)
	v, err := findVerb(name)
	if err != nil {
		return err
	}
	return v.invoke(rest)
}

// splitVerb takes the verb out from behind any flags that every verb has.
func splitVerb(args []string) (name string, rest []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--herd" || arg == "-herd":
			i++
		case arg == "--version" || arg == "-version" || arg == "-V":
			return "version", args[i+1:]
		case arg == "--help" || arg == "-help" || arg == "-h":
			return "help", args[i+1:]
		case !strings.HasPrefix(arg, "-"):
			return arg, append(args[:i:i], args[i+1:]...)
		}
	}
	return "help", args
}

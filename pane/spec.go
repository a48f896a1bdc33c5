package pane

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"shepherd/internal/sys/disk"
)

const (
	defaultCols, defaultRows = 120, 40
	maxSide                  = 1000
	defaultLogLimit          = 64 << 20
)

// Spec describes a launch.
type Spec struct {
	Command       []string
	Path          string // the executable, resolved
	Dir           string
	Env           []string // complete, but for TERM and COLORTERM, which the holder sets
	Umask         *int     // the holder's if nil
	Cols, Rows    int      // 120x40 if zero
	LogLimit      int64    // 64 MiB if zero
	CloseGrace    time.Duration
	Revive        []string // a command that brings a supervisor back, and returns at once
	Patterns      []Pattern
	DetectPrompts bool
}

// Pattern gives a state to a program that reports none. The first that matches
// wins, and with none matching the program is Working.
type Pattern struct {
	State  State
	Title  bool // match the title rather than the cursor's line
	Regexp string
}

// storedSpec carries as bytes what need not be UTF-8, which JSON would alter.
type storedSpec struct {
	Spec
	Command, Env, Revive [][]byte
	Path, Dir            []byte
}

// Prepare writes the launch for Start. It holds the environment, so it is deleted
// as soon as the child has started or failed to. A power cut may lose it, as it
// would the child a moment later.
func Prepare(dir string, spec Spec) error {
	spec.Cols, spec.Rows = cmp.Or(spec.Cols, defaultCols), cmp.Or(spec.Rows, defaultRows)
	spec.LogLimit = cmp.Or(spec.LogLimit, defaultLogLimit)
	if len(spec.Command) == 0 {
		return errors.New("no command to run")
	}
	if min(spec.Cols, spec.Rows) < 1 || max(spec.Cols, spec.Rows) > maxSide {
		return fmt.Errorf("cannot make a %dx%d screen: each side must be from 1 to %d", spec.Cols, spec.Rows, maxSide)
	}
	if _, err := compilePatterns(spec.Patterns); err != nil {
		return err
	}
	data, err := json.Marshal(storedSpec{spec,
		recast[[]byte](spec.Command), recast[[]byte](spec.Env), recast[[]byte](spec.Revive),
		[]byte(spec.Path), []byte(spec.Dir)})
	if err != nil {
		return err
	}
	return disk.Replace(folder(dir).path(specFile), data)
}

func (f folder) spec() (Spec, error) {
	data, err := os.ReadFile(f.path(specFile))
	if err != nil {
		return Spec{}, err
	}
	var stored storedSpec
	if err := json.Unmarshal(data, &stored); err != nil {
		return Spec{}, fmt.Errorf("%s is damaged: %w", f.path(specFile), err)
	}
	spec := stored.Spec
	spec.Command, spec.Env, spec.Revive = recast[string](stored.Command), recast[string](stored.Env), recast[string](stored.Revive)
	spec.Path, spec.Dir = string(stored.Path), string(stored.Dir)
	return spec, nil
}

func recast[To, From string | []byte](items []From) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = To(item)
	}
	return out
}

func (s Spec) childEnv() []string {
	env := slices.DeleteFunc(slices.Clone(s.Env), func(entry string) bool {
		return strings.HasPrefix(entry, "TERM=") || strings.HasPrefix(entry, "COLORTERM=")
	})
	return append(env, "TERM=xterm-256color", "COLORTERM=truecolor")
}

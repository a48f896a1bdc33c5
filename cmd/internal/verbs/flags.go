package verbs

import (
	"errors"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"
)

// In a flag's usage, the word in backquotes names its value.

func switchFlag(name, usage string, aliases ...string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, Aliases: aliases}
}

func textFlag(name, usage string) cli.Flag { return &cli.StringFlag{Name: name, Usage: usage} }

func listFlag(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage + "; repeatable", KeepSpace: true}
}

func spanFlag(name, usage string) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage, Value: new(span)}
}

func countFlag(name, usage string, aliases ...string) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage, Aliases: aliases, Value: new(count)}
}

// numberFlag takes a whole number that may be negative.
func numberFlag(name, usage string) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage, Value: new(number)}
}

func allHerdsFlag() cli.Flag { return switchFlag("all-herds", "take in every herd") }

type span time.Duration

func (s *span) String() string { return time.Duration(*s).String() }

func (s *span) Set(text string) error {
	d, err := time.ParseDuration(text)
	if *s = span(d); err != nil || d < 0 {
		return errors.New("give a duration with its unit, such as 30s or 1h30m")
	}
	return nil
}

type count int

func (c *count) String() string { return strconv.Itoa(int(*c)) }

func (c *count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if *c = count(n); err != nil || n < 0 {
		return errors.New("give a whole number, 0 or more")
	}
	return nil
}

type number int

func (n *number) String() string { return strconv.Itoa(int(*n)) }

func (n *number) Set(text string) error {
	parsed, err := strconv.ParseInt(text, 10, 32)
	if *n = number(parsed); errors.Is(err, strconv.ErrRange) {
		return errors.New("that is too far from zero")
	} else if err != nil {
		return errors.New("give a whole number, such as 5 or -1")
	}
	return nil
}

func (in *invocation) number(name string) int {
	if n, ok := in.flags.Generic(name).(*number); ok {
		return int(*n)
	}
	return 0
}

package settings

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"shepherd/internal/text/suggest"
	"shepherd/pane"
	"shepherd/tasks"
)

const fieldCount = 20

// fields declares each setting once. All layers give values as text.
var fields = [fieldCount]struct {
	name  string
	value func(*Settings) flag.Value
}{
	{"herd", func(s *Settings) flag.Value { return (*herdName)(&s.Herd) }},
	{"stale_after", func(s *Settings) flag.Value { return (*duration)(&s.StaleAfter) }},
	{"max_running", func(s *Settings) flag.Value { return count{&s.MaxRunning, 0} }},
	{"max_depth", func(s *Settings) flag.Value { return count{&s.MaxDepth, 1} }},
	{"grace_turns", func(s *Settings) flag.Value { return count{&s.GraceTurns, 0} }},
	{"close_grace", func(s *Settings) flag.Value { return (*duration)(&s.CloseGrace) }},
	{"log_limit", func(s *Settings) flag.Value { return (*size)(&s.LogLimit) }},
	{"harness", func(s *Settings) flag.Value { return (*plain)(&s.Harness) }},
	{"notify", func(s *Settings) flag.Value { return (*plain)(&s.Notify) }},
	{"setup", func(s *Settings) flag.Value { return (*plain)(&s.Setup) }},
	{"teardown", func(s *Settings) flag.Value { return (*plain)(&s.Teardown) }},
	{"check", func(s *Settings) flag.Value { return (*plain)(&s.Check) }},
	{"check_attempts", func(s *Settings) flag.Value { return count{&s.CheckAttempts, 1} }},
	{"max_checks", func(s *Settings) flag.Value { return count{&s.MaxChecks, 0} }},
	{"error_backoff", func(s *Settings) flag.Value { return (*duration)(&s.ErrorBackoff) }},
	{"error_patience", func(s *Settings) flag.Value { return (*duration)(&s.ErrorPatience) }},
	{"ssh", func(s *Settings) flag.Value { return (*plain)(&s.SSH) }},
	{"ascii", func(s *Settings) flag.Value { return (*toggle)(&s.ASCII) }},
	{"theme", func(s *Settings) flag.Value { return (*theme)(&s.Terminal.Theme) }},
	{"detach_key", func(s *Settings) flag.Value { return (*detachKey)(&s.Terminal.DetachKey) }},
}

func fieldIndex(name string) (int, error) {
	var names [fieldCount]string
	for i, field := range fields {
		if field.name == name {
			return i, nil
		}
		names[i] = field.name
	}
	if meant, ok := suggest.Closest(name, names[:]); ok {
		return 0, fmt.Errorf("no setting named %q; did you mean %q?", name, meant)
	}
	return 0, fmt.Errorf("no setting named %.80q; the settings are %s", name, strings.Join(names[:], ", "))
}

type plain string

func (p *plain) String() string        { return string(*p) }
func (p *plain) Set(text string) error { *p = plain(text); return nil }

type herdName string

func (h *herdName) String() string { return string(*h) }

func (h *herdName) Set(text string) error {
	if err := tasks.CheckName(text); err != nil {
		return err
	}
	*h = herdName(text)
	return nil
}

type theme string

func (t *theme) String() string { return string(*t) }

func (t *theme) Set(text string) error {
	lower := strings.ToLower(text)
	if lower != "auto" && lower != "light" && lower != "dark" {
		return fmt.Errorf("cannot be %.80q; use auto, light or dark", text)
	}
	*t = theme(lower)
	return nil
}

type detachKey string

func (k *detachKey) String() string { return string(*k) }

func (k *detachKey) Set(text string) error {
	text = cmp.Or(text, Defaults().Terminal.DetachKey)
	if err := (pane.Terminal{DetachKey: text}).Check(); err != nil {
		return err
	}
	*k = detachKey(text)
	return nil
}

type count struct {
	number *int
	least  int
}

func (c count) String() string { return strconv.Itoa(*c.number) }

func (c count) Set(text string) error {
	number, err := strconv.Atoi(text)
	if err != nil || number < c.least {
		return fmt.Errorf("cannot be %.80q; use a whole number, %d or more", text, c.least)
	}
	*c.number = number
	return nil
}

type toggle bool

func (t *toggle) String() string { return strconv.FormatBool(bool(*t)) }

func (t *toggle) Set(text string) error {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		*t = true
	case "false", "no", "off", "0":
		*t = false
	default:
		return fmt.Errorf("cannot be %.80q; use true or false", text)
	}
	return nil
}

type duration time.Duration

func (d *duration) String() string {
	text := time.Duration(*d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

func (d *duration) Set(text string) error {
	span, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil || span < 0 {
		return fmt.Errorf(`cannot be %.80q; use a duration with its unit, such as "30s", "5m" or "1h30m"`, text)
	}
	*d = duration(span)
	return nil
}

type size int64

// sizeUnits has the units that a size is shown in first, largest first.
var sizeUnits = [...]struct {
	name  string
	bytes int64
}{
	{"GiB", 1 << 30}, {"MiB", 1 << 20}, {"GB", 1e9}, {"MB", 1e6}, {"KiB", 1 << 10}, {"kB", 1e3}, {"B", 1},
	{"G", 1 << 30}, {"M", 1 << 20}, {"K", 1 << 10}, {"", 1},
}

func (s *size) String() string {
	i := 0
	for int64(*s)%sizeUnits[i].bytes != 0 {
		i++
	}
	return strconv.FormatInt(int64(*s)/sizeUnits[i].bytes, 10) + sizeUnits[i].name
}

func (s *size) Set(text string) error {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	for _, unit := range sizeUnits {
		bytes := number * float64(unit.bytes)
		if err == nil && strings.EqualFold(unit.name, text[len(digits):]) && bytes >= 1e3 && bytes < math.MaxInt64 {
			*s = size(bytes)
			return nil
		}
	}
	return fmt.Errorf(`cannot be %.80q; use a size of 1kB or more, such as "512KiB" or "64MiB"`, text)
}

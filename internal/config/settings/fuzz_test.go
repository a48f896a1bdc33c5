package settings

import (
	"regexp"
	"testing"
)

// A fault names its line, and a value that is taken is shown in a form that means the same.
func FuzzSettings(f *testing.F) {
	f.Add("stale_after = \"1h 30m\"\nlog_limit = '1.5 MiB'\nmax_running = 1_0\nascii = true\ntheme = \"Dark\"\ndetach_key = \"M-x\"\n")
	f.Add("check = \"\"\"\nmake\ntest\"\"\" # note\r\nerror_backoff = \"2562047h\"\ncheck_attempts = 3\nherd = \"a.b\"\n")
	f.Add("[a.\"b\"]\nssh = [{x = 1979-05-27}]\nsetup = “a”")
	located := regexp.MustCompile(`^a\.toml:[1-9]\d*: .+$`)
	f.Fuzz(func(t *testing.T, content string) {
		s, again := Defaults(), Defaults()
		if err := parseFile("a.toml", []byte(content), layerUser, s.apply); err != nil && !located.MatchString(err.Error()) {
			t.Errorf("the error is %q", err)
		}
		for _, field := range fields {
			shown := field.value(&s).String()
			if err := field.value(&again).Set(shown); err != nil || field.value(&again).String() != shown {
				t.Errorf("%s = %q is read back as %q, %v", field.name, shown, field.value(&again), err)
			}
		}
		if s.LogLimit < 1000 || min(s.StaleAfter, s.CloseGrace, s.ErrorBackoff, s.ErrorPatience) < 0 {
			t.Errorf("accepted %+v", s)
		}
	})
}

package apierror

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// furthest is longer than any provider's window. A later reset is taken for a misreading.
const furthest = 40 * 24 * time.Hour

const (
	lead   = `(?:again|retry(?:ing)?|resets?|renews?|available|continu\w+(?: automatically)?|until)`
	amount = `(\d+(?:\.\d+)?) ?(ms|millisecond|d|h|m|s)(?:(?:ay|our|r|inute|in|econd|ec)?s?)`
	months = "janfebmaraprmayjunjulaugsepoctnovdec"
	days   = "sunmontuewedthufrisat"
)

var (
	epoch   = pattern(`(?:reached\||resets?_?at["': =]+)(\d{10})\b`)
	stamp   = pattern(lead + `\D{1,16}(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?(?:\.\d+)? ?(Z|UTC|[+-]\d\d:\d\d)?`)
	seconds = pattern(`(?:retry.?after|resets?_in_seconds|retry_?delay)["': =]+(\d+(?:\.\d+)?)(?:s?["',;})\n]|s?\.? *$)`)
	span    = pattern(lead + ` (?:in|after) (?:about |~)?((?:` + amount + `(?:,? and |, | )?)+)\b`)
	part    = pattern(amount)
	clock   = pattern(lead + `(?: (?:at|on|after))? (tomorrow,? )?(?:(sun|mon|tue|wed|thu|fri|sat)\w*,? )?(?:(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w* (\d\d?)(?:st|nd|rd|th)?,? (?:(\d{4}),? )?)?(?:at )?` +
		`(\d\d?)(?::(\d\d))?(?::(\d\d))?(?:[ \x{202f}\x{a0}]?([ap]m))?\b(?: \(?(UTC|[a-z]+/[\w/+-]+))?`)
)

func resetIn(text string, now time.Time) time.Time {
	for _, read := range []func(string, time.Time) time.Time{fromStamp, fromSpan, fromClock} {
		if reset := read(text, now); reset.After(now) && reset.Sub(now) < furthest {
			return reset
		}
	}
	return time.Time{}
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func fromStamp(text string, now time.Time) (reset time.Time) {
	if m := epoch().FindStringSubmatch(text); m != nil {
		return time.Unix(int64(number(m[1])), 0)
	}
	if m := stamp().FindStringSubmatch(text); m != nil {
		zone := strings.Replace(strings.ToUpper(cmp.Or(m[4], now.Format("Z07:00"))), "UTC", "Z", 1)
		reset, _ = time.Parse(time.RFC3339, m[1]+"T"+m[2]+cmp.Or(m[3], ":00")+zone)
	}
	return reset
}

func fromSpan(text string, now time.Time) time.Time {
	units := map[string]time.Duration{"ms": time.Millisecond, "millisecond": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
	add := func(count, unit string) {
		n, _ := strconv.ParseFloat(count, 64)
		now = now.Add(time.Duration(min(n*float64(units[strings.ToLower(unit)]), float64(furthest))))
	}
	if m := span().FindStringSubmatch(text); m != nil {
		for _, p := range part().FindAllStringSubmatch(m[1], -1) {
			add(p[1], p[2])
		}
	} else if m := seconds().FindStringSubmatch(text); m != nil {
		add(m[1], "s")
	}
	return now
}

func fromClock(text string, now time.Time) time.Time {
	m := clock().FindStringSubmatch(text)
	if m == nil || m[7] == "" && m[9] == "" {
		return time.Time{}
	}
	tomorrow, weekday, month, hour := m[1] != "", strings.ToLower(m[2]), strings.ToLower(m[3]), number(m[6])
	if zone, err := time.LoadLocation(m[10]); m[10] != "" && err == nil {
		now = now.In(zone)
	}
	if m[9] != "" {
		hour %= 12
	}
	if strings.EqualFold(m[9], "pm") {
		hour += 12
	}
	on := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, hour, number(m[7]), number(m[8]), 0, now.Location())
	}
	// A time that has only just passed is today's, from a provider that is a little late.
	earliest := now.Add(-time.Hour)
	if month != "" {
		reset := on(cmp.Or(number(m[5]), earliest.Year()), time.Month(strings.Index(months, month)/3+1), number(m[4]))
		if reset.Before(earliest) && m[5] == "" {
			reset = reset.AddDate(1, 0, 0)
		}
		return reset
	}
	if tomorrow {
		return on(now.Year(), now.Month(), now.Day()+1)
	}
	for day := now.Day() - 1; day <= now.Day()+7; day++ {
		if reset := on(now.Year(), now.Month(), day); reset.After(earliest) && (weekday == "" || int(reset.Weekday()) == strings.Index(days, weekday)/3) {
			return reset
		}
	}
	return time.Time{}
}

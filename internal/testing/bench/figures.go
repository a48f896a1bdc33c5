package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// trial does the work once, and says how long the part that counts took.
type trial func() time.Duration

// race returns each trial's median. They take turns, and the first turn goes
// round, so that a slow spell of the machine falls on all alike.
func race(rounds int, trials ...trial) []span {
	times := make([][]span, len(trials))
	for round := range rounds {
		for turn := range trials {
			i := (round + turn) % len(trials)
			times[i] = append(times[i], span(trials[i]()))
		}
	}
	medians := make([]span, len(trials))
	for i := range times {
		medians[i] = median(times[i])
	}
	return medians
}

// commandRounds is for trials that take a few milliseconds.
func (s *site) commandRounds() int { return s.size(201, 2) }

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

type (
	span   time.Duration
	memory int64
	tally  int64
)

type quantity interface {
	span | memory | tally
	fmt.Stringer
}

func (s span) String() string {
	if d := time.Duration(s); d < time.Second {
		return figure(d.Seconds()*1e3) + " ms"
	}
	return figure(time.Duration(s).Seconds()) + " s"
}

func (m memory) String() string { return figure(float64(m)/1e6) + " MB" }
func (t tally) String() string  { return strconv.FormatInt(int64(t), 10) }

// figure has three significant digits, or all the whole ones.
func figure(x float64) string {
	if x >= 999.5 {
		return fmt.Sprintf("%.0f", x)
	}
	return strconv.FormatFloat(must(strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64)), 'f', -1, 64)
}

// The targets are the most that a ratio may be.
const (
	noTarget     = 0
	aboutTheSame = 1.25
)

// compare prints a row that sets Shepherd's figure beside another.
func compare[Q quantity](title string, ours Q, other string, theirs Q, target float64) {
	ratio, verdict := "", ""
	if theirs != 0 {
		ratio = figure(float64(ours)/float64(theirs)) + "×"
	}
	if target != noTarget {
		verdict = "≤ " + figure(target) + "× MISSED"
		if float64(ours) <= target*float64(theirs) {
			verdict = "≤ " + figure(target) + "× met"
		}
	}
	printLine(title, ours.String(), other, theirs.String(), ratio, verdict)
}

func printLine(title, ours, other, theirs, ratio, verdict string) {
	fmt.Println(strings.TrimRight(fmt.Sprintf("%-52s %10s  %-22s %10s %9s  %s", title, ours, other, theirs, ratio, verdict), " "))
}

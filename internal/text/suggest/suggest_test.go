package suggest

import (
	"strings"
	"testing"
)

func TestClosest(t *testing.T) {
	names := []string{"scout", "planner", "plan", "reviewer", "explore", "ls", "general-purpose", "größe"}
	for word, want := range map[string]string{
		"scuot":                    "scout",
		"SCOUT":                    "scout",
		"scot":                     "scout",
		"planer":                   "planner",
		"plna":                     "plan",
		"reveiwr":                  "reviewer",
		"General_Purpose":          "general-purpose",
		"GRÖßR":                    "größe",
		"lss":                      "ls",
		"ps":                       "",
		"tester":                   "",
		"play-it":                  "",
		"":                         "",
		strings.Repeat("x", 1<<20): "",
	} {
		if got, ok := Closest(word, names); got != want || ok != (want != "") {
			t.Errorf("Closest(%.20q) = %q, %v; want %q", word, got, ok, want)
		}
	}
}

func TestNearestThenEarliestWins(t *testing.T) {
	if got, _ := Closest("worker-12", []string{"worker-34", "worker-13", "worker-14"}); got != "worker-13" {
		t.Errorf("got %q", got)
	}
}

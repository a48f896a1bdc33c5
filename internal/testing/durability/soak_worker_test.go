//go:build linux

package durability

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"shepherd/internal/wire"
)

// errand is the text of a task in the soak: notes to send, and then a question to ask.
type errand struct {
	Number  int
	NotesTo []string
	Ask     string
}

func (e errand) note(from string, i int) string { return fmt.Sprintf("%s %d.%d", from, e.Number, i) }
func (e errand) question() string               { return fmt.Sprint("question ", e.Number) }
func answerTo(question string) string           { return "answer to " + question }

// shepherd runs the command as the caller's PATH finds it. Any failure is the soak's.
func shepherd(args ...string) string {
	cmd := exec.Command("shepherd", args...)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		fmt.Printf("shepherd %q: %v: %s\n", args, err, &complaint)
		os.Exit(1)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// work is a child in the soak. It adds each note that it gets to its ledger.
func work(ledgerPath string) error {
	ledger, err := os.Create(ledgerPath)
	if err != nil {
		return err
	}
	go func() {
		for {
			fmt.Fprintln(ledger, shepherd("recv", "--kind", "note"))
		}
	}()
	go func() {
		for {
			var question wire.Message
			_ = json.Unmarshal([]byte(shepherd("recv", "--kind", "question", "--json")), &question)
			shepherd("reply", question.ID, answerTo(question.Text))
		}
	}()
	for {
		var e errand
		if err := json.Unmarshal([]byte(shepherd("recv", "--kind", "task")), &e); err != nil {
			return err
		}
		for i, to := range e.NotesTo {
			shepherd("send", to, e.note(os.Getenv("SHEPHERD_CHILD"), i))
		}
		shepherd("done", shepherd("ask", e.Ask, e.question(), "--wait"))
	}
}

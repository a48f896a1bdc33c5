//go:build linux

package durability

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"shepherd/internal/config/home"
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

// onHost tells a worker that it runs on another machine.
const onHost = "remote"

// receive gives each message of a kind to use. On another machine, a cut between
// the reading and its receipt may bring a message again, under the same id.
func receive(kind string, mayRepeat bool, use func(wire.Message)) {
	for seen := map[string]bool{}; ; {
		var message wire.Message
		if err := json.Unmarshal([]byte(shepherd("recv", "--kind", kind, "--json")), &message); err != nil {
			panic(err)
		}
		if !seen[message.ID] {
			use(message)
		}
		seen[message.ID] = mayRepeat
	}
}

// work is a child in the soak. It adds its start, and each note that it gets, to its ledger.
func work(remote bool) error {
	name := os.Getenv(home.ChildVar)
	ledger, err := os.OpenFile(os.Getenv("HOME")+"/"+name, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	fmt.Fprintln(ledger, "start")
	go receive("note", remote, func(note wire.Message) { fmt.Fprintln(ledger, note.Text) })
	go receive("question", remote, func(question wire.Message) { shepherd("reply", question.ID, answerTo(question.Text)) })
	receive("task", remote, func(task wire.Message) {
		var e errand
		if err := json.Unmarshal([]byte(task.Text), &e); err != nil {
			panic(err)
		}
		for i, to := range e.NotesTo {
			shepherd("send", to, e.note(name, i))
		}
		shepherd("done", shepherd("ask", e.Ask, e.question(), "--wait"))
	})
	return nil
}

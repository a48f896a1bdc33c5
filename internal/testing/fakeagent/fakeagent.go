// Package fakeagent is a stand-in for a coding agent, for tests. Like the real
// ones it runs in raw mode, takes bracketed pastes, sends OSC 7501 reports if the
// terminal answers the query, and approves a dialog on a bare Enter.
//
// For each message submitted it reports working, prints "got: " and the message
// quoted as in Go, obeys these words in order, and reports done:
//
//	fake:sh LINE    runs the rest of the line with sh
//	fake:dialog     asks permission: y or Enter prints "approved", n or Esc "denied"
//	fake:wary       drops the keys of each later dialog's first moments
//	fake:menu       ends the turn in a menu that it does not report: Enter prints "chosen", Esc leaves
//	fake:busy       works until Enter, or until Esc interrupts the turn
//	fake:fail       ends the turn with an error
//	fake:exit       exits with status 0
//	fake:swallow    ignores the next Enter; each use counts
//	fake:ambush     opens a dialog as soon as the next text arrives
//	fake:nopaste    turns bracketed paste off
//	fake:quiet      clears its state and reports no more
//
// The words in $FAKEAGENT are obeyed at start-up, before it is ready.
package fakeagent

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/term"
)

const (
	escape = "\x1b"
	enter  = "\r"
)

type agent struct {
	in        *bufio.Reader
	reporting bool
	swallow   int
	ambush    bool
	guard     time.Duration
}

// Main runs the agent on the process's terminal, and exits the process.
func Main() {
	if _, err := term.MakeRaw(int(os.Stdin.Fd())); err != nil {
		fmt.Fprintln(os.Stderr, "fakeagent:", err)
		os.Exit(1)
	}
	a := &agent{in: bufio.NewReader(os.Stdin)}
	// Every terminal answers the second query, so its answer ends the wait for the first.
	fmt.Print("\x1b[?2004h\x1b]7501;?\x1b\\\x1b[c")
	a.reporting = strings.Contains(a.until("\x1b[?"), "]7501;?")
	a.until("c")
	a.obey(os.Getenv("FAKEAGENT"))
	for ending := "state=idle"; ; {
		fmt.Print("> ")
		a.report(ending)
		message := a.edit()
		a.report("state=working")
		fmt.Printf("\r\ngot: %q\r\n", message)
		ending = a.obey(message)
	}
}

func (a *agent) report(fields string) {
	if a.reporting {
		fmt.Printf("\x1b]7501;%s:app=fake\x1b\\", fields)
	}
}

func (a *agent) until(end string) string {
	var text strings.Builder
	for !strings.HasSuffix(text.String(), end) {
		b, err := a.in.ReadByte()
		if err != nil {
			os.Exit(1)
		}
		text.WriteByte(b)
	}
	return strings.TrimSuffix(text.String(), end)
}

// next returns a key, or a whole paste.
func (a *agent) next() (text string, pasted bool) {
	r, _, err := a.in.ReadRune()
	if err != nil {
		os.Exit(1)
	}
	if ahead, _ := a.in.Peek(min(a.in.Buffered(), 5)); string(r) == escape && string(ahead) == "[200~" {
		a.until("~")
		return a.until("\x1b[201~"), true
	}
	return string(r), false
}

func (a *agent) edit() string {
	var line []rune
	for {
		switch text, pasted := a.next(); {
		case a.ambush:
			a.ambush = false
			a.dialog()
			a.report("state=idle")
		case pasted || text >= " " && text != "\x7f":
			line = append(line, []rune(text)...)
			fmt.Print(strings.ReplaceAll(text, "\n", "\r\n"))
		case text == enter && a.swallow > 0:
			a.swallow--
		case text == enter && len(line) > 0:
			return string(line)
		case text == "\x7f" && len(line) > 0:
			line = line[:len(line)-1]
			fmt.Print("\b \b")
		case text == "\x03" || text == "\x15":
			line = nil
			fmt.Print("\r\x1b[K> ")
		}
	}
}

// obey returns the report that ends the turn.
func (a *agent) obey(message string) string {
	for line := range strings.Lines(message) {
		words, command, runs := strings.Cut(line, "fake:sh ")
		for word := range strings.FieldsSeq(words) {
			if ending := a.obeyWord(word); ending != "" {
				return ending
			}
		}
		if runs {
			output, err := exec.Command("sh", "-c", command).CombinedOutput()
			if err != nil {
				output = fmt.Appendln(output, err)
			}
			fmt.Print(strings.ReplaceAll(string(output), "\n", "\r\n"))
		}
	}
	return "state=done"
}

func (a *agent) obeyWord(word string) (ending string) {
	switch word {
	case "fake:dialog":
		a.dialog()
		a.report("state=working")
	case "fake:wary":
		a.guard = 300 * time.Millisecond
	case "fake:menu":
		fmt.Print("> 1. One\r\n  2. Two\r\nenter to choose, esc to cancel")
		a.report("state=done")
		if a.await(enter, escape) == enter {
			fmt.Print("\r\nchosen")
		}
		fmt.Print("\r\n")
	case "fake:busy":
		if a.await(enter, escape) == escape {
			return "state=idle"
		}
	case "fake:fail":
		return "state=error:msg=" + base64.StdEncoding.EncodeToString([]byte("API error"))
	case "fake:exit":
		os.Exit(0)
	case "fake:swallow":
		a.swallow++
	case "fake:ambush":
		a.ambush = true
	case "fake:nopaste":
		fmt.Print("\x1b[?2004l")
	case "fake:quiet":
		a.report("state=clear")
		a.reporting = false
	}
	return ""
}

func (a *agent) dialog() {
	const question = "Allow this command?"
	fmt.Print("\r\n" + question + " [y/n] ")
	ready := time.Now().Add(a.guard)
	a.report("state=blocked:kind=permission:msg=" + base64.StdEncoding.EncodeToString([]byte(question)))
	var key string
	for key == "" || time.Now().Before(ready) {
		key = a.await("y", enter, "n", escape)
	}
	if key == "y" || key == enter {
		fmt.Print("\r\napproved\r\n")
	} else {
		fmt.Print("\r\ndenied\r\n")
	}
}

// await drops input until one of the keys comes.
func (a *agent) await(keys ...string) string {
	for {
		text, pasted := a.next()
		for _, key := range keys {
			if text == key && !pasted {
				return key
			}
		}
	}
}

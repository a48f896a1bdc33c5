package verbs

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"shepherd/internal/client"
	"shepherd/internal/text/plain"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/statusline"
	"shepherd/tasks"
)

// invocation is one run of a verb.
type invocation struct {
	session.Session
	ctx   context.Context
	verb  verb
	flags *cli.Context
	args  []string
	// command is what followed "--", for a verb that launches.
	command []string
}

func call[Q, A any](in *invocation, op wire.Op[Q, A], question Q) (A, error) {
	return client.Call(in.ctx, in.Client, op, question)
}

func (in *invocation) on(flag string) bool       { return in.flags.Bool(flag) }
func (in *invocation) text(flag string) string   { return in.flags.String(flag) }
func (in *invocation) list(flag string) []string { return in.flags.StringSlice(flag) }
func (in *invocation) count(flag string) int     { return int(*in.flags.Generic(flag).(*count)) }
func (in *invocation) scope() wire.Scope         { return wire.Scope{AllHerds: in.on("all-herds")} }

func (in *invocation) span(flag string) time.Duration {
	return time.Duration(*in.flags.Generic(flag).(*span))
}

func (in *invocation) misuse(fault string) error {
	return wire.Misuse("%s; usage: %s", fault, in.verb.synopsis())
}

// textArg is the argument at an index, empty if there is none, or for "-" standard input.
func (in *invocation) textArg(index int) (string, error) {
	if index >= len(in.args) {
		return "", nil
	}
	return textOrInput(in.args[index])
}

func textOrInput(arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	const bom = "\uFEFF"
	// Reading just past the limit is enough for the registry to refuse it.
	data, err := io.ReadAll(io.LimitReader(os.Stdin, int64(tasks.MaxText+len(bom+"\r\n")+1)))
	text, ended := strings.CutSuffix(strings.TrimPrefix(string(data), bom), "\n")
	if ended {
		text = strings.TrimSuffix(text, "\r")
	}
	return text, err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// print writes text as a line or lines: exactly in a pipe, and harmlessly on a terminal.
func (in *invocation) print(text string) error {
	if isTerminal(os.Stdout) {
		text = plain.Text(text)
	}
	return printStyled(text)
}

func printStyled(text string) error {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err := os.Stdout.WriteString(text)
	return err
}

func printJSON[T any](value T) error { return plain.JSONEncoder(os.Stdout).Encode(value) }

// printJSONArray makes one array on one line, without holding it.
func printJSONArray[T any](out io.Writer, items iter.Seq2[T, error]) error {
	var text bytes.Buffer
	encoder := plain.JSONEncoder(&text)
	text.WriteByte('[')
	separator := ""
	for item, err := range items {
		text.WriteString(separator)
		if err = cmp.Or(err, encoder.Encode(item)); err != nil {
			return err
		}
		text.Truncate(text.Len() - len("\n"))
		if _, err := text.WriteTo(out); err != nil {
			return err
		}
		separator = ","
	}
	text.WriteString("]\n")
	_, err := text.WriteTo(out)
	return err
}

// show prints the value with --json, and the text without.
func show[T any](in *invocation, value T, text string) error {
	if in.on("json") {
		return printJSON(value)
	}
	return in.print(text)
}

// showEach is show for a list, with the text of each item on its own lines.
func showEach[T any](in *invocation, items []T, text func(T) string) error {
	if in.on("json") {
		return printJSON(append([]T{}, items...))
	}
	return in.print(lines(items, text))
}

// showTable is show for a list, with the cells of each item in aligned columns.
func showTable[T any](in *invocation, items []T, cells func(T) []string) error {
	if in.on("json") {
		return printJSON(append([]T{}, items...))
	}
	var table strings.Builder
	aligner := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, item := range items {
		row := cells(item)
		for i, cell := range row {
			row[i] = plain.Line(cell)
		}
		fmt.Fprintln(aligner, strings.Join(row, "\t"))
	}
	if err := aligner.Flush(); err != nil {
		return err
	}
	return in.print(lines(strings.Split(strings.TrimSuffix(table.String(), "\n"), "\n"), func(row string) string { return strings.TrimRight(row, " ") }))
}

func lines[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, "\n")
}

// hint tells the person something that is no part of the result.
func hint(texts ...string) {
	for _, text := range texts {
		if text != "" {
			fmt.Fprintln(os.Stderr, plain.Line(text))
		}
	}
}

// hintLines is hint for output of several lines.
func hintLines(text string) {
	if text != "" {
		fmt.Fprintln(os.Stderr, plain.Text(text))
	}
}

// absolute takes a path from the working folder.
func (in *invocation) style(out *os.File) statusline.Style {
	return statusline.Style{Format: format(out), ASCII: in.Settings.ASCII}
}

func format(out *os.File) statusline.Format {
	if isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" {
		return statusline.ANSI
	}
	return statusline.Plain
}

// width is that of $COLUMNS, else of the terminal, else 0 for no limit.
func width(out *os.File) int {
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		return columns
	}
	columns, _, _ := term.GetSize(int(out.Fd()))
	return max(columns, 0)
}

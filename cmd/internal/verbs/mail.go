package verbs

import (
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"shepherd/internal/client"
	"shepherd/internal/ui/present"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

func steerFlag() cli.Flag {
	return switchFlag("steer", "reach an agent in mid-turn, or type to a program that reports no state")
}

func sendVerb() verb {
	return verb{
		usage: "TO TEXT", least: 2, most: 2, first: recipient, needs: needsHerd,
		summary:  "Send a note",
		details:  "Prints the message's id, and says why if it is not delivered at once.",
		examples: []string{`shepherd send reviewer --steer "Skip the vendor folder"`, `shepherd send parent "Half way"`},
		flags:    []cli.Flag{steerFlag()},
		run:      func(in *invocation) error { return in.post(wire.Send) },
	}
}

func replyVerb() verb {
	return verb{
		usage: "(MESSAGE | CHILD) TEXT", least: 2, most: 2, first: liveChild, needs: needsHerd,
		summary:  "Answer a question",
		details:  "A child's name will do when only one of its questions is pending. You may answer any question in the herd; a child, only those put to it.",
		examples: []string{`shepherd reply scout "Use the v2 flag"`},
		run:      func(in *invocation) error { return in.post(wire.Reply) },
	}
}

func (in *invocation) letter() (tasks.Letter, error) {
	text, err := in.textArg(1)
	return tasks.Letter{To: in.args[0], Text: text, Steer: in.on("steer")}, err
}

func (in *invocation) post(op wire.Op[tasks.Letter, wire.Message]) error {
	letter, err := in.letter()
	if err != nil {
		return err
	}
	receipt, err := call(in, op, letter)
	if err != nil {
		return err
	}
	return in.showReceipt(receipt)
}

func (in *invocation) showReceipt(receipt wire.Message) error {
	if receipt.Delivery != mailbox.Delivered && receipt.To != tasks.Person && !in.on("json") {
		hint(present.Receipt(receipt))
	}
	return show(in, receipt, receipt.ID)
}

func askVerb() verb {
	return verb{
		usage: "TO TEXT", least: 2, most: 2, first: recipient, needs: needsHerd,
		summary: "Ask a question; the asker's task waits for the reply",
		details: "Prints the question's id, or with --wait the reply. A wait that could never end is refused. " +
			"When a deadline passes the asker's task settles as blocked, and --wait exits 124.",
		examples: []string{`flag=$(shepherd ask parent "Which flag?" --wait)`, `shepherd ask planner "Is staging free?" --deadline 10m`},
		flags: []cli.Flag{
			switchFlag("wait", "block for the reply, and print it"),
			spanFlag("deadline", "give the question up after `D`"), steerFlag(), staleFlag(),
		},
		run: ask,
	}
}

func ask(in *invocation) error {
	letter, err := in.letter()
	if err != nil {
		return err
	}
	if in.on("wait") {
		in.Client = in.Within(0)
	}
	question, err := in.Ask(in.ctx, letter, in.span("deadline"), in.on("wait"))
	if err != nil {
		return err
	}
	if !in.on("wait") {
		return in.showReceipt(question)
	}
	return client.Use(in.ctx, in.Client, wire.AwaitReply, wire.Ref{Ref: question.ID}, func(answer wire.Answer) error {
		if answer.State == mailbox.Answered {
			if err := show(in, answer.Reply, answer.Reply.Text); err != nil {
				return err
			}
			return in.MarkRead(in.ctx, *answer.Reply)
		}
		failure := wire.Fail(wire.StatusRefused, "the question was withdrawn, as its task has settled")
		if answer.State == mailbox.Expired {
			failure.Status = wire.StatusTimeout
		}
		if answer.Reply == nil {
			return failure
		}
		failure.Message = answer.Reply.Text
		return errors.Join(failure, in.MarkRead(in.ctx, *answer.Reply))
	})
}

func messageKinds() []string {
	return []string{string(mailbox.Task), string(mailbox.Note), string(mailbox.Question), string(mailbox.Reply), string(mailbox.Notice)}
}

func recvVerb() verb {
	return verb{
		needs:    needsHerd,
		summary:  "Wait for your next message, and print its text",
		details:  "The sender and id go to standard error. Receiving a task starts it. A child that has never reported its state is idle while it waits here.",
		examples: []string{`while job=$(shepherd recv --kind task); do shepherd done "$(work "$job")"; done`},
		flags: []cli.Flag{
			textFlag("kind", "take only this `KIND`: "+strings.Join(messageKinds(), ", ")),
			spanFlag("timeout", "give up after `D`, with status 124"),
		},
		run: func(in *invocation) error {
			kind := in.text("kind")
			if kind != "" && !slices.Contains(messageKinds(), kind) {
				return wire.Misuse("no kind of message %q; use one of: %s", kind, strings.Join(messageKinds(), ", "))
			}
			request := wire.RecvRequest{Kind: mailbox.Kind(kind)}
			return client.Use(in.ctx, in.Within(in.span("timeout")), wire.Recv, request, func(m wire.Message) error {
				if !in.on("json") {
					hint(present.Heading(m))
				}
				if err := show(in, m, m.Text); err != nil {
					return err
				}
				return in.MarkRead(in.ctx, m)
			})
		},
	}
}

func inboxVerb() verb {
	return verb{
		needs:    needsHerd,
		summary:  "Print unread mail, and questions still to answer",
		examples: []string{"shepherd inbox --peek --all-herds"},
		flags:    []cli.Flag{switchFlag("peek", "leave it unread"), allHerdsFlag()},
		run: func(in *invocation) error {
			return in.Inbox(in.ctx, wire.InboxRequest{Scope: in.scope(), Peek: in.on("peek")}, func(mail []wire.Message) error {
				return showEach(in, mail, func(m wire.Message) string {
					if in.on("all-herds") {
						return m.Herd + ": " + present.Message(m)
					}
					return present.Message(m)
				})
			})
		},
	}
}

func sentVerb() verb {
	return verb{
		usage: "[MESSAGE…]", most: unlimited, needs: needsHerd,
		summary:  "Show what became of the mail that you sent",
		details:  "A message is queued (with the reason), delivered, unconfirmed (typed to no visible effect) or withdrawn.",
		examples: []string{"shepherd sent"},
		run: func(in *invocation) error {
			receipts, err := call(in, wire.Sent, wire.Refs{Refs: in.args})
			if err != nil {
				return err
			}
			return showTable(in, receipts, func(m wire.Message) []string {
				return []string{m.ID, string(m.Kind), m.To, present.Receipt(m)}
			})
		},
	}
}

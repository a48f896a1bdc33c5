package verbs

import (
	"fmt"
	"strconv"

	"shepherd/internal/text/suggest"
	"shepherd/internal/ui/present"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

func queueVerb() verb {
	return verb{
		usage: "[limit (N | default) | pause | continue | first TASK…]", most: unlimited, first: queueAction, others: liveChild,
		summary: "Show the queue, or change its limit, its order or whether it is paused",
		details: "Alone, it prints the herd's limit and the tasks that wait, in order. Changes are stored for the herd, and a child cannot make them.\n\n" +
			"limit lets N run tasks work at once, and 0 any number. It beats max_running and --max-running until limit default. " +
			"pause starts no further task but those of run --wait, and lets those at work go on. " +
			"first gives tasks a priority above all others, in the order given, and so too the queued tasks that they run after.",
		examples: []string{"shepherd queue", "shepherd queue limit 8", "shepherd queue pause", "shepherd queue first tests"},
		run:      queue,
	}
}

func queueActions() []string { return []string{"limit", "pause", "continue", "first"} }

func queue(in *invocation) error {
	if len(in.args) > 0 {
		change, err := in.steering(in.args[0], in.args[1:])
		if err == nil {
			_, err = call(in, wire.Steer, change)
		}
		if err != nil {
			return err
		}
	}
	q, err := call(in, wire.ShowQueue, wire.QueueRequest{MaxRunning: in.Settings.MaxRunning})
	if err == nil {
		err = show(in, q, present.Queue(q))
	}
	if err != nil || in.on("json") || len(in.args) > 0 {
		return err
	}
	return showTable(in, q.Tasks, func(t wire.Task) []string {
		var notes string
		// The first line has said why the others wait.
		if t.Code != "max_running" && t.Code != "paused" {
			notes = t.Reason
		}
		if t.Priority != 0 {
			return []string{t.ID, t.Child, t.Label, fmt.Sprint("priority ", t.Priority), notes}
		}
		return []string{t.ID, t.Child, t.Label, "", notes}
	})
}

func (in *invocation) steering(action string, args []string) (change tasks.Steering, err error) {
	switch action {
	case "pause", "continue":
		if change.Paused = new(action == "pause"); len(args) > 0 {
			err = wire.Misuse("queue %s is for the whole queue, and takes no argument; for another herd's, pass --herd", action)
		}
	case "first":
		if change.First = args; len(args) == 0 {
			err = in.misuse("name the tasks to put first")
		}
	case "limit":
		if len(args) != 1 {
			err = in.misuse("give one limit")
		} else if args[0] == "default" {
			change.DefaultLimit = true
		} else if n, bad := strconv.Atoi(args[0]); bad != nil || n < 0 {
			err = wire.Misuse("the limit cannot be %q; give a whole number, 0 for no limit, or default", args[0])
		} else {
			change.Limit = &n
		}
	default:
		if near, ok := suggest.Closest(action, queueActions()); ok {
			return change, wire.Misuse("queue cannot %q; did you mean %q?", action, near)
		}
		err = in.misuse(fmt.Sprintf("queue cannot %q", action))
	}
	return change, err
}

// hintHeld says why a new task is not at work, but only once for a batch of launches.
func (in *invocation) hintHeld(t wire.Task) {
	if t.Reason == "" {
		return
	}
	if news, err := call(in, wire.IsNews, wire.Ref{Ref: t.ID}); news || err != nil {
		hint(present.Verdict(t))
	}
}

// pauseNote is empty unless a queue that the command looks at is paused. A list is of use without it, so a failure is ignored.
func (in *invocation) pauseNote() string {
	paused, _ := call(in, wire.Paused, in.scope())
	if len(paused) > 0 && !in.on("all-herds") {
		return present.QueuePaused
	}
	return present.QueuesPaused(paused)
}

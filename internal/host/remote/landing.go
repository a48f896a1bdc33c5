package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"shepherd/internal/git/landing"
	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/sys/disk"
	"shepherd/tasks"
)

const (
	// roundFile, in a child's folder, lets the next daemon find the steps that this one began.
	roundFile = "landing-round"
	maxRounds = 10
)

// round is one try of a landing, on the target as it then was.
type round struct {
	Run    string `json:"run"`
	Number int    `json:"number"`
	Tip    string `json:"tip"`
}

// land has the host rebase, commit and check on the target's tip, as that runs the child's code. Only an arrival here moves the target.
func (c child) land(ctx context.Context, plan launch.Plan, who host.Identity, step launch.Step, started func()) (tasks.Verdict, host.Link) {
	var r round
	data, _ := os.ReadFile(c.file(roundFile))
	if json.Unmarshal(data, &r) != nil || r.Run != step.Run {
		r = round{Run: step.Run, Number: 1}
	}
	for ; r.Number <= maxRounds; r.Number, r.Tip = r.Number+1, "" {
		if r.Tip == "" {
			r.Tip = tipOf(context.Background(), *plan.Worktree, step.Land.Into)
		}
		if r.Tip == "" {
			return refusal("there is no branch %q to land on; name another with --into", step.Land.Into), nil
		}
		data, _ = json.Marshal(r) // strings and a number cannot fail
		if err := disk.ReplaceDurably(c.file(roundFile), data); err != nil {
			return refusal("%v", err), nil
		}
		if verdict := c.landOnce(ctx, plan, who, step, r, started); verdict.Code != string(landing.Moved) {
			return verdict, nil
		}
	}
	return refusal("%s has moved during each of %d rounds; land again when it is quieter", step.Land.Into, maxRounds), nil
}

func refusal(format string, args ...any) tasks.Verdict {
	return tasks.Verdict{Code: string(landing.Refused), Reason: fmt.Sprintf(format, args...)}
}

func (c child) landOnce(ctx context.Context, plan launch.Plan, who host.Identity, step launch.Step, r round, started func()) tasks.Verdict {
	step.Run, step.From = fmt.Sprint(r.Run, ".", r.Number), r.Tip
	arrival := step
	arrival.Kind, arrival.Command = launch.ArrivalStep, ""
	if step.Undo {
		// The person's checkout is put right first, whether or not the host can be reached.
		if here := c.runHere(ctx, plan, who, arrival); here.Commit != "" || !here.Passed {
			return here
		}
	}
	// Having landed on one tip says nothing of another.
	step.Task += "@" + r.Tip
	w := *plan.Worktree
	w.Environ, _ = c.Environment(plan)
	there := c.runThere(ctx, plan, who, step, started, func() error { return c.supplyAt(context.Background(), w, step.Land.Into, r.Tip, true) })
	switch {
	case !there.Passed:
		return there
	case step.Land.RebaseOnly:
		there.Commit = ""
		return there
	case step.Undo || there.Commit == "":
		return tasks.Verdict{Code: string(landing.Refused), Reason: "the landing was cut off; land again to finish it", Work: there.Work}
	case there.Commit == r.Tip:
		there.Summary = "nothing that " + step.Land.Into + " lacks"
		return there
	}
	arrival.Commit = there.Commit
	here := c.runHere(ctx, plan, who, arrival)
	here.Work, here.Checked, here.Backup = there.Work, there.Checked && step.Command != "", there.Backup
	return here
}

func (c child) runHere(ctx context.Context, plan launch.Plan, who host.Identity, step launch.Step) tasks.Verdict {
	verdict, holder := c.Child.RunStep(ctx, plan, who, step, func() {})
	if holder != nil {
		holder.Confirm()
		_ = holder.Close()
	}
	return verdict
}

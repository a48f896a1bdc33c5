package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func (l launcher) retry(c *call, q wire.RerunRequest) (wire.Reran, error) {
	return l.rerun(c, q, tasks.RerunSpec{Retry: q.Refs, Revive: q.Revive})
}

func (l launcher) resume(c *call, q wire.RerunRequest) (wire.Reran, error) {
	if q.All {
		return l.rerun(c, q, tasks.RerunSpec{Lost: true})
	}
	if len(q.Refs) != 1 || q.Refs[0] == "" {
		return wire.Reran{}, wire.Misuse("resume takes one child, or --all")
	}
	if q.Task.Land != nil {
		_, name, plan, err := l.planOf(c, q.Refs[0])
		if err = cmp.Or(err, aim(q.Task.Land, name, plan)); err != nil {
			return wire.Reran{}, err
		}
	}
	return l.rerun(c, q, tasks.RerunSpec{Resume: q.Refs[0], Task: q.Task})
}

func (l launcher) restart(c *call, q wire.RerunRequest) (wire.Reran, error) {
	if len(q.Refs) == 0 {
		return wire.Reran{}, wire.Misuse("restart takes a child")
	}
	q.Limits.Queues = false
	return l.rerun(c, q, tasks.RerunSpec{Restart: q.Refs})
}

// relaunch is an ended child's launch in the caller's environment, or why it cannot be had.
type relaunch struct {
	child, name string
	plan        launch.Plan
	// continued is the activity that it goes on from, or nil for a retry.
	continued *tasks.Activity
	// spoken says of a described agent, whose turns nothing counts, that it was told something, and worked that it has worked at all.
	spoken, worked bool
	// overrides are the values of --env that the child had.
	overrides launch.Words
	// account and zone are those of its new environment.
	account, zone string
	// survivor is the pid of a child that was lost, which may have outlived its holder.
	survivor int
	// leftovers counts the processes that it left.
	leftovers int
	// running means that it has not ended, and keepsPane that its pane waits for the next run.
	running, keepsPane bool
	err                error
}

// rerun asks the registry who would come back, prepares them outside the lock, and only then changes anything.
func (l launcher) rerun(c *call, q wire.RerunRequest, spec tasks.RerunSpec) (reran wire.Reran, err error) {
	if err := l.awaitNames(c, q.Refs...); err != nil {
		return reran, err
	}
	spec.MaxDepth = q.MaxDepth
	relaunches, release := l.prepareAll(l.candidates(c, spec), q)
	defer release()
	spec.Ready = func(old *tasks.Child) error {
		if r := relaunches[old.ID]; r != nil {
			return r.err
		}
		return fmt.Errorf("%s changed meanwhile; try again", old.Name)
	}
	spec.Inherit = func(old *tasks.Child) (tasks.Profile, tasks.Activity) { return relaunches[old.ID].inherit(old) }
	added, err := addWork(l.herds, c, q.Limits, func(now time.Time) (added made, err error) {
		if err := l.supervisor.checkRoom(); err != nil {
			return added, err
		}
		rerun, err := l.registry.Rerun(now, c.caller, spec)
		for _, pair := range rerun.Children {
			r := relaunches[pair.Old.ID]
			l.reserve(pair.New.ID, r.plan, r.overrides)
			added.Children = append(added.Children, pair.New.ID)
			if pair.New.Replaces != "" {
				added.Replaced = append(added.Replaced, pair.Old.ID)
			} else if r.leftovers > 0 {
				rerun.Notes = append(rerun.Notes, fmt.Sprintf("what %s left running last time still runs; end it with: shepherd close %s", r.name, r.child))
			}
		}
		for _, t := range rerun.Tasks {
			added.Tasks = append(added.Tasks, t.ID)
		}
		added.Skipped, added.Notes = rerun.Skipped, slices.Concat(rerun.Notes, differences(rerun.Children, relaunches))
		return added, err
	})
	if err == nil {
		err = l.supervisor.awaitClosed(c, added.Replaced, false)
	}
	if err == nil {
		_, err = l.awaitStarts(c, added.Children)
	}
	if err != nil {
		return reran, err
	}
	var failures, unread error
	reran.Skipped, reran.Notes = added.Skipped, added.Notes
	reran.Tasks, unread = l.view.tasksByID(l.ledger, added.Tasks)
	reran.Children, err = readEach(l.ledger, added.Children, func(id string) (wire.Child, bool, error) {
		child := l.registry.Child(id)
		if child == nil {
			return wire.Child{}, false, nil
		}
		failures = errors.Join(failures, startFailure(child))
		return l.view.child(child, time.Now()), true, nil
	})
	return reran, errors.Join(failures, unread, err)
}

// candidates leaves a refusal to the commit, where a repeat after a crash finds its answer first.
func (l launcher) candidates(c *call, spec tasks.RerunSpec) (candidates []*relaunch) {
	spec.DryRun = true
	_ = l.apply(func(now time.Time) {
		rerun, _ := l.registry.Rerun(now, c.caller, spec)
		for _, pair := range rerun.Children {
			r := &relaunch{child: pair.Old.ID, name: pair.Old.Name, overrides: l.environments.overrides[pair.Old.ID]}
			r.running = !pair.Old.Ended()
			r.keepsPane = r.running || pair.Old.Down() && pair.Old.State == tasks.Exited
			if candidates = append(candidates, r); pair.Old.State == tasks.Lost {
				r.survivor = pair.Old.PID
			}
			if spec.Retry == nil && pair.Old.Harness != "" {
				r.continued, r.spoken = new(pair.Old.Activity), pair.Old.Described && wasSpokenTo(pair.Old)
				r.worked = pair.Old.Report.Turns > 0
			}
		}
	})
	return candidates
}

// wasSpokenTo allows for patterns, under which the start-up looks like a turn.
func wasSpokenTo(c *tasks.Child) bool {
	startUp := uint64(0)
	if c.Report.Source == string(pane.FromPattern) {
		startUp = 1
	}
	return c.Watch.Mailed || c.Started && c.LatestTask != "" || c.Report.Turns > startUp || !c.OwnTurn.BeganAt.IsZero()
}

// prepareAll keeps one environment for all the children that had the same overrides and agent's home.
func (l launcher) prepareAll(candidates []*relaunch, q wire.RerunRequest) (byChild map[string]*relaunch, release func()) {
	byChild, keys := map[string]*relaunch{}, map[string]string{}
	for _, r := range candidates {
		byChild[r.child] = r
		r.overrides = r.overrides.With(q.Overrides...)
		if r.plan, r.err = l.store.Plan(r.child); r.err != nil {
			continue
		}
		env := q.Env
		// A service is as it was launched, whoever starts it again.
		if r.plan.Service != nil {
			if kept, ok := l.host.KeptEnvironment(r.plan.Environment); ok {
				env, r.overrides = kept, q.Overrides
			}
		}
		if r.continued != nil {
			env = r.plan.WithAgentHome(env)
		}
		env = env.With(r.overrides...)
		kind := string(env.Bytes())
		if r.err = l.prepare(r, q, env); r.err == nil && keys[kind] == "" {
			keys[kind], r.err = l.environments.keep(env)
		}
		r.plan.Environment, r.overrides = keys[kind], env.Only(r.plan.Overrides)
	}
	return byChild, func() {
		for _, key := range keys {
			if key != "" {
				l.environments.release(key)
			}
		}
	}
}

func (l launcher) prepare(r *relaunch, q wire.RerunRequest, env launch.Words) (err error) {
	if err := r.plan.CheckRepeatable(); err != nil {
		return fmt.Errorf("cannot start %s again: %w", r.name, err)
	}
	if err := l.checkLeftovers(r); err != nil {
		return err
	}
	for _, name := range r.plan.Overrides {
		if _, ok := env.Lookup(name); !ok {
			return fmt.Errorf("%s was started with --env %s, and values are not stored; pass --env %s=VALUE again", r.name, name, name)
		}
	}
	for _, override := range q.Overrides {
		if name, _, _ := strings.Cut(override, "="); !slices.Contains(r.plan.Overrides, name) {
			r.plan.Overrides = append(r.plan.Overrides, name)
		}
	}
	r.plan.Terminal = q.Terminal
	if r.plan.Exe, r.plan.Trail, r.plan.Differences = q.Exe, nil, nil; !r.keepsPane || q.Target != nil {
		r.plan.Pane = nil
	}
	r.account = r.plan.Account(env)
	r.zone, _ = env.Lookup("TZ")
	r.chooseConversation()
	l.skipOthersTurns(r)
	if q.Target != nil {
		r.plan.Target = *q.Target
	}
	if r.plan, err = l.host.Replan(r.plan, env); err != nil {
		return fmt.Errorf("cannot start %s again: %w", r.name, err)
	}
	return nil
}

// chooseConversation leaves it to the host to see what a transcript holds.
func (r *relaunch) chooseConversation() {
	prompted := r.plan.Resumed != nil && r.plan.Resumed.Prompted
	r.plan.Conversation, r.plan.Resumed = "", nil
	if a := r.continued; a != nil && r.plan.Driver().Description != nil {
		opened := r.worked && r.plan.Driver().Opens(r.plan.Command[r.plan.Role.Wrapper+1:])
		r.plan.Resumed = &launch.Resumed{Prompted: prompted || r.spoken || opened}
		if r.plan.Resumed.Prompted {
			r.plan.Conversation = a.Conversation
		}
		if r.plan.Resumed.Prompted && a.Conversation == "" {
			r.plan.Differences = append(r.plan.Differences, "its harness has no way to continue this conversation, so it begins a new one")
		}
	} else if a != nil {
		r.plan.Resumed = &launch.Resumed{Transcript: a.Transcript, Prompted: prompted || a.Turns != nil && *a.Turns > 0}
		if r.plan.Conversation = conversationOf(*a); a.Transcript != "" {
			r.plan.Conversation = a.Conversation
		}
	}
}

// skipOthersTurns keeps out of the counts what the conversation gained after the child had ended, as in a person's own session.
func (l launcher) skipOthersTurns(r *relaunch) {
	if a := r.continued; a != nil && a.Transcript != "" {
		if now, err := l.host.Child(r.child).ReadTranscript(r.plan.Harness(), *a); err == nil {
			a.Offset, a.TranscriptCostUSD = now.Offset, now.TranscriptCostUSD
		}
	}
}

// differences says each once, however many children it holds for, and only the first few.
func differences(pairs []tasks.Succession, relaunches map[string]*relaunch) (notes []string) {
	const most = 5
	names := map[string][]string{}
	for _, pair := range pairs {
		for _, note := range relaunches[pair.Old.ID].plan.Differences {
			if names[note] = append(names[note], pair.Old.Name); len(names[note]) == 1 {
				notes = append(notes, note)
			}
		}
	}
	for i, note := range notes {
		if notes[i] = names[note][0] + ": " + note; len(names[note]) > 1 {
			notes[i] += fmt.Sprintf(" (and so for %d more)", len(names[note])-1)
		}
	}
	if len(notes) > most {
		notes = append(notes[:most], fmt.Sprintf("%d more such notes are left out", len(notes)-most))
	}
	return notes
}

// checkLeftovers refuses to run a child beside itself. One that was hung up a moment ago gets time to go.
func (l launcher) checkLeftovers(r *relaunch) error {
	const pause = 50 * time.Millisecond
	for waited := time.Duration(0); !r.running; waited += pause {
		left := l.host.Child(r.child).Leftovers()
		if r.leftovers = len(left); !slices.Contains(left, r.survivor) {
			return nil
		} else if waited >= silenceLimit {
			return fmt.Errorf("%s still runs without its holder; let it finish, or end it with: shepherd close %s", r.name, r.name)
		}
		time.Sleep(pause)
	}
	return nil
}

// inherit gives the successor's profile, and if it continues a conversation, the counts so far. Its tasks are measured from those.
func (r *relaunch) inherit(old *tasks.Child) (profile tasks.Profile, activity tasks.Activity) {
	profile = old.Profile
	profile.Account, profile.Zone = r.account, r.zone
	if r.continued != nil && (r.plan.Conversation != "" || r.plan.Resumed.Prompted) {
		activity = *r.continued
		activity.Conversation, activity.ActiveTools = r.plan.Conversation, nil
		if activity.Error != "" {
			activity.Response = "" // it answered an earlier prompt than the last
		}
		activity.Error, activity.ResetsAt = "", time.Time{}
	}
	return profile, activity
}

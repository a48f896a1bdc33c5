package tasks

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"shepherd/internal/sys/backoff"
	"shepherd/mailbox"
)

const (
	firstRestartPause = 500 * time.Millisecond
	// maxRestarts is how often in a row a service is started again without becoming steady.
	maxRestarts = 5
	// steadyAfter is how long a service must have been ready for its earlier failures to be forgotten.
	steadyAfter = 10 * time.Second
)

// Service marks a lasting child that is meant to keep running. Each run is a child of its own.
type Service struct {
	// Restart is "no", "on-failure" or "always". Empty means "on-failure".
	Restart string `json:"restart,omitempty"`
	// Probed means that it is ready only once MarkReady says so. Port is only for people to read.
	Probed bool `json:"probed,omitempty"`
	Port   int  `json:"port,omitempty"`
	// Procfile is the path of the file whose entry it is, if any.
	Procfile string `json:"procfile,omitempty"`
	// After has the tasks that must complete before it starts, and AfterReady the names of the services that must be ready.
	After      []string `json:"after,omitempty"`
	AfterReady []string `json:"afterReady,omitempty"`

	HasRun  bool      `json:"hasRun,omitempty"`
	ReadyAt time.Time `json:"readyAt,omitzero"`
	// Restarts counts those that nobody asked for, and Failures the latest of them that came in a row.
	Restarts int `json:"restarts,omitempty"`
	Failures int `json:"failures,omitempty"`
	// Down says how it ended unasked, until it runs again. It does so at RestartAt, and is Paused until then.
	Down      string    `json:"down,omitempty"`
	RestartAt time.Time `json:"restartAt,omitzero"`
	Paused    bool      `json:"paused,omitempty"`
}

// Ready reports whether the child is a service that can be used.
func (c *Child) Ready() bool {
	return c.Service != nil && !c.Service.ReadyAt.IsZero() && !c.Ended() && !c.Closing
}

// Down reports whether the child is a service that ended unasked, and does not run yet again.
func (c *Child) Down() bool { return c.standsAsService() && c.Service.Down != "" }

// standsAsService is true of a service's latest run, until it is closed.
func (c *Child) standsAsService() bool { return c.Service != nil && !c.Closing && c.Successor == "" }

// Services returns those of every herd that have not been closed, oldest first.
func (r *Registry) Services() []*Child {
	r.relist()
	return recordsOf(slices.Values(r.lists[services]), r.Child, math.MaxInt)
}

// checkService also binds the dependencies.
func (r *Registry) checkService(herd string, spec ChildSpec) (_ *Service, err error) {
	if spec.Service == nil {
		return nil, nil
	}
	s := Service{Restart: spec.Service.Restart, Probed: spec.Service.Probed, Port: spec.Service.Port, Procfile: spec.Service.Procfile}
	if !slices.Contains([]string{"", "no", "on-failure", "always"}, s.Restart) {
		return nil, misuse("--restart takes no, on-failure or always, not %q", excerpt(s.Restart, maxName))
	}
	if s.After, s.AfterReady, err = r.bindDependencies(herd, spec.Service.After); err != nil {
		return nil, err
	}
	for _, name := range s.AfterReady {
		if r.startsAfter(herd, name, spec.Name, map[string]bool{}) {
			return nil, misuse("%s cannot start after %s, which would wait for it", spec.Name, name)
		}
	}
	if _, failure := r.awaitedByService(herd, &s); failure != "" {
		return nil, fmt.Errorf("%s cannot start, as %s", spec.Name, failure)
	}
	return &s, nil
}

// startsAfter reports whether a service is the other, or waits for it however indirectly.
func (r *Registry) startsAfter(herd, name, other string, seen map[string]bool) bool {
	c := r.LookUpChild(herd, name)
	if name == other || seen[name] || c == nil || c.Service == nil {
		return name == other
	}
	seen[name] = true
	return slices.ContainsFunc(c.Service.AfterReady, func(next string) bool { return r.startsAfter(herd, next, other, seen) })
}

// bindDependencies parts what --after names into tasks, by id, and services, by name, which a restart keeps.
func (r *Registry) bindDependencies(herd string, refs []string) (taskIDs, serviceNames []string, err error) {
	var rest []string
	for _, ref := range refs {
		switch c := r.LookUpChild(herd, ref); {
		case c != nil && c.Service == nil && c.LatestTask == "" && !c.isAgent():
			return nil, nil, misuse("%s has no task and is no service, so nothing can run after it; start it with --service, or give it a task", c.Name)
		case c == nil || c.Service == nil:
			rest = append(rest, ref)
		case !slices.Contains(serviceNames, c.Name):
			serviceNames = append(serviceNames, c.Name)
		}
	}
	found, err := r.FindTasks(herd, rest)
	for _, t := range found {
		taskIDs = append(taskIDs, t.ID)
	}
	return taskIDs, serviceNames, err
}

// unready finds the first of the services that may yet become ready, and says of the first that will not, why.
// One that was lost may yet, as a resume brings back all that a reboot took.
func (r *Registry) unready(herd string, names []string) (awaited *Child, failure string) {
	for _, name := range names {
		switch c := r.LookUpChild(herd, name); {
		case c == nil || !c.standsAsService():
			failure = cmp.Or(failure, "its dependency "+name+" was closed")
		case c.State == Exited:
			failure = cmp.Or(failure, "its dependency "+name+" is down")
		case !c.Ready():
			awaited = cmp.Or(awaited, c)
		}
	}
	return awaited, failure
}

// awaitedByService is unready for all that a service starts after. One that has
// run before goes without what has ended since, which the person may have replaced.
func (r *Registry) awaitedByService(herd string, s *Service) (awaited *Child, failure string) {
	if awaited, failure = r.unready(herd, s.AfterReady); s.HasRun {
		return awaited, ""
	}
	for _, id := range s.After {
		t := r.Task(id)
		if t == nil {
			continue
		}
		if t = r.latestAttempt(t); !t.State.Settled() {
			awaited = cmp.Or(awaited, t.child)
		} else if t.State != Completed {
			failure = cmp.Or(failure, "its dependency "+t.child.Name+" "+t.verdict())
		}
	}
	return awaited, failure
}

// ServiceReason says why a service is down, or what its start waits for.
func (r *Registry) ServiceReason(c *Child) string {
	if !c.standsAsService() {
		return ""
	}
	if awaited := r.holderOf(c); awaited != nil {
		return startsOnce(awaited)
	}
	return c.Service.Down
}

// holderOf is the child for which a service's start now waits, or nil.
func (r *Registry) holderOf(c *Child) *Child {
	if c.Admitted || c.Ended() || c.Service.Paused {
		return nil
	}
	awaited, _ := r.awaitedByService(c.Herd, c.Service)
	return awaited
}

func startsOnce(awaited *Child) string {
	if awaited.Service != nil {
		return "it starts once " + awaited.Name + " is ready"
	}
	return "it runs after " + awaited.Name
}

// MarkReady records that a service has shown that it can be used.
func (r *Registry) MarkReady(now time.Time, id string) {
	defer r.step(now)()
	if c := r.Child(id); c != nil && c.Service != nil && c.Started && !c.Ended() {
		r.markReady(c)
	}
}

func (r *Registry) markReady(c *Child) {
	if c.Service.ReadyAt.IsZero() {
		c.Service.ReadyAt = r.now
		r.childEvent("child.ready", c)
	}
}

func (r *Registry) serviceStarted(c *Child) {
	if c.Service.HasRun, c.Service.Down, c.Service.RestartAt = true, "", (time.Time{}); !c.Service.Probed {
		r.markReady(c)
	}
}

// serviceEnded starts one that ended unasked again, or else tells once that it is down.
func (r *Registry) serviceEnded(c *Child, how string) {
	s := c.Service
	if c.Failure != "" {
		how += ": " + excerpt(c.Failure, maxLabel)
	}
	if !s.ReadyAt.IsZero() && r.now.Sub(s.ReadyAt) >= steadyAfter {
		s.Failures = 0
	}
	s.Down, s.RestartAt, s.Paused = how, time.Time{}, false
	// One that was lost may run on without its holder, and after a reboot nothing starts by itself.
	wanted := s.HasRun && c.State == Exited && c.Job.Code != codeJobCancelled && s.Restart != "no" && (s.Restart == "always" || c.ExitCode == nil || *c.ExitCode != 0)
	if wanted && s.Failures < maxRestarts {
		next := r.runAgain(c).Service
		next.Restarts, next.Failures, next.Down = s.Restarts+1, s.Failures+1, how
		next.RestartAt, next.Paused = r.now.Add(backoff.Pause(firstRestartPause, next.Failures)), true
		return
	}
	if wanted {
		s.Down += fmt.Sprintf("; given up after %d restarts in a row", maxRestarts)
	}
	text := fmt.Sprintf("%s is down: it %s; start it again with: shepherd restart %s", c.Name, s.Down, c.Name)
	r.childEvent("child.down", c)
	r.notify(mailbox.Message{Herd: c.Herd, Text: text}, r.heir(c.ID))
}

// giveUpService takes one that is down out of the counts.
func (r *Registry) giveUpService(c *Child) {
	if c != nil && c.Ended() && c.standsAsService() {
		c.Closing = true
		r.touch(c.ID)
	}
}

// followEntry makes a new child the next run of its Procfile's entry, which so keeps one row and its earlier logs.
func (r *Registry) followEntry(earlier, c *Child) {
	if c.Service == nil || c.Service.Procfile == "" || earlier == nil || earlier.Service == nil {
		return
	}
	if earlier.Service.Procfile == c.Service.Procfile && earlier.Name == c.Name && earlier.Successor == "" {
		earlier.Successor, c.Replaces = c.ID, earlier.ID
		r.touch(earlier.ID)
	}
}

// nextRun is the service as its next child has it.
func (s *Service) nextRun() *Service {
	if s == nil {
		return nil
	}
	next := *s
	next.ReadyAt, next.Failures, next.Down, next.RestartAt, next.Paused = time.Time{}, 0, "", time.Time{}, false
	return &next
}

func (e *explainer) service(c *Child) {
	switch s, holder := c.Service, e.holderOf(c); {
	case holder != nil:
		e.link("%s has not started: %s", c.Name, startsOnce(holder))
		e.child(holder)
	case c.Ended():
		e.link("%s is down: it %s", c.Name, s.Down)
		e.Remedy = "shepherd restart " + c.Name
	case s.Paused:
		e.link("%s is down: it %s, and restarts in %s", c.Name, s.Down, span(max(s.RestartAt.Sub(e.now), time.Second)))
		e.Remedy = "shepherd logs " + c.Name
	case c.Ready():
		e.link("%s is ready", c.Name)
	case !c.Started:
		e.link("%s", e.doing(c))
	case s.Port != 0:
		e.link("%s runs, but nothing listens on port %d", c.Name, s.Port)
		e.Remedy = "shepherd logs " + c.Name
	default:
		e.link("%s runs, but has printed no line that matches its --ready", c.Name)
		e.Remedy = "shepherd logs " + c.Name
	}
}

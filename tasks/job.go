package tasks

import "time"

// Job is how a child stands with Slurm.
type Job struct {
	ID      string `json:"id,omitempty"`
	Pending bool   `json:"pending,omitempty"`
	// Reason is Slurm's word for why it is pending. Once Slurm has ended it, Code and Reason say why.
	Code   string `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// SetJob records that. One that is over is followed by Exited.
func (r *Registry) SetJob(now time.Time, id string, job Job) {
	defer r.step(now)()
	c := r.Child(id)
	if c == nil || c.Ended() || c.Job == job {
		return
	}
	wasPending := c.pending()
	if c.Job, c.SettingUp = job, false; c.pending() && !wasPending {
		r.childEvent("child.pending", c)
	}
	if t := c.OpenTask(); t != nil && t.AtLaunch {
		r.start(t)
	}
	r.touch(id)
}

// pending reports whether its job has yet to be seen running.
func (c *Child) pending() bool { return c.Job.Pending && !c.Started }

// PendingReason is empty unless its job is pending.
func (c *Child) PendingReason() string {
	if !c.pending() {
		return ""
	}
	return "job " + c.Job.ID + " is pending: " + c.Job.Reason
}

// awaitsJob holds a task's timeout.
func (c *Child) awaitsJob() bool { return c.Job.ID != "" && !c.Started }

// jobStarted gives a task all of its time.
func (r *Registry) jobStarted(c *Child) {
	if t := c.OpenTask(); t != nil && t.State != Queued {
		if t.Timeout > 0 {
			t.Due = r.now.Add(t.Timeout)
		}
		if !t.StartedAt.IsZero() {
			t.StartedAt = r.now
		}
		r.touch(t.ID)
	}
}

// jobEnded ends a child whose job Slurm has ended. The state of a node that failed is no proof that the child has.
func (r *Registry) jobEnded(c *Child, exit Exit, outcome Outcome) {
	how, state := "ended, as its job "+c.Job.ID+" "+c.Job.Reason, Exited
	outcome.Code, outcome.Reason = c.Job.Code, "its job "+c.Job.ID+" "+c.Job.Reason
	if c.Job.Code == codeNodeFailed {
		state, outcome.Lost = Lost, true
	} else if exit.Code != 0 {
		c.ExitCode = &exit.Code
	}
	r.end(c, state, outcome, how)
}

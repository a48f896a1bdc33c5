package relay

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/host/link"
	"shepherd/internal/host/slurm"
	"shepherd/internal/host/ssh"
	"shepherd/internal/launch"
	"shepherd/internal/text/plain"
	"shepherd/pane"
	"shepherd/tasks"
)

// jobRecord is written before a job is submitted, so that one whose id was never heard is found by its name.
type jobRecord struct {
	Name string `json:"name"`
	// Home is the job's on its node.
	Home home.Home `json:"home"`
	tasks.Job
	Over bool `json:"over,omitempty"`
	// Emptied means that its node had lost its processes.
	Emptied bool `json:"emptied,omitempty"`
}

// job is a child in Slurm's hands. While it runs, what is asked of it goes to a second relay on its node.
// Once it is over, its shared folder is that of any ended child.
type job struct {
	*relay
	dir string

	mu     sync.Mutex
	record jobRecord
	node   *link.Session
	// cut is why the node cannot be reached, or Slurm asked.
	cut error
	// changed closes at each change of the fields above.
	changed chan struct{}
}

func (r *relay) submit(ctx context.Context, id string, q link.Launch) error {
	r.submitting.Lock()
	defer r.submitting.Unlock()
	j := &job{relay: r, dir: r.home.Child(id)}
	options, err := slurm.Options(*q.Plan.Slurm)
	if err != nil {
		return err
	}
	env := launch.Words(r.environment()).With(q.Env...)
	if readJSON(j.file(jobFile), &j.record) != nil {
		j.record, q.Env = jobRecord{Name: id, Home: home.Home("/tmp/shepherd-job-" + rand.Text()[:10])}, nil // Slurm carries that
		if err := cmp.Or(os.MkdirAll(j.dir, 0o700), writeJSON(j.file(launchFile), q), writeJSON(j.file(jobFile), j.record)); err != nil {
			return err
		}
	} else if j.record.ID != "" || j.has(claimedFile) {
		return nil
	} else if found, err := r.queue.Await(ctx, id); err != nil || found.ID != "" {
		return nil //nolint:nilerr // it may have been submitted, and following it will tell
	}
	j.record.ID, err = slurm.Submission{
		Name: id, Script: "#!/bin/sh\nexec " + launch.Words{r.exe, JobVerb, j.dir}.ShellLine() + "\n",
		Dir: string(r.home), Log: j.file(logFile), Options: options, Env: env,
	}.Submit(context.WithoutCancel(ctx))
	if j.record.Over = err != nil; j.record.Over {
		// After a time-out it may have been accepted all the same. It then finds nothing to run.
		_ = os.Remove(j.file(launchFile))
	}
	return errors.Join(err, writeJSON(j.file(jobFile), j.record))
}

func (j *job) file(name string) string { return filepath.Join(j.dir, name) }

// has lists the folder, which makes NFS look afresh.
func (j *job) has(name string) bool {
	_, _ = os.ReadDir(j.dir)
	_, err := os.Stat(j.file(name))
	return err == nil
}

// jobOf is nil for a child that is no job. It has the job followed from now on.
func (r *relay) jobOf(id string) *job {
	r.mu.Lock()
	defer r.mu.Unlock()
	j := r.jobs[id]
	if j == nil {
		j = &job{relay: r, dir: r.home.Child(id), changed: make(chan struct{})}
		if readJSON(j.file(jobFile), &j.record) != nil {
			return nil
		}
		if !j.record.Over {
			r.jobs[id] = j
			go j.follow()
		}
	}
	return j
}

func (j *job) change(do func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	do()
	close(j.changed)
	j.changed = make(chan struct{})
}

// follow asks Slurm only while no link says that the job runs.
func (j *job) follow() {
	// Until sbatch has returned, Slurm's not knowing the job would pass for its end.
	j.submitting.Lock()
	j.change(func() { _ = readJSON(j.file(jobFile), &j.record) })
	j.submitting.Unlock()
	j.queue.Hurry()
	if !j.has(runningFile) {
		go j.hurryAtStart()
	}
	for {
		found, err := j.queue.Await(context.Background(), j.record.Name)
		switch {
		case err != nil:
			j.change(func() { j.cut = err })
		case found.Over():
			j.conclude(found)
			return
		case found.State == "RUNNING" && j.has(runningFile) && !j.has("exit"):
			j.useNode(found)
		case found.Pending():
			j.change(func() { j.cut, j.record.Job = nil, tasks.Job{ID: found.ID, Pending: true, Reason: found.Reason} })
		}
	}
}

// hurryAtStart looks at the folder, which costs Slurm nothing.
func (j *job) hurryAtStart() {
	const pause = 500 * time.Millisecond
	for over := false; !over && !j.has(runningFile) && !j.has(failedFile); time.Sleep(pause) {
		j.mu.Lock()
		over = j.record.Over
		j.mu.Unlock()
	}
	j.queue.Hurry()
}

// useNode returns once the link to the node is down.
func (j *job) useNode(found slurm.Job) {
	pipe, err := link.Run(found.Enter(j.environment(), j.exe, ssh.RelayVerb, string(j.record.Home)))
	if err == nil {
		node := link.NewDaemonEnd(pipe)
		if err = node.Greet(context.Background()); err == nil {
			err = j.checkHolder(node)
		}
		if err == nil {
			j.change(func() { j.node, j.cut, j.record.Job = node, nil, tasks.Job{ID: found.ID} })
			j.passOnCalls(node)
			j.queue.Hurry()
		}
		node.Close()
	}
	j.change(func() {
		if j.node, j.cut = nil, nil; !j.has("exit") && err != nil {
			j.cut = fmt.Errorf("srun does not reach %s: %w", found.Node, err)
		}
	})
}

// checkHolder cancels a job whose node has rebooted too quickly for Slurm to notice.
func (j *job) checkHolder(node *link.Session) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	conn, err := node.Open()
	if err != nil {
		return err
	}
	if _, err := link.Ask(ctx, conn, link.Probe, j.record.Name, link.None{}); !errors.Is(err, pane.ErrLost) || j.has("exit") {
		return nil
	}
	j.change(func() { j.record.Emptied = true })
	j.queue.Hurry()
	return errors.Join(errors.New("nothing of the job runs there"), slurm.Cancel(context.Background(), j.environment(), j.record.Name))
}

func (j *job) passOnCalls(node *link.Session) {
	for {
		from, err := node.Accept()
		if err != nil {
			return
		}
		if to, err := j.session.Open(); err == nil {
			go link.Join(link.NewStream(context.Background(), from), link.NewStream(context.Background(), to))
		}
	}
}

func (j *job) conclude(found slurm.Job) {
	_ = os.Remove(j.file(launchFile))
	log := slurm.ReadLog(j.file(logFile))
	if j.record.Emptied {
		found.State = "NODE_FAIL"
	}
	ending := tasks.Job{ID: cmp.Or(found.ID, j.record.ID)}
	if ending.Code, ending.Reason = found.Ending(log); ending.Code == "" && !j.has(runningFile) {
		failure, _ := os.ReadFile(j.file(failedFile))
		ending.Code, ending.Reason = "start_failed", "could not start it: "+cmp.Or(string(failure), plain.LastLine(log), "it left no trace ("+found.Reason+"); the nodes must share the login node's home folder")
	}
	j.change(func() { j.cut, j.record.Job, j.record.Over = nil, ending, true })
	if writeJSON(j.file(jobFile), j.record) == nil {
		j.relay.mu.Lock()
		defer j.relay.mu.Unlock()
		delete(j.jobs, filepath.Base(j.dir))
	}
}

// until shows each state of the job, under its lock, until one will do.
func (j *job) until(ctx context.Context, enough func() bool) error {
	for {
		j.mu.Lock()
		done, cut, changed := enough(), j.cut, j.changed
		if j.mu.Unlock(); done {
			return nil
		} else if cut != nil {
			return fmt.Errorf("its job is %w: %v", pane.ErrUnreachable, cut) //nolint:errorlint // only its words
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (r *relay) awaitJob(s *link.Stream, id string, untilOver bool) error {
	ctx, j := s.UntilHangUp(), r.jobOf(id)
	if j == nil {
		return pane.ErrLost
	}
	for sent := (link.Job{}); !sent.Last; {
		var now link.Job
		err := j.until(ctx, func() bool {
			now = link.Job{Job: j.record.Job, Last: j.record.Over || j.node != nil && !untilOver}
			return now != sent
		})
		if sent = now; err != nil || link.Send(s, now) != nil {
			return err
		}
	}
	return nil
}

// nodeOf leads to the relay that has a child's holder, or is nil if that is this one. Steps run on the login node.
func (r *relay) nodeOf(ctx context.Context, id string, step launch.StepKind) (net.Conn, error) {
	j := r.jobOf(id)
	if j == nil || step != "" {
		return nil, nil
	}
	var conn net.Conn
	err := j.until(ctx, func() bool {
		if j.node != nil {
			conn, _ = j.node.Open()
		}
		return conn != nil || j.record.Over
	})
	return conn, err
}

// end cancels a job, unless its holder can be asked, which ends the job too and is gentler.
func (r *relay) end(ctx context.Context, id string, _ link.None) (link.None, error) {
	j := r.jobOf(id)
	if j == nil {
		return link.None{}, r.host.Child(id).End()
	}
	j.mu.Lock()
	node, over, name := j.node, j.record.Over, j.record.Name
	if j.mu.Unlock(); over {
		return link.None{}, nil
	} else if node != nil {
		if conn, err := node.Open(); err == nil {
			// The job may end before the answer comes. If it does not, this is asked again.
			_, _ = link.Ask(ctx, conn, link.End, id, link.None{})
			return link.None{}, nil
		}
	}
	defer r.queue.Hurry()
	return link.None{}, slurm.Cancel(ctx, r.environment(), name)
}

package relay

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"shepherd/internal/config/home"
	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/host/local"
	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/system"
	"shepherd/pane"
)

// JobVerb runs RunJob: _job FOLDER.
const JobVerb = "_job"

// What a job has in its child's folder on the login node, which the nodes share.
const (
	jobFile = "job" // a jobRecord
	// launchFile is renamed to claimedFile by the job, so that of two only one runs the child.
	launchFile, claimedFile = "launch", "claimed"
	runningFile             = "running" // the child has its holder
	failedFile              = "failed"  // why it has none
	logFile                 = "slurm.out"
)

// RunJob is a job's script, and lasts as long as its child. That has a home on the node's own disk, as
// locks and sockets may not work on a shared one. At the end its files are copied to the shared folder.
func RunJob(shared string) error {
	ending := make(chan os.Signal, 1)
	signal.Notify(ending, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	if err := os.Rename(filepath.Join(shared, launchFile), filepath.Join(shared, claimedFile)); err != nil {
		return err
	}
	var record jobRecord
	var q link.Launch
	err := errors.Join(readJSON(filepath.Join(shared, jobFile), &record), readJSON(filepath.Join(shared, claimedFile), &q))
	if err == nil {
		err = os.Mkdir(string(record.Home), 0o700)
	}
	id := filepath.Base(shared)
	r := &relay{home: record.Home, host: local.New(record.Home), environment: func() []string { return home.Anonymous(os.Environ()) }}
	if err == nil {
		defer os.RemoveAll(string(record.Home))
		err = r.startInJob(id, q, home.Home(filepath.Dir(filepath.Dir(shared))))
	}
	if err != nil {
		return errors.Join(err, disk.ReplaceDurably(filepath.Join(shared, failedFile), []byte(err.Error())))
	}
	_ = disk.ReplaceDurably(filepath.Join(shared, runningFile), nil)
	ended := make(chan int, 1)
	go func() { ended <- awaitExit(r.host.Child(id)) }()
	var status int
	select {
	case status = <-ended:
	case <-ending:
		// SIGKILL may come before the child has ended.
		_, _ = r.host.Child(id).End(), copyFiles(r.home.Child(id), shared)
		status = <-ended
	}
	if err := copyFiles(r.home.Child(id), shared); err != nil || status == 0 {
		return err
	}
	return errors.New("the child failed")
}

func (r *relay) startInJob(id string, q link.Launch, shared home.Home) (err error) {
	if r.exe, err = system.Executable(); err != nil {
		return err
	}
	err = errors.Join(r.checkMachine(), os.MkdirAll(r.home.Pipes(), 0o700), os.Symlink(shared.Repositories(), r.home.Repositories()))
	if err == nil && q.Plan.Input != "" {
		err = os.Symlink(filepath.Join(shared.Pipes(), id), r.inputPath(id))
	}
	if err != nil {
		return err
	}
	return r.startChild(id, q)
}

func awaitExit(c host.Child) (status int) {
	holder, err := c.Link()
	for err == nil {
		var now pane.Status
		if now, err = holder.Next(); now.Exit != nil {
			holder.Confirm()
			return now.Exit.Code
		}
	}
	return 1
}

// copyFiles leaves out links and sockets, and what would name this node's processes.
func copyFiles(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(from, path)
		switch {
		case err != nil:
		case entry.IsDir():
			err = os.MkdirAll(filepath.Join(to, name), 0o700)
		case entry.Type().IsRegular() && name != "processes":
			err = copyFile(path, filepath.Join(to, name))
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // a call that has just been answered
		}
		return err
	})
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

func readJSON[T any](path string, value *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

func writeJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return disk.ReplaceDurably(path, data)
}

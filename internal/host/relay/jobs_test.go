package relay

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/host/link"
)

func TestAJobIsNotGivenUpWhileItIsSubmitted(t *testing.T) {
	dir := t.TempDir()
	for name, script := range map[string]string{
		"sbatch": "touch begun; sleep 1; touch accepted; echo 7",
		"squeue": "test ! -e accepted || echo 'c-1|7|PENDING|n/a|Resources'",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\ncd '"+dir+"'\n"+script+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	r := &relay{home: home.Home(dir), environment: os.Environ, jobs: map[string]*job{}}
	r.queue.Env = r.environment
	var q link.Launch
	q.Plan.Slurm = new("")
	submitted := make(chan error)
	go func() { submitted <- r.submit(t.Context(), "c-1", q) }()
	for ; ; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(dir, "begun")); err == nil {
			break
		}
	}
	j := r.jobOf("c-1")
	if err := <-submitted; err != nil {
		t.Fatal(err)
	}
	var seen jobRecord
	err := j.until(t.Context(), func() bool { seen = j.record; return seen.Over || seen.Pending })
	if err != nil || seen.Over || !j.has(launchFile) {
		t.Errorf("its record is %+v, with the error %v", seen, err)
	}
}

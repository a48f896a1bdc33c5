package slurm

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"shepherd/internal/launch"
	"shepherd/internal/testing/capped"
)

// The same text is read as options for sbatch and as squeue's output.
func FuzzSlurm(f *testing.F) {
	f.Add(`--gres=gpu:1 -p "long queue" -vN2 --comment='a;b' -t 1:00 --mem 4G`)
	f.Add("-QW --arr=1-2 $(a) `b` \\")
	f.Add("a|1|COMPLETED|n1|None\na|2|RUNNING|n2|a|b\na|3|FAILED||\nwarning\n")
	ours := regexp.MustCompile(`^(-[HOQsv]*[aWMJoeDhV]|--(array|wrap|wait|output|job-name|export|chdir)(=|$))`)
	f.Fuzz(func(t *testing.T, text string) {
		jobs := parseQueue(text)
		for name, job := range jobs {
			if !strings.Contains(text, strings.Join([]string{name, job.ID, job.State, job.Node, job.Reason}, "|")) {
				t.Errorf("no line gives %q as %+v", name, job)
			}
		}
		options, err := Options(text)
		if err != nil {
			return
		}
		if slices.ContainsFunc(options, ours.MatchString) || len(options) > 0 && !strings.HasPrefix(options[0], "-") {
			t.Errorf("accepted %q", options)
		}
		if again, err := Options(launch.Words(options).ShellLine()); !slices.Equal(again, options) {
			t.Errorf("%q is read back as %q, %v", options, again, err)
		}
	})
}

func TestWhatACommandPrintsIsBounded(t *testing.T) {
	capped.Run(t, func() {
		program := filepath.Join(t.TempDir(), "talker")
		if err := os.WriteFile(program, []byte("#!/bin/sh\nyes | head -c $1 >&$2\nexit $3\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		if out, err := run(t.Context(), nil, "", program, strconv.Itoa(maxOutput), "1", "0"); len(out) != maxOutput || err != nil {
			t.Errorf("at the limit: %d bytes, %v", len(out), err)
		}
		// Jobs that were cut from a listing would count as ended.
		if out, err := run(t.Context(), nil, "", program, strconv.Itoa(maxOutput+1), "1", "0"); out != "" || err == nil || !strings.Contains(err.Error(), "over 16 MiB") {
			t.Errorf("past the limit: %d bytes, %v", len(out), err)
		}
		if _, err := run(t.Context(), nil, "", program, strconv.Itoa(2*maxComplaint), "2", "1"); err == nil || len(err.Error()) > maxComplaint {
			t.Errorf("the complaint is %.80v", err)
		}
	})
}

func TestOnlyTheEndOfAJobsLogIsRead(t *testing.T) {
	capped.Run(t, func() {
		path, end := filepath.Join(t.TempDir(), "log"), strings.Repeat("x", 1<<20-1)+"z"
		if err := os.WriteFile(path, []byte("a"+end), 0o600); err != nil || ReadLog(path) != end {
			t.Errorf("%d bytes, %v", len(ReadLog(path)), err)
		}
	})
}

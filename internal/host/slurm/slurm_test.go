package slurm

import (
	"fmt"
	"strings"
	"testing"
)

func TestOptions(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "[]",
		"--gres=gpu:1 -c 4 --time 2:00:00":   `["--gres=gpu:1" "-c" "4" "--time" "2:00:00"]`,
		`--constraint='a|b' --comment "x y"`: `["--constraint=a|b" "--comment" "x y"]`,
		"--comment=$HOME":                    `["--comment=$HOME"]`,
		"--constraint=a|b":                   "inside quotes",
		"--comment='open":                    "quotes closed",
		"-a1-3":                              "cannot have -a",
		"-vW":                                "cannot have -W",
		"-HOa1-3":                            "cannot have -a",
		"-sv -pWa -vAa":                      `["-sv" "-pWa" "-vAa"]`,
		"--requeue":                          "cannot have --requeue",
		"--job=mine":                         "cannot have --job-name",
		"--arr 1-3":                          "cannot have --array",
		"--wait-all-nodes=1 --exclusive":     `["--wait-all-nodes=1" "--exclusive"]`,
		"--time=5 train.sh":                  `"train.sh" is none`,
	} {
		options, err := Options(text)
		if got := fmt.Sprintf("%q %v", options, err); !strings.Contains(got, want) || strings.HasPrefix(want, "[") != (err == nil) {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

func TestTheLogTellsWhatSlurmHasForgotten(t *testing.T) {
	const line = "slurmstepd-n1: error: *** JOB 5 ON n1 CANCELLED AT 2026-01-02T03:04:05 "
	for log, want := range map[string]string{"": "", line + "***": "job_cancelled", line + "DUE TO TIME LIMIT ***": "time_limit", line + "DUE TO PREEMPTION ***": "preempted"} {
		if code, _ := (Job{}).Ending(log); code != want {
			t.Errorf("%q gave %q", log, code)
		}
		if code, _ := (Job{State: "COMPLETED"}).Ending(log); code != "" {
			t.Errorf("%q overruled Slurm", log)
		}
	}
}

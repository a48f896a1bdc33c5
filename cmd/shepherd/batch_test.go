package main

import (
	"os"
	"testing"

	"shepherd/internal/testing/rig"
)

func TestBatchExample(t *testing.T) {
	r := rig.New(t)
	write(t, r.Dir+"/convert", "#!/bin/sh\necho \"$1\" >>tried\ncase $1 in broken) exit 3;; flaky) [ \"$(grep -c flaky tried)\" = 2 ];; esac\n")
	if err := os.Chmod(r.Dir+"/convert", 0o700); err != nil {
		t.Fatal(err)
	}
	r.Env = append(r.Env, "JOBS=1")
	result := rig.Finish(r.Command(projectFile(t, "examples/batch.sh"), "./convert", "two words", "flaky", "broken", "last"))
	match(t, result.Err, `(?s)4 tasks: 2 completed, 2 failed.*2 tasks: 1 completed, 1 failed`)
	match(t, result.Out, `\A(\S+ +\S+ +failed +broken\s*){2}\z`)
	match(t, r.Exec("cat", "tried"), `\Atwo words\nflaky\nbroken\nlast\nflaky\nbroken\z`)
	if result.Status != 1 {
		t.Fatalf("it exited with %d", result.Status)
	}
	match(t, r.Exec(projectFile(t, "examples/batch.sh"), "./convert", "fine"), `\A\z`)
}

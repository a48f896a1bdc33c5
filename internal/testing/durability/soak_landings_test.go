//go:build linux

package durability

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/host/local"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

var soakLandings = flag.Int("landings", 12, "the landings of the soak that lands")

const (
	landers = 4
	// The check notes each tree that it passes. It is red for a file named bad, and does not look for markers.
	landingSettings = `check = 'test ! -e bad && git rev-parse "HEAD^{tree}" >>"$SHEPHERD_PROJECT/../passed"'
setup = 'echo generated >made-by-setup'
check_attempts = 30
`
	// The agent runs its task. When that comes back, it keeps both sides and drops what the check objects to.
	landingAgent = `task=$(shepherd recv --kind task)
case $task in
*"call done"*) grep -v '^[<=>|]' list >merged; mv merged list; rm -f bad ;;
*) sh -c "$task" ;;
esac
shepherd done ok
test "$1" = once || exec sh "$0"
`
)

// A change is one child's work: a file of its own, and perhaps trouble.
type change struct {
	name                   string
	conflicts, red, commit bool
	// byCommand work has nobody to mend it. An agent that exits must be resumed for that.
	byCommand, exits, asksAtLaunch bool
	// pauses come before the kills that it meets: of the daemon, and with killsStep, first of a landing or check.
	pauses    []time.Duration
	killsStep bool
}

func planChange(random *rand.Rand, number int) change {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	c := change{
		name: fmt.Sprint("change", number), conflicts: oneIn(3), red: oneIn(4), commit: oneIn(2),
		byCommand: oneIn(4), exits: oneIn(2), asksAtLaunch: oneIn(3), killsStep: oneIn(3),
	}
	for range 2 {
		c.pauses = append(c.pauses, time.Duration(random.Int64N(int64(400*time.Millisecond))))
	}
	return c
}

func (c change) script() string {
	script := "echo work >" + c.name
	if c.conflicts {
		script += "; echo " + c.name + " >>list"
	}
	if c.red {
		script += "; touch bad"
	}
	if c.commit {
		script += "; git add " + c.name + "; git commit -qm " + c.name
	}
	return script
}

type landingSoak struct {
	machine
	sync.Mutex
	outcomes         map[string]wire.Task
	personal         []string
	kills, stepKills int
}

func TestSoakOfLandings(t *testing.T) {
	rig.Need(t, "git")
	s := &landingSoak{machine: newMachine(t), outcomes: map[string]wire.Task{}}
	t.Log("seed", *soakSeed)
	s.makeRepository()
	random, todo, began := rand.New(rand.NewPCG(*soakSeed, 2)), make(chan change, *soakLandings), time.Now()
	var changes []change
	for number := range *soakLandings {
		changes = append(changes, planChange(random, number))
		todo <- changes[number]
	}
	close(todo)
	var working sync.WaitGroup
	for range landers {
		working.Go(func() {
			for c := range todo {
				var troubles sync.WaitGroup
				troubles.Go(func() { s.kill(c) })
				troubles.Go(func() { s.commitAsThePerson(c) })
				s.land(c)
				troubles.Wait()
			}
		})
	}
	if working.Wait(); t.Failed() {
		t.Fatalf("the daemon's log:\n%s", contents(s.Home.Log()))
	}
	s.checkTargetWasNeverRed()
	landed := s.checkNothingLostOrDoubled(changes)
	t.Logf("seed %d: %d landed, %d commands refused, %d sent back, %d commits by the person, %d daemon kills, %d steps killed, in %s", *soakSeed,
		landed, len(changes)-landed, strings.Count(s.Run("events"), `"task.returned"`), len(s.personal), s.kills, s.stepKills, time.Since(began).Round(time.Second))
}

func (s *landingSoak) makeRepository() {
	files := map[string]string{
		s.Root + "/agent.sh": landingAgent, s.Root + "/user/.config/shepherd/config.toml": landingSettings,
		s.Root + "/user/.config/shepherd/agents/stays.md": "---\ncommand: sh " + s.Root + "/agent.sh\n---\n",
		s.Root + "/user/.config/shepherd/agents/exits.md": "---\ncommand: sh " + s.Root + "/agent.sh once\n---\n",
		s.Dir + "/list": "start\n", s.Dir + "/draft": "committed\n",
	}
	s.check(os.MkdirAll(s.Root+"/user/.config/shepherd/agents", 0o700))
	for path, content := range files {
		s.check(os.WriteFile(path, []byte(content), 0o600))
	}
	s.Exec("sh", "-c", "git init -q -b main && git add . && git commit -qm person && echo edited >draft")
}

func (s *landingSoak) land(c change) {
	launch := []string{"run", "--name", c.name, "--worktree", "--max-running", "0"}
	if c.asksAtLaunch && !c.red {
		launch = append(launch, "--land")
	} else {
		launch = append(launch, "--no-check")
	}
	switch {
	case c.byCommand:
		launch = append(launch, "--", "sh", "-c", c.script())
	case c.exits:
		launch = append(launch, "--agent", "exits", c.script())
	default:
		launch = append(launch, "--agent", "stays", c.script())
	}
	result := s.Try(launch...)
	if result.Status == 0 && slices.Contains(launch, "--land") {
		result = s.Try("wait", c.name)
	} else if result.Status == 0 {
		result = s.Try("land", c.name)
	}
	// On a busy machine, work that conflicts again and again outlasts a command's patience. It only has to move.
	for result.Status == -1 {
		seen := s.eventsOf(c.name)
		s.t.Logf("%s is slow, and was sent back %d times", c.name, strings.Count(seen, `"task.returned"`))
		if result = s.Try("wait", c.name); s.eventsOf(c.name) == seen {
			break
		}
	}
	outcome := *cmp.Or(rig.JSON[wire.Child](s.Rig, "status", c.name).LastTask, &wire.Task{})
	excused := c.byCommand && (c.red && outcome.Code == "check_failed" || c.conflicts && outcome.Code == "conflict")
	if (result.Status == 0) != (outcome.Landed != "") || outcome.State != tasks.Completed && !excused {
		s.t.Errorf("%+v: %+v\n%+v\n%s%s%s", c, result, outcome,
			s.Try("read", c.name, "--step", "landing").Out, s.Try("why", c.name).Out, s.eventsOf(c.name))
	}
	s.Lock()
	defer s.Unlock()
	s.outcomes[c.name] = outcome
}

func (s *landingSoak) eventsOf(child string) string {
	var own strings.Builder
	for line := range strings.Lines(s.Run("events")) {
		if strings.Contains(line, `"`+child+`"`) {
			own.WriteString(line)
		}
	}
	return own.String()
}

func (s *landingSoak) kill(c change) {
	for i, pause := range c.pauses {
		time.Sleep(pause)
		role, count := pane.DaemonVerb, &s.kills
		if c.killsStep && i == 0 {
			role, count = local.StepVerb, &s.stepKills
		}
		for _, pid := range s.playing(role) {
			// A set-up that is cut off is not run again by itself.
			if command := contents(fmt.Sprintf("/proc/%d/cmdline", pid)); !strings.Contains(command, "/setup-") && syscall.Kill(pid, syscall.SIGKILL) == nil {
				s.Lock()
				*count++
				s.Unlock()
				break
			}
		}
	}
}

// commitAsThePerson gives up if git finds the checkout busy, as a person would for the moment.
func (s *landingSoak) commitAsThePerson(c change) {
	time.Sleep(c.pauses[0])
	s.Lock()
	defer s.Unlock()
	file := "by-person-" + c.name
	if c.commit && rig.Finish(s.Command("sh", "-c", `touch "$0" && git add "$0" && git commit -qm person -- "$0"`, file)).Status == 0 {
		s.personal = append(s.personal, file)
	}
}

// checkTargetWasNeverRed goes through every commit that main has ever pointed to.
func (s *landingSoak) checkTargetWasNeverRed() {
	passed := contents(s.Root + "/passed")
	for line := range strings.Lines(s.Exec("git", "log", "--walk-reflogs", "--format=%H %T %s", "main")) {
		fields := strings.Fields(line)
		if fields[2] != "person" && !strings.Contains(passed, fields[1]) {
			s.t.Errorf("main was at %s, which was never checked", line)
		}
		if rig.Finish(s.Command("git", "merge-base", "--is-ancestor", fields[0], "main")).Status != 0 {
			s.t.Errorf("main has lost %s", line)
		}
	}
	for _, never := range [][]string{{"-G", "^(<<<<<<<|>>>>>>>)"}, {"--", "made-by-setup"}, {"--merges"}} {
		equal(s.machine, fmt.Sprint("the commits for ", never), s.Exec("git", append([]string{"log", "--oneline", "main"}, never...)...), "")
	}
}

func (s *landingSoak) checkNothingLostOrDoubled(changes []change) (landed int) {
	onMain, list := strings.Fields(s.Exec("git", "ls-tree", "--name-only", "main")), strings.Fields(s.Exec("git", "show", "main:list"))
	for _, c := range changes {
		outcome, listed := s.outcomes[c.name], 0
		if outcome.Landed == "" {
			equal(s.machine, c.name+"'s work", contents(outcome.Worktree+"/"+c.name), "work\n")
			equal(s.machine, c.name+" is on main", slices.Contains(onMain, c.name), false)
		} else {
			equal(s.machine, "the commits of "+c.name, s.Exec("git", "rev-list", "--count", "main", "--", c.name), "1")
			equal(s.machine, c.name+"'s worktree is there: "+outcome.Changes, contents(outcome.Worktree+"/.git"), "")
			if landed++; c.conflicts {
				listed = 1
			}
		}
		equal(s.machine, c.name+"'s lines", len(slices.DeleteFunc(slices.Clone(list), func(line string) bool { return line != c.name })), listed)
	}
	for _, file := range s.personal {
		equal(s.machine, file+" is on main", slices.Contains(onMain, file), true)
	}
	equal(s.machine, "the branches that are left", len(strings.Fields(s.Exec("git", "branch", "--list", "--format=%(refname)", "shepherd/*"))), len(changes)-landed)
	equal(s.machine, "the person's edits", s.Exec("git", "diff", "--name-only", "HEAD", "--", ":!by-person-*"), "draft")
	return landed
}

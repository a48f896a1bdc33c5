//go:build linux

package durability

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"shepherd/internal/host/local"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

const (
	changePrefix = "change"
	// The check notes each tree that it passes. It is red for a file named bad, and does not look for markers.
	landingSettings = `check = 'test ! -e bad && git rev-parse "HEAD^{tree}" >>~/passed'
setup = 'echo generated >made-by-setup'
check_attempts = 30
`
	// The agent runs its task. When that comes back, it keeps both sides and drops what the check objects to.
	landingAgent = `task=$(shepherd recv --kind task)
case $task in
*"call done"*) for list in list*; do grep -v '^[<=>|]' $list >merged; mv merged $list; done; rm -f bad ;;
*) sh -c "$task" ;;
esac
shepherd done ok
test "$1" = once || exec sh "$0"
`
	// Git's own clean-up would run in the background, and outlast the test.
	gitSettings = "[user]\nname = test\nemail = test@example.com\n[gc]\nauto = 0\n"
)

// A change is one child's work: a file of its own, and perhaps trouble.
type change struct {
	name                   string
	at                     *place
	conflicts, red, commit bool
	// byCommand work has nobody to mend it. An agent that exits must be resumed for that.
	byCommand, exits, asksAtLaunch bool
	landed                         bool
}

// planChange gives a lander's first change to an agent, so that even a short run lands it.
func planChange(random *rand.Rand, at *place, lander, round int) change {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	return change{
		name: fmt.Sprint(changePrefix, lander, "-", round), at: at, conflicts: oneIn(3), red: oneIn(4), commit: oneIn(2),
		byCommand: oneIn(4) && round > 0, exits: oneIn(2), asksAtLaunch: oneIn(3),
	}
}

// list is the file in which a place's changes conflict. A host's would always lose the race to the quicker ones here.
func (p *place) list() string { return "list" + p.host }

func (c change) script() string {
	script := "echo work >" + c.name
	if c.conflicts {
		script += "; echo " + c.name + " >>" + c.at.list()
	}
	if c.red {
		script += "; touch bad"
	}
	if c.commit {
		script += "; git add " + c.name + "; git commit -qm " + c.name
	}
	return script
}

// soakLandings lands changes while a person commits and steps are killed.
type soakLandings struct {
	*soak
	mu      sync.Mutex
	changes []change
	// personal has the files that the person has committed.
	personal []string
}

func (s *soak) prepareLandings() *soakLandings {
	s.here.write(".config/shepherd/config.toml", landingSettings)
	s.here.write(".config/shepherd/agents/stays.md", "---\ncommand: [sh, -c, 'exec sh ~/agent.sh']\n---\n")
	s.here.write(".config/shepherd/agents/exits.md", "---\ncommand: [sh, -c, 'exec sh ~/agent.sh once']\n---\n")
	for _, p := range s.places() {
		p.write("agent.sh", landingAgent)
		p.write(".gitconfig", gitSettings)
		s.here.write(s.path(p.list()), "start\n")
	}
	s.Exec("sh", "-c", "echo committed >draft && git init -q -b main && git add . && git commit -qm person && echo edited >draft")
	return &soakLandings{soak: s}
}

func (l *soakLandings) start() {
	landers := slices.Concat([]*place{l.here, l.here, l.here}, l.hosts, l.hosts)
	for lander, at := range landers {
		least, longestRest := 2, 8*time.Second
		if at.host != "" {
			// Its landing moves only while the link is up, and the others wait behind it.
			least, longestRest = 1, 24*time.Second
		}
		l.repeat(least, longestRest, func(random *rand.Rand, round int) { l.land(planChange(random, at, lander, round)) })
	}
	l.repeat(1, 12*time.Second, l.commitAsThePerson)
	l.startStepKills()
}

func (l *soakLandings) land(c change) {
	launch := c.at.launch("run", "--name", c.name, "--worktree")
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
	result := l.tryOverLink(launch...)
	if result.Status != 0 {
		l.t.Fatalf("the launch of %+v: %+v\n%s", c, result, l.eventsOf(c.name))
	}
	if slices.Contains(launch, "--land") {
		result = l.Try("wait", c.name)
	} else {
		result = l.tryOverLink("land", c.name)
	}
	result, outcome := l.awaitLanding(c, result)
	for l.mustLandAgain(c, outcome) {
		l.count(askedAgain)
		result, outcome = l.awaitLanding(c, l.tryOverLink("land", c.name))
	}
	excused := c.byCommand && (c.red && outcome.Code == "check_failed" || c.conflicts && outcome.Code == "conflict")
	if c.landed = outcome.Landed != ""; (result.Status == 0) != c.landed || outcome.State != tasks.Completed && !excused {
		l.t.Fatalf("%+v: %+v\n%+v\n%s%s%s", c, result, outcome,
			l.Try("read", c.name, "--step", "landing").Out, l.Try("why", c.name).Out, l.eventsOf(c.name))
	}
	if l.checkWorktree(c, outcome); c.landed {
		l.countAt(c.at, landed, remoteLanded)
	} else {
		l.count(refused)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.changes = append(l.changes, c)
}

// awaitLanding goes on from the result of a command that waited for it.
func (l *soakLandings) awaitLanding(c change, result rig.Result) (rig.Result, wire.Task) {
	// On a busy machine, work that conflicts again and again outlasts a command's patience. It only has to move.
	for result.Status == -1 {
		seen := l.eventsOf(c.name)
		l.t.Logf("%s is slow: %s", c.name, l.Try("why", c.name).Out)
		if result = l.Try("wait", c.name); l.eventsOf(c.name) == seen {
			break
		}
	}
	return result, *cmp.Or(l.child(c.name).LastTask, &wire.Task{})
}

// mustLandAgain is true of the two races that Shepherd leaves to the person: the target moved in each of
// ten rounds, or the work came back for the last time to an agent that was on its way out.
func (l *soakLandings) mustLandAgain(c change, outcome wire.Task) bool {
	if !c.exits || c.byCommand || outcome.Code != "no_done" {
		return strings.Contains(outcome.Reason, "land again when it is quieter")
	}
	happened := func(kind string) bool {
		return slices.ContainsFunc(l.parseEvents(l.eventsOf(c.name)), func(e tasks.Event) bool { return e.Type == kind && e.Task == outcome.ID })
	}
	l.eventually(c.name+"'s end is in the events", func() bool { return happened("task.settled") })
	return happened("message.withdrawn")
}

// checkWorktree wants refused work to be still there. It leaves no worktree, as each is compared with every other.
func (l *soakLandings) checkWorktree(c change, outcome wire.Task) {
	worktree := c.at.path(outcome.Worktree)
	switch {
	case !c.landed:
		equal(l.machine, c.name+"'s work", contents(worktree+"/"+c.name), "work\n")
		l.Exec("git", "rev-parse", "--verify", outcome.Branch)
		l.clear(c, "--force")
		rig.Finish(l.Command("git", "branch", "-D", outcome.Branch))
	case strings.Contains(outcome.Changes, "the worktree stays, as "+c.at.host+" is unreachable"):
		l.clearLanded(c, outcome)
	case strings.Contains(outcome.Changes, "the worktree stays, as it left a process running"):
		// A daemon that the child's command started is below its holder, and so is an ssh or git that outlives that daemon.
		l.Run("close", c.name)
		l.clearLanded(c, outcome)
	}
	l.eventually(c.name+"'s worktree is gone: "+outcome.Changes, func() bool { return contents(worktree+"/.git") == "" })
}

// clearLanded also deletes the branch, which clear leaves as it has commits. Git refuses that unless they are on main.
func (l *soakLandings) clearLanded(c change, outcome wire.Task) {
	l.count(worktreesKept)
	l.t.Logf("%s: %s", c.name, outcome.Changes)
	l.clear(c)
	rig.Finish(l.Command("git", "branch", "-d", outcome.Branch))
}

// clear tries again while the child is kept, as it is without a link.
func (l *soakLandings) clear(c change, flags ...string) {
	for giveUp := time.Now().Add(rig.Patience); l.Try("status", c.name).Status == 0; time.Sleep(250 * time.Millisecond) {
		if result := l.Try(append([]string{"clear", c.name}, flags...)...); time.Now().After(giveUp) {
			l.t.Fatalf("%s is not cleared: %+v", c.name, result)
		}
	}
}

// startStepKills kills checks and landings. Shepherd runs one again three times at most, so each child loses two at most.
func (l *soakLandings) startStepKills() {
	losses := map[string]int{}
	l.repeat(1, 4*time.Second, func(random *rand.Rand, _ int) {
		places := l.places()
		for tries := 0; tries < 200 && l.rest(upTo(random, 100*time.Millisecond)); tries++ {
			for pid, command := range places[tries%len(places)].playing(local.StepVerb) {
				_, folder, _ := strings.Cut(command, "/children/")
				child, step, _ := strings.Cut(folder, "/steps/")
				// A set-up that is cut off is not run again by itself.
				if !strings.HasPrefix(step, "setup-") && losses[child] < 2 && syscall.Kill(pid, syscall.SIGKILL) == nil {
					losses[child]++
					l.count(stepKills)
					return
				}
			}
		}
	})
}

// commitAsThePerson gives up if git finds the checkout busy, as a person would for the moment.
func (l *soakLandings) commitAsThePerson(_ *rand.Rand, round int) {
	file := fmt.Sprint("by-person-", round)
	if rig.Finish(l.Command("sh", "-c", `touch "$0" && git add "$0" && git commit -qm person -- "$0"`, file)).Status == 0 {
		l.personal = append(l.personal, file)
		l.count(personsCommits)
	}
}

func (l *soakLandings) check() {
	l.checkTargetWasNeverRed()
	l.checkNothingLostOrDoubled()
}

// checkTargetWasNeverRed goes through every commit that main has ever pointed to.
func (l *soakLandings) checkTargetWasNeverRed() {
	passed, history := "", l.Exec("git", "rev-list", "main")
	for _, p := range l.places() {
		passed += contents(p.path("passed"))
	}
	for line := range strings.Lines(l.Exec("git", "log", "--walk-reflogs", "--format=%H %T %s", "main")) {
		fields := strings.Fields(line)
		if fields[2] != "person" && !strings.Contains(passed, fields[1]) {
			l.t.Errorf("main was at %s, which was never checked", line)
		}
		if !strings.Contains(history, fields[0]) {
			l.t.Errorf("main has lost %s", line)
		}
	}
	for _, never := range [][]string{{"-G", "^(<<<<<<<|>>>>>>>)"}, {"--", "made-by-setup"}, {"--merges"}} {
		equal(l.machine, fmt.Sprint("the commits for ", never), l.Exec("git", append([]string{"log", "--oneline", "main"}, never...)...), "")
	}
}

func (l *soakLandings) checkNothingLostOrDoubled() {
	occurrences := func(gitArgs ...string) map[string]int {
		counts := map[string]int{}
		for _, word := range strings.Fields(l.Exec("git", gitArgs...)) {
			counts[word]++
		}
		return counts
	}
	showLists := []string{"show"}
	for _, p := range l.places() {
		showLists = append(showLists, "main:"+p.list())
	}
	onMain, commits, lines := occurrences("ls-tree", "--name-only", "main"), occurrences("log", "--format=", "--name-only", "--no-renames", "main"), occurrences(showLists...)
	once := map[bool]int{true: 1}
	for _, c := range l.changes {
		equal(l.machine, c.name+"'s files on main", onMain[c.name], once[c.landed])
		equal(l.machine, c.name+"'s commits", commits[c.name], once[c.landed])
		equal(l.machine, c.name+"'s lines", lines[c.name], once[c.landed && c.conflicts])
	}
	for _, file := range l.personal {
		equal(l.machine, file+" on main", onMain[file], 1)
	}
	for branch := range strings.FieldsSeq(l.Exec("git", "branch", "--list", "shepherd/*")) {
		l.t.Errorf("%s is left:\n%s\n%s", branch, l.Exec("git", "reflog", branch), l.eventsOf(strings.TrimPrefix(branch, "shepherd/")))
	}
	equal(l.machine, "the person's edits", l.Exec("git", "diff", "--name-only", "HEAD", "--", ":!by-person-*"), "draft")
}

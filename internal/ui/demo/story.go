package demo

import (
	"shepherd/internal/wire"
	"shepherd/tasks"
)

const staleAfter = "2s"

// Each script stops at "read" until the story presses Enter in it, and uses no program but the shell and shepherd.
const (
	scout = `task=$(shepherd recv --kind task)
echo "reading session.go"; read -r _
flag=$(shepherd ask planner "Which flag guards the new login?" --wait)
echo "following $flag"; read -r _
shepherd done "3 entry points, all behind $flag"
shepherd recv
`
	planner = `task=$(shepherd recv --kind task)
echo "drafting the stages"; read -r _
shepherd reply scout auth_v2
echo "ordering the regions"; read -r _
`
	build = `for part in auth billing search; do echo "compiled $part"; done; read -r _
echo "ok: 3 packages"
`
	coder = `task=$(shepherd recv --kind task)
echo "total = 1" >cart.txt
shepherd done "all tests pass"
shepherd recv --kind task; read -r _
echo "total = 0" >cart.txt
shepherd done "an empty cart costs nothing"
shepherd recv
`
	check = `read -r line <cart.txt; [ "$line" = "total = 0" ] || { echo "FAIL: an empty cart has $line"; exit 1; }
`
)

func (s *stage) tell() {
	s.write("scout.sh", scout)
	s.write("planner.sh", planner)
	s.write("build.sh", build)

	s.say("1. Two children start, each in a terminal of its own, and each gets a task.")
	s.run("spawn", "scout", "--", "/bin/sh", "scout.sh")
	s.run("spawn", "planner", "--", "/bin/sh", "planner.sh")
	s.run("delegate", "scout", "map the auth flow")
	s.run("delegate", "planner", "plan the rollout")
	s.quietly("wait", "scout", "--output", "^reading")
	s.quietly("wait", "planner", "--output", "^drafting")
	s.showOnce(is("scout", tasks.Working, tasks.Running), is("planner", tasks.Working, tasks.Running))

	s.say("2. Scout asks the busy planner a question. Its process goes idle, and its task stays in sight.")
	s.quietly("keys", "scout", "Enter")
	s.showOnce(is("scout", tasks.Idle, tasks.Waiting))
	s.line("")
	s.quote("status", "scout")

	s.say("3. The wait outlasts stale_after (" + staleAfter + " here). You get one reminder, and nothing settles.")
	s.showOnce(func(c wire.Child) bool { return c.Task != nil && c.Task.Waiting != nil && c.Task.Stale })
	s.line("")
	s.quote("inbox")

	s.say("4. Planner replies, and scout's task runs again.")
	s.quietly("keys", "planner", "Enter")
	s.quietly("wait", "scout", "--output", "^following")
	s.quietly("wait", "planner", "--output", "^ordering")
	s.showOnce(is("scout", tasks.Working, tasks.Running))

	s.say("5. Scout calls done. Once its result is collected, it drops out of the counts.")
	s.quietly("keys", "scout", "Enter")
	s.quote("wait", "scout")
	s.showOnce(is("scout", tasks.Idle, tasks.Completed))

	s.say("6. A command is a task too. This one stops to read its terminal. A child in another herd never shows.")
	s.run("run", "--name", "build", "--", "/bin/sh", "build.sh")
	s.run("spawn", "stranger", "--herd", "other", "--", "shepherd", "recv")
	s.quietly("wait", "build", "--output", "search")
	s.quote("read", "build")
	s.run("keys", "build", "Enter")
	s.showOnce(is("build", tasks.Exited, tasks.Completed))

	if s.git != "" {
		s.tellOfLanding()
	}
}

func (s *stage) tellOfLanding() {
	s.write("coder.sh", coder)
	s.write("check.sh", check)
	s.quietly("close", "--all")
	s.quietly("clear", "--all")
	s.makeRepository("coder.sh", "check.sh")

	s.say("7. A child in a git worktree of its own says that all tests pass. The check disagrees, and sends the task back.")
	s.run("spawn", "cart", "--worktree", "--", "/bin/sh", "coder.sh")
	s.run("delegate", "cart", "Add a cart", "--check", "/bin/sh check.sh")
	s.quietly("wait", "cart", "--output", "^FAIL")
	s.quote("read", "cart")

	s.say("8. It mends its work, and this time done means checked.")
	s.quietly("keys", "cart", "Enter")
	s.showOnce(is("cart", tasks.Idle, tasks.Completed))
	s.line("")
	s.quote("diff", "cart", "--stat")

	s.say("9. One command commits the work, rebases it, checks it again, puts it on main and cleans up.")
	s.quote("land", "cart")
}

func is(name string, process tasks.ProcessState, task tasks.State) func(wire.Child) bool {
	return func(c wire.Child) bool {
		return c.Name == name && c.State == process && (c.Task != nil && c.Task.State == task || c.LastTask != nil && c.LastTask.State == task)
	}
}

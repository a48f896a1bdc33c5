//go:build agents

package agents_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"shepherd/internal/launch/harness"
	"shepherd/internal/testing/agents"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
)

const echoing = `
on TASK report (\w+)
  mcp done {"task": "${1}", "text": "${2}"}
  say Reported ${2}.
on please say (\w+)
  shell echo ${1}
  say Said ${1}.
on please hang
  hang
`

var clearCommand = map[harness.Name]string{harness.Pi: "/new", harness.Claude: "/clear", harness.Codex: "/clear", harness.OpenCode: "/new", harness.Copilot: "/clear"}

func (s *stage) awaitSaid(name, text string) {
	s.Until(`"response":"`+text, "status", name, "--json")
	s.Run("wait", name, "--state", "idle")
}

func (s *stage) awaitOtherConversation(name, old string) {
	// The ids differ at some place.
	var patterns []string
	for i := range old {
		patterns = append(patterns, old[:i]+"[^"+old[i:i+1]+"]")
	}
	s.Until(`"conversation":"(`+strings.Join(patterns, "|")+")", "status", name, "--json")
}

func (s *stage) typeCommand(command string) {
	person := s.Terminal(120, 40, "shepherd", "open", "kid")
	person.See(`\S`)
	if s.harness == harness.OpenCode {
		chooseCommand(person, command)
	} else {
		person.Type("\x1b[200~" + command + "\x1b[201~\r")
	}
	person.Type("\x1d")
	person.Wait()
}

// resumeAndReport gives what the model has heard by the end of one more task.
func (s *stage) resumeAndReport(name, word string) string {
	s.Run("close", name)
	s.Run("resume", name, "report "+word)
	s.want(s.Run("wait", name), "^"+word+"$")
	s.awaitSaid(name, "Reported "+word)
	return s.heard("report " + word).Heard
}

func TestTranscriptSpansClearAndResume(t *testing.T) {
	eachHarness(t, echoing, func(s *stage) {
		s.Run("spawn", "kid", "--", string(s.harness), s.asArgument("please say one"))
		s.awaitSaid("kid", "Said one")
		first := s.status("kid").Activity.Conversation
		s.typeCommand(clearCommand[s.harness])
		if s.harness == harness.Copilot { // whose old conversation takes mail until the new one is up
			s.awaitOtherConversation("kid", first)
		}
		s.Run("wait", "kid", "--state", "idle")
		s.Run("send", "kid", "please say two")
		s.awaitSaid("kid", "Said two")
		s.resumeAndReport("kid", "three")

		view := s.Terminal(100, 20, "shepherd", "attach", "kid")
		view.See("Reported three")
		view.Press("Home")
		view.See(`(?s)conversation \(End.*User.*please say one.*echo one.*Said one`)
		s.Run("close", "kid")
		text := s.Run("transcript", "kid")
		s.t.Log(text)
		s.want(text, `(?s)\A## User.*please say one.*echo one.*Said one.*Another conversation.*please say two.*Said two.*report three.*done.*Reported three.\z`)
		if entries := rig.JSON[[]harness.Entry](s.Rig, "transcript", "kid", "--last", "3"); len(entries) != 3 || entries[0].At.IsZero() || strings.Count(text, "Said two") != 1 {
			s.t.Errorf("the last entries: %v", entries)
		}
	})
}

func TestResumeOnlyContinues(t *testing.T) {
	eachHarness(t, echoing, func(s *stage) {
		s.write(s.Dir+"/notes", "some notes")
		flags := map[harness.Name][]string{
			harness.Pi: {"--model", "scripted/other", "@notes"}, harness.Claude: {"--model", "haiku", "--verbose"}, harness.Codex: {"-c", `model="other"`, "--"},
			harness.Copilot:  {"--model", "other", "--name", "notes"},
			harness.OpenCode: {"--model", "scripted/other", "."},
		}[s.harness]
		s.Run(slices.Concat([]string{"spawn", "kid", "--", string(s.harness)}, flags, []string{s.asArgument("please say one")})...)
		s.awaitSaid("kid", "Said one")
		heard := s.resumeAndReport("kid", "two")
		if strings.Count(heard, "please say one") != 1 || strings.Count(heard, "some notes") > 1 {
			s.t.Error("the first prompt was given again, or lost")
		}
		s.want(s.heard("report two").Model, "other|haiku")
		s.Run("close", "kid")

		id := s.status("kid").Activity.Conversation
		for i, opening := range map[harness.Name][][]string{
			harness.Pi:     {{"-c"}, {"--fork", id}},
			harness.Claude: {{"--continue"}, {"--resume", id, "--fork-session"}},
			harness.Codex:  {{"resume", "--last"}, {"fork", id}},

			harness.Copilot:  {{"--continue"}},
			harness.OpenCode: {{"-c"}, {"--session", id, "--fork"}},
		}[s.harness] {
			name := []string{"continued", "forked"}[i]
			s.Run(slices.Concat([]string{"spawn", name, "--", string(s.harness)}, opening, []string{s.asArgument("please say " + name)})...)
			s.awaitSaid(name, "Said "+name)
			before := s.status(name).Activity.Conversation
			heard := s.resumeAndReport(name, name)
			if strings.Count(heard, "please say "+name) != 1 || !strings.Contains(heard, "please say one") || s.status(name).Activity.Conversation != before {
				s.t.Errorf("%q was not just continued", opening)
			}
			s.Run("close", name)
		}
	})
}

func TestResumeBeforeAnyResponse(t *testing.T) {
	eachHarness(t, echoing, func(s *stage) {
		s.Run("spawn", "kid", "--", string(s.harness), s.asArgument("please hang"))
		s.heard("please hang")
		if heard := s.resumeAndReport("kid", "one"); strings.Count(heard, "please hang") != 1 {
			s.t.Errorf("the prompt was heard %d times", strings.Count(heard, "please hang"))
		}
	})
}

func TestResumeOfAnEmptyOrRemovedConversation(t *testing.T) {
	eachHarness(t, echoing, func(s *stage) {
		s.Run("spawn", "kid", "--", string(s.harness), s.asArgument("please say one"))
		s.awaitSaid("kid", "Said one")
		if s.harness != harness.Codex { // which shows no sign of a new one before its first turn
			first := s.status("kid").Activity.Conversation
			s.typeCommand(clearCommand[s.harness])
			s.awaitOtherConversation("kid", first)
			if strings.Contains(s.resumeAndReport("kid", "two"), "please say one") {
				s.t.Error("what was cleared came back")
			}
		}
		s.Run("close", "kid")
		s.Exec("find", s.Root, "-name", "*.jsonl", "-delete")
		s.want(s.Try("resume", "kid", "report three").Err, "begins a new one")
		s.want(s.Run("wait", "kid"), "^three$")
		if strings.Contains(s.heard("report three").Heard, "please say one") {
			s.t.Error("the first prompt was given again")
		}
	})
}

func TestResumeKeepsTheAgentsHome(t *testing.T) {
	eachHarness(t, echoing, func(s *stage) {
		home := s.Root + "/work-account"
		s.must(os.MkdirAll(s.user+"/.local/share", 0o700))
		s.must(os.Rename(s.user+map[harness.Name]string{harness.Pi: "/.pi/agent", harness.Claude: "/.claude", harness.Codex: "/.codex", harness.OpenCode: "/.local/share", harness.Copilot: "/.copilot"}[s.harness], home))
		s.must(os.Rename(s.user+"/.claude.json", home+"/.claude.json"))
		s.Exec("env", harness.Driver{Name: s.harness}.HomeVariables()[0]+"="+home, "shepherd", "spawn", "kid", "--", string(s.harness), s.asArgument("please say one"))
		s.awaitSaid("kid", "Said one")
		s.want(s.resumeAndReport("kid", "two"), "please say one")
	})
}

func TestClaudeResumesInItsOwnWorktree(t *testing.T) {
	s := newStage(t, harness.Claude, echoing+"on please look\n shell pwd\n say Looked.")
	s.Exec("sh", "-c", "git init -q && git commit -q --allow-empty -m start")
	s.Run("spawn", "kid", "--", "claude", "--worktree", "side", "please say one")
	s.awaitSaid("kid", "Said one")
	s.want(s.resumeAndReport("kid", "two"), "please say one")
	s.Run("send", "kid", "please look")
	s.awaitSaid("kid", "Looked")
	_, after, _ := strings.Cut(s.model.Requests()[len(s.model.Requests())-1].Heard, "please look")
	s.want(after, "worktrees/side")
}

func TestTranscriptOutlastsCompactionAndTheWorktree(t *testing.T) {
	eachHarness(t, echoing, func(s *stage) {
		s.write(s.user+"/.pi/agent/settings.json", `{"defaultProvider":"scripted","defaultModel":"scripted","compaction":{"keepRecentTokens":1}}`)
		s.Exec("sh", "-c", "git init -q && git commit -q --allow-empty -m start")
		s.Run("spawn", "kid", "--worktree", "--", string(s.harness), s.asArgument("please say one"))
		s.awaitSaid("kid", "Said one")
		s.typeCommand("/compact")
		s.Run("wait", "kid", "--output", "[Cc]ompact(ed|ion)")
		s.Run("wait", "kid", "--state", "idle")
		s.Run("send", "kid", "please say two")
		s.awaitSaid("kid", "Said two")
		folder := s.Run("path", "kid")
		s.Run("close", "kid")
		if _, err := os.Stat(folder); err == nil {
			s.t.Fatal("the worktree is still there")
		}
		text := s.Run("transcript", "kid")
		s.t.Log(text)
		s.want(text, `(?s)\A## User.*please say one.*Said one.*was compacted.*please say two.*Said two.\z`)
		if strings.Count(text, "Said one") != 1 {
			s.t.Error("the compaction repeated what was said")
		}
		view := s.Terminal(100, 12, "shepherd", "attach", "kid")
		view.See("ended")
		view.Press("Home")
		view.See(`(?s)conversation \(End.*User.*please say one`)
		s.want(s.resumeAndReport("kid", "three"), "please say two")
	})
}

// Each task is the same two responses, however much its conversation held before.
func TestEarlierUsageIsNotCountedAgain(t *testing.T) {
	eachHarness(t, echoing, func(s *stage) {
		finish := func(name, word string) {
			s.want(s.Run("wait", name), "^"+word+"$")
			s.Run("wait", name, "--state", "exited")
		}
		s.Run("run", "--name", "first", "--agent", "general-purpose", "report one")
		finish("first", "one")
		s.Run("resume", "first", "report two")
		finish("first", "two")
		id := s.status("first").Activity.Conversation
		for i, opening := range map[harness.Name][][]string{
			harness.Pi:     {{"-c"}, {"--fork", id}},
			harness.Claude: {{"--continue"}, {"--resume", id, "--fork-session"}},
			harness.Codex:  {{"resume", "--last"}, {"fork", id}},

			harness.OpenCode: {{"-c"}, {"--session", id, "--fork"}},
			harness.Copilot:  {{"--continue"}},
		}[s.harness] {
			name := []string{"continued", "forked"}[i]
			s.Run(slices.Concat([]string{"run", "--name", name, "--agent", "general-purpose", "report " + name, "--"}, opening)...)
			finish(name, name)
			s.want(s.heard("report "+name).Heard, "report one")
		}
		s.Run("resume", "first", "report last") // which another has added to meanwhile
		finish("first", "last")
		s.t.Log(s.Run("history"))
		settled := rig.JSON[[]wire.Task](s.Rig, "history")
		for i, task := range settled {
			if task.Tokens == nil || *task.Tokens != 2*(agents.InputTokens+agents.OutputTokens) {
				s.t.Errorf("%s has other tokens than its own", task.Child)
			}
			// Claude Code also pays for a new conversation's title, and states no cost that is a fork's alone.
			if s.harness != harness.Claude || i == 0 || task.Child == "forked" && task.CostUSD == nil {
				continue
			}
			if task.CostUSD == nil || *task.CostUSD >= *settled[0].CostUSD || math.Abs(*task.CostUSD-*settled[1].CostUSD) > 0.001 {
				s.t.Errorf("%s has another cost than its own", task.Child)
			}
		}
	})
}

func TestResumeDropsEveryFormOfOpening(t *testing.T) {
	const chosen = "0b0e5a7c-1111-4222-8333-444455556666"
	eachHarness(t, echoing, func(s *stage) {
		for i, opening := range map[harness.Name][][]string{
			harness.Pi:     {{"--session-id", chosen}, {"--session", chosen, "--"}},
			harness.Claude: {{"--session-id=" + chosen, "--add-dir", s.Dir, "--"}, {"--resume=" + chosen}, {"-r", chosen, "--model=haiku"}},
			harness.Codex:  {{"--model=other"}, {"resume", "FIRST", "--"}},

			harness.OpenCode: {{"--model=scripted/other"}, {"-s", "FIRST"}},
			harness.Copilot:  {{"--session-id", chosen}, {"--resume=" + chosen}, {"-r", chosen, "--model=other"}},
		}[s.harness] {
			name := fmt.Sprint("kid", i)
			if at := slices.Index(opening, "FIRST"); at >= 0 {
				opening[at] = s.status("kid0").Activity.Conversation
			}
			s.Run(slices.Concat([]string{"spawn", name, "--", string(s.harness)}, opening, []string{s.asArgument("please say " + name)})...)
			s.awaitSaid(name, "Said "+name)
			s.resumeAndReport(name, name+"a")
			heard := s.resumeAndReport(name, name+"b")
			if strings.Count(heard, "please say "+name) != 1 || strings.Count(heard, "report "+name+"a") != 1 || !strings.Contains(heard, "please say kid0") {
				s.t.Errorf("%q was not just continued", opening)
			}
			s.Run("close", name)
		}
	})
}

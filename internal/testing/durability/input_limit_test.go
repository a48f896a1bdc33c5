//go:build linux

package durability

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"shepherd/internal/testing/rig"
)

// newCappedMachine caps each command, and so the daemon and the holders that it starts, at 512 MiB and 20 s of processor time.
func newCappedMachine(t *testing.T) machine {
	m := newMachine(t)
	memory, seconds := 512<<10, 20
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		memory, seconds = 4*memory, 4*seconds
	}
	m.Programs["shepherd"] = filepath.Join(m.Root, "capped")
	script := fmt.Sprintf("#!/bin/sh -e\nulimit -d %d\nulimit -t %d\nexec '%s' \"$@\"\n", memory, seconds, rig.Exe())
	m.Exec("sh", "-c", `printf %s "$1" >"$0" && chmod +x "$0"`, m.Programs["shepherd"], script)
	return m
}

func (m machine) save(path, text string) {
	m.check(os.MkdirAll(filepath.Dir(path), 0o700))
	m.check(os.WriteFile(path, []byte(text), 0o600))
}

// pastTheCap is the size of a sparse file that no process can hold.
const pastTheCap = 2<<30 + 1

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// padded fills text up to a size with comments.
func padded(text string, size int) string {
	return (text + strings.Repeat("#"+strings.Repeat(" ", 98)+"\n", size/100+1))[:size]
}

func TestLimitsOfAProcfileAndItsEnv(t *testing.T) {
	m := newCappedMachine(t)
	uses := func(n int) string { return "A=" + strings.Repeat("x", 1<<10) + "\n" + numbered(n, "B%d=$A$A\n") }
	for _, c := range []struct{ file, at, past, refusal string }{
		{"Procfile", padded("web: cat\n", 256<<10), padded("web: cat\n", 256<<10+1), "larger than 256 KiB"},
		{"Procfile", numbered(100, "web%d: cat\n"), numbered(101, "web%d: cat\n"), "more than 100 entries"},
		{".env", padded("", 256<<10), padded("", 256<<10+1), "larger than 256 KiB"},
		{".env", numbered(1000, "A%d=1\n"), numbered(1001, "A%d=1\n"), "more than 1000 variables"},
		{".env", "A=" + strings.Repeat("x", 64<<10-3) + "\n", "A=" + strings.Repeat("x", 64<<10-2) + "\n", "a line of 64 KiB or more"},
		{".env", "A='" + strings.Repeat("\n", 9_999) + "'\n", "A='" + strings.Repeat("\n", 10_000) + "'\n", "more than 10000 lines"},
		{".env", uses(505), uses(512), "over 1 MiB"},
		{".env", "", "A=x\n" + strings.Repeat("A=$A$A\n", 64), `\.env:\d+: .*over 1 MiB`},
	} {
		m.save(m.path("Procfile"), "web: cat\n")
		m.save(m.path(".env"), "")
		m.save(m.path(c.file), c.at)
		m.Run("up", "--dry-run")
		m.save(m.path(c.file), c.past)
		m.refused(m.Try("up"), c.refusal)
	}
}

func TestLimitsOfSettingsAndHarnessFiles(t *testing.T) {
	m := newCappedMachine(t)
	settings, harnesses := m.path(".shepherd/config.toml"), m.Root+"/user/.config/shepherd/harnesses/"
	m.save(settings, padded("", 256<<10))
	m.Run("config")
	m.save(settings, padded("", 256<<10+1))
	m.refused(m.Try("config"), "larger than 256 KiB")
	m.save(settings, "check = "+strings.Repeat("[", 256<<10-8))
	m.refused(m.Try("config"), "not valid TOML")
	m.save(settings, "")

	const command = "command = ['cat']\n"
	try := func(text string) rig.Result {
		m.save(harnesses+"big.toml", text)
		return m.Try("run", "--harness", "big", "--dry-run", "hello")
	}
	variables := func(n int) string { return command + "env = {" + numbered(n-1, "A%d='1',") + "B='1'}\n" }
	keys := func(n int) string { return command + numbered(n-1, "env.A%d='1'\n") }
	for _, largest := range []string{padded(keys(1000), 256<<10), variables(1000)} {
		equal(m, "the complaint", try(largest).Err, "")
	}
	m.refused(try(keys(1001)), "more than 1000 keys")
	m.refused(try(variables(1001)), "more than 1000 variables")
	m.refused(try(command+"state_line = ["+strings.Repeat("'idle=x{1000}',", 101)+"]"), "too large")
	m.refused(try(padded(command, 256<<10+1)), "larger than 256 KiB")
	m.refused(try(command+"ready_screen = '"+strings.Repeat("x{1000}", 3000)+"'"), "too large")
	m.save(harnesses+"big.toml", command)
	for i := range 200 {
		m.save(fmt.Sprint(harnesses, i, ".toml"), command)
	}
	listed := m.Try("harnesses")
	m.match(listed.Out+listed.Err, "over 200 files")
}

func TestLimitsOfFlags(t *testing.T) {
	m := newCappedMachine(t)
	m.Run("run", "--name", "late", "--delay", "2562047h", "--timeout", "2562047h", "--priority", "1000000000", "--retries", "1000000000", "--", "true")
	m.Run("spawn", "web", "--service", "--ready-port", "65535", "--", "cat")
	m.Run("history", "--since", "2562047h")
	largest := strings.Repeat("x{1000}", 100)
	large := largest + "x"
	m.Run("spawn", "api", "--service", "--ready", largest, "--state-screen", "idle="+largest, "--", "cat")
	for _, costly := range []string{largest, strings.Repeat(`\pL`, 20_000)} {
		equal(m, "the status of a search that finds nothing", m.Try("grep", costly).Status, 1)
	}
	for _, c := range []struct{ line, refusal string }{
		{"run --delay 2562048h -- true", "give a duration"},
		{"history --since 2562048h", "give a duration"},
		{"run --priority 1000000001 -- true", "a priority is from"},
		{"run --priority -1000000001 -- true", "a priority is from"},
		{"run --retries 1000000001 -- true", "1000000000 retries at most"},
		{"spawn db --service --ready-port 65536 -- cat", "from 1 to 65535"},
		{"spawn db --service --ready x{1001} -- cat", "invalid repeat count"},
		{"spawn db --service --ready " + large + " -- cat", "too large"},
		{"spawn db --state-screen idle=" + large + " -- cat", "too large"},
		{"grep x{1001}", "invalid repeat count"},
		{"grep " + large, "too large"},
		{"wait web --timeout 1s --output " + large, "too large"},
	} {
		m.refused(m.Try(strings.Fields(c.line)...), c.refusal)
	}
	equal(m, "the delayed child has started", m.child("late").Started(), false)
}

func TestLimitsOfMCPInput(t *testing.T) {
	m := newCappedMachine(t)
	const ping = `{"jsonrpc":"2.0","id":%d,"method":"ping"}`
	line := func(id, size int) string {
		text := fmt.Sprintf(ping, id)
		return text + strings.Repeat(" ", size-len(text)) + "\n"
	}
	batch := func(n int) string { return "[" + strings.TrimSuffix(numbered(n, ping+","), ",") + "]\n" }
	answers := m.withInput(line(5000, 16<<20)+line(5001, 16<<20+1)+batch(1001)+batch(1000), "mcp").Out
	for _, want := range []string{`"id":5000,"result"`, "16 MiB at most", "from 1 to 1000 messages", `"id":999,"result"`} {
		m.match(answers, want)
	}
}

func TestLimitsOfAnAgentsHooksAndTranscript(t *testing.T) {
	m := newCappedMachine(t)
	response := func(id string, size int) string {
		line := `{"type":"assistant","message":{"id":"` + id + `","content":[{"type":"text","text":"said ` + id + `"}],"usage":{"output_tokens":7}}}`
		return strings.Repeat(" ", max(size-len(line), 0)) + line + "\n"
	}
	transcript := m.path("transcript")
	m.save(transcript, response("at", 16<<20)+response("past", 16<<20+1))
	m.check(os.Truncate(transcript, 320<<20))
	file := must(os.OpenFile(transcript, os.O_APPEND|os.O_WRONLY, 0))
	must(file.WriteString("\n" + response("last", 0)))
	m.check(file.Close())

	hook := func(name, tool string, size int) {
		text := fmt.Sprintf(`{"hook_event_name":"PreToolUse","tool_name":%q,"session_id":"s","transcript_path":%q}`, tool, transcript)
		m.save(m.path(name), strings.Repeat(" ", size-len(text))+text)
	}
	hook("past", "TooLarge", 16<<20+1)
	hook("at", "Fits", 16<<20)
	m.save(m.path("claude"), "shepherd _hook claude <past; shepherd _hook claude <at; echo sent; cat")
	m.save(m.Root+"/user/.config/shepherd/harnesses/mock.toml", "extends = 'claude'\ncommand = ['sh', './claude']\n")
	m.Run("spawn", "agent", "--harness", "mock")
	m.see("agent", "sent")
	status := m.Until(`"tokens":14\b`, "status", "agent", "--json")
	m.match(status, `\["Fits"\]`)
	m.match(m.Run("transcript", "agent"), `(?s)said at.*record of 16 MiB was left out.*said last`)
}

func TestAnAgentsOwnSettingsAreBounded(t *testing.T) {
	m := newCappedMachine(t)
	// No agent is run: a dry run only looks for the program.
	m.Env = append(m.Env, "PATH="+m.path("bin")+":/usr/bin:/bin", "OPENCODE_TUI_CONFIG="+m.path("tui.json"))
	for agent, path := range map[string]string{
		"claude": m.path(".claude/settings.json"), "pi": m.path(".pi/mcp.json"), "opencode": m.path("tui.json"),
		"copilot": m.Root + "/user/.copilot/settings.json", "codex": m.Root + "/user/.codex/config.toml",
	} {
		m.save(path, "")
		m.check(os.MkdirAll(m.path("bin"), 0o700))
		m.check(os.Symlink("/bin/true", m.path("bin/"+agent)))
		for _, spoil := range []func(){
			func() { m.check(os.Truncate(path, 16<<20+1)) },
			func() { m.check(os.Truncate(path, pastTheCap)) },
			func() { m.check(os.Remove(path)); m.check(syscall.Mkfifo(path, 0o600)) },
		} {
			spoil()
			if result := m.Try("run", "--harness", agent, "--dry-run", "hello"); agent == "codex" {
				m.refused(result, "larger than 16 MiB|not a regular file")
			} else {
				equal(m, "the status with "+agent+", which said "+result.Err, result.Status, 0)
			}
		}
		m.check(os.Remove(path))
		m.check(os.Symlink(os.DevNull, path))
		m.Run("run", "--harness", agent, "--dry-run", "hello")
		m.check(os.Remove(path))
	}
}

func TestLimitsOfWhatAChildPrints(t *testing.T) {
	m := newCappedMachine(t)
	m.Run("run", "--name", "wide", "--", "sh", "-c", `head -c 1049600 /dev/zero | tr '\0' x; echo needle`)
	m.Run("wait", "wide")
	found := m.Run("grep", "needle")
	m.match(found, "…x+needle")
	equal(m, "the match is cut to 4 KiB", len(found) < 4<<10+100, true)
}

func TestLimitsOfWhatACheckPrints(t *testing.T) {
	m := newCappedMachine(t)
	for name, check := range map[string]string{"lines": "seq 1001 1101", "bytes": `seq -f %0199g 1020 1101`} {
		m.Run("run", "--name", name, "--check", check+"; false", "--", "true")
		m.Try("wait", name)
		result := m.task(name).Result
		m.match(result, "1101$")
		equal(m, "the first line is in "+result, strings.Contains(result, "1001") || strings.Contains(result, strings.Repeat("0", 195)+"1020"), false)
		m.match(m.Run("logs", name, "--step", "check"), "1020")
	}
}

func TestLimitOfAnInputThatIsCopied(t *testing.T) {
	m := newCappedMachine(t)
	m.touch("input")
	for size, copied := range map[int64]bool{64 << 20: true, 64<<20 + 1: false} {
		m.check(os.Truncate(m.path("input"), size))
		name := fmt.Sprint("count", size)
		counted := m.Try("run", "--name", name, "--wait", "--no-tty", "--stdin", "input", "--", "sh", "-c", "wc -c; false")
		equal(m, "the count", strings.TrimSpace(counted.Out), fmt.Sprint(size))
		equal(m, "a retry is possible", m.Try("retry", name).Status == 0, copied)
	}
}

func TestLimitOfADependencysResult(t *testing.T) {
	m := newCappedMachine(t)
	m.save(m.Root+"/user/.config/shepherd/harnesses/mock.toml", "command = ['sh', './agent']\nprompt = ['{prompt}']\n")
	m.save(m.path("agent"), `printf '%s\n' "$1" >draft; mv draft "$TOLD"; cat`)
	for name, size := range map[string]int{"at": 32 << 10, "past": 32<<10 + 1} {
		m.save(m.path("result"), strings.Repeat("x", size-len("END"))+"END")
		m.Run("run", "--name", name+"-first", "--", "sh", "-c", "shepherd done - <result")
		m.Run("run", "--name", name, "--after", name+"-first", "--harness", "mock", "--env", "TOLD="+name, "Go on")
		equal(m, "the result is whole", strings.Contains(m.written(name), "xEND"), name == "at")
	}
}

func TestLimitsOfAWorktree(t *testing.T) {
	m := newCappedMachine(t)
	m.Exec("sh", "-ec", "git init -qb main; echo '*.log' >.gitignore; git add .; git commit -qm first")
	m.save(m.path(".worktreeinclude"), padded("", 256<<10+1))
	tooLarge := m.Try("run", "--wait", "--worktree", "--", "true")
	m.match(tooLarge.Out+tooLarge.Err, `\.worktreeinclude.*larger than 256 KiB`)
	m.save(m.path(".worktreeinclude"), padded("", 256<<10))

	const files = "for i in $(seq 101); do pwd >file$i; done"
	m.Run("run", "--name", "first", "--wait", "--worktree", "--", "sh", "-c", files+"; truncate -s 104857601 big.log")
	m.Run("run", "--name", "second", "--wait", "--worktree", "--", "sh", "-c", files)
	status := m.Until(`"conflicts"`, "status", "second", "--json")
	named := slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`"file\d+"`).FindAllString(status, -1))))
	equal(m, "the number of files that are named", len(named), 100)

	folder := m.Run("path", "first")
	m.Run("land", "first")
	equal(m, "the size of the ignored file", must(os.Stat(folder+"/big.log")).Size(), 100<<20+1)
}

package settings

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"shepherd/internal/config/trust"
)

const (
	userFile    = "home/.config/shepherd/config.toml"
	projectFile = "home/repo/.shepherd/config.toml"
)

type tree struct {
	testing.TB
	root string
	env  map[string]string
}

func newTree(t testing.TB) tree {
	root := resolved(t.TempDir())
	return tree{t, root, map[string]string{"HOME": root + "/home"}}
}

func (t tree) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t tree) write(name, content string) {
	path := filepath.Join(t.root, name)
	t.must(os.MkdirAll(filepath.Dir(path), 0o700))
	t.must(os.WriteFile(path, []byte(content), 0o600))
}

func (t tree) getenv(name string) string { return t.env[name] }

func (t tree) load(dir string) *Settings {
	t.Helper()
	s, err := Load(filepath.Join(t.root, dir), t.getenv)
	t.must(err)
	return &s
}

func (t tree) equal(got, want string) {
	t.Helper()
	if got = strings.ReplaceAll(got, t.root+"/", ""); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestLaterLayersWin(t *testing.T) {
	tr := newTree(t)
	tr.write(userFile, "herd = 'u'\nstale_after = '1h'\nmax_running = 1\nmax_depth = 1\nnotify = 'cat >>log'")
	tr.write(projectFile, "herd = 'p'\nstale_after = '2h'\nmax_running = 2")
	tr.env["SHEPHERD_HERD"], tr.env["SHEPHERD_STALE_AFTER"] = "e", "90s"
	s := tr.load("home/repo/deep/down")
	tr.must(s.SetFlag("herd", "f"))
	var shown strings.Builder
	for _, entry := range s.Entries() {
		fmt.Fprintf(&shown, "\n%s=%s %s(%s)", entry.Name, entry.Value, entry.Layer, entry.Where)
	}
	tr.equal(shown.String(), `
herd=f flag(--herd)
stale_after=1m30s environment(SHEPHERD_STALE_AFTER)
max_running=2 project(home/repo/.shepherd/config.toml:3)
max_depth=1 user(home/.config/shepherd/config.toml:4)
grace_turns=5 default()
close_grace=5s default()
log_limit=64MiB default()
harness= default()
notify=cat >>log user(home/.config/shepherd/config.toml:5)
setup= default()
teardown= default()
check= default()
check_attempts=3 default()
max_checks=2 default()
error_backoff=30s default()
error_patience=12h default()
ssh=ssh default()
ascii=false default()
theme=auto default()
detach_key=C-] default()`)
	if s.StaleAfter != 90*time.Second || s.Source("max_running").Layer != LayerProject {
		t.Errorf("got %+v", s)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	tr := newTree(t)
	tr.write(userFile, "\ufeff# mine\r\n\r\n\tstale_after=0 # off\r\n\"max_running\" = \"8\"\r\nlog_limit = 1_000_000\r\nclose_grace = '1m 30s'\r\nascii = true")
	s := tr.load("home")
	tr.equal(fmt.Sprint(s.StaleAfter, s.MaxRunning, s.LogLimit, s.CloseGrace, s.ASCII), "0s 8 1000000 1m30s true")
	for text, want := range map[string]string{"1.5 gib": "1536MiB", "64MB": "64MB", "512k": "512KiB", "4097": "4097B"} {
		tr.must(s.SetFlag("log-limit", text))
		tr.equal((*size)(&s.LogLimit).String(), want)
	}
}

func TestBrokenFileGivesOneLine(t *testing.T) {
	tr := newTree(t)
	for line, want := range map[string]string{
		"max_runnig = 2":      `did you mean "max_running"?`,
		"staleAfter = '1m'":   `did you mean "stale_after"?`,
		"colour = true":       "the settings are herd, ",
		"stale_after = 5m":    "not valid TOML",
		"stale_after = 300":   "with its unit",
		"close_grace='-1s'":   "with its unit",
		"herd = 'open":        "not valid TOML",
		"herd = “a”":          "U+201C",
		"herd =":              "not valid TOML",
		"herd = '../x'":       "up to 64 letters",
		`herd = "a\nb"`:       "up to 64 letters",
		"herd = 'parent'":     "reserved",
		"theme = 'solarized'": "use auto, light or dark",
		"detach_key = 'q'":    "Ctrl or Alt with a character",
		"detach_key = 'C-m'":  "not also Enter",
		"max_running = -1":    "0 or more",
		"log_limit = 'inf'":   "use a size",
		"log_limit = 1e30":    "use a size",
		"log_limit = 64":      "use a size",
		"notify = ['a','b']":  "one value",
		"[shepherd]":          "no sections",
		"ascii = false":       "set twice",
	} {
		tr.write(userFile, "ascii = true\n\n"+line)
		_, err := Load("", tr.getenv)
		if got := fmt.Sprint(err); !strings.Contains(got, userFile+":3: ") || !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%s: %s", line, got)
		}
	}
}

func TestBadVariableIsNamed(t *testing.T) {
	tr := newTree(t)
	tr.env["SHEPHERD_MAX_RUNNING"] = "many"
	_, err := Load("", tr.getenv)
	tr.equal(fmt.Sprint(err), `SHEPHERD_MAX_RUNNING: max_running: cannot be "many"; use a whole number, 0 or more`)
}

func TestProjectChoosesNoCommandUntilTrusted(t *testing.T) {
	tr := newTree(t)
	store := trust.In(tr.root)
	state := func() string {
		s := tr.load("home/repo")
		tr.must(s.ApplyTrust(store))
		return fmt.Sprintf("%q %q %d", s.Harness, s.Notify, len(s.Ignored()))
	}
	tr.write(projectFile, "harness = 'codex'\nnotify = 'true'")
	tr.equal(state(), `"" "" 2`)
	tr.must(store.Allow(tr.load("home/repo").ProjectFiles()...))
	tr.equal(state(), `"codex" "" 1`)
	tr.env["SHEPHERD_HARNESS"] = "claude"
	tr.equal(state(), `"claude" "" 1`)
	delete(tr.env, "SHEPHERD_HARNESS")
	tr.write(projectFile, "harness = 'pi'")
	tr.equal(state(), `"" "" 1`)
}

func TestProjectIsFoundUpward(t *testing.T) {
	tr := newTree(t)
	tr.write(projectFile, "herd = 'untracked'")
	tr.write("home/.claude/agents/mine.md", "")
	tr.write("home/plain/.pi/agents/a.md", "")
	tr.write("forged/.git", "gitdir: "+tr.root+"/home/repo/.git/worktrees/tree")
	setUp := exec.Command("sh", "-ec", `git init -q ..; git init -q; git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty
		git worktree add -q ../../tree; ln -s home/repo ../../link`)
	setUp.Dir, setUp.Env = tr.root+"/home/repo", []string{"PATH=" + os.Getenv("PATH")}
	tr.must(setUp.Run())
	for dir, want := range map[string]string{
		"home/repo/src":  "untracked {home/repo [home/repo/src home/repo]}",
		"link":           "untracked {home/repo [home/repo]}",
		"tree/src":       "untracked {home/repo [tree/src tree home/repo/src home/repo]}",
		"forged":         "default {forged [forged]}",
		"home/plain/src": "default {home/plain [home/plain]}",
		"home/other":     "default { []}",
	} {
		s := tr.load(dir)
		tr.equal(fmt.Sprint(s.Herd, " ", s.Project), want)
	}
}

func BenchmarkLoad(b *testing.B) {
	tr := newTree(b)
	tr.write(userFile, "stale_after = '10m'\nmax_running = 8")
	tr.write(projectFile, "herd = 'api'")
	tr.write("home/repo/.git/HEAD", "")
	tr.write("home/repo/a/b/file", "")
	for b.Loop() {
		tr.load("home/repo/a/b")
	}
}

func TestAProjectCannotChooseSSH(t *testing.T) {
	tr := newTree(t)
	tr.write(projectFile, "ssh = 'touch owned'")
	s := tr.load("home/repo")
	tr.equal(strings.Join(s.SSHCommand(), " "), "ssh")
	if ignored := strings.Join(s.Ignored(), "\n"); !strings.Contains(ignored, "ssh is ignored") {
		t.Errorf("got %q", ignored)
	}
}

package remote_test

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"shepherd/internal/host/link"
	"shepherd/internal/launch/harness"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func TestAHostSpeaksOnlyForItsOwnChildren(t *testing.T) {
	s := newStandIn(t)
	here := s.Run("spawn", "here", "--", "cat")
	other := s.Run("spawn", "other", "--host", "second", "--", "cat")
	own := s.Run("spawn", "own", "--host", "first", "--", "cat")
	letter := tasks.Letter{To: "shepherd", Text: "hello"}
	for _, child := range []string{here, other, "", "../" + own} {
		s.want(call(s, child, wire.Send, letter), "no child of this host")
	}
	s.want(call(s, own, wire.Send, letter, func(r *wire.Request) { r.Child, r.Owner = here, "boss" }), `"from":"own"`)
	s.want(call(s, own, wire.Send, letter, func(r *wire.Request) { r.Herd, r.HerdChosen = "elsewhere", true }), "cannot act in another")

	const refused = "has only done, send"
	s.want(call(s, own, wire.Launch, wire.LaunchRequest{}), refused)
	s.want(call(s, own, wire.Retry, wire.RerunRequest{}), refused)
	s.want(call(s, own, wire.Land, wire.LandRequest{}), refused)
	s.want(call(s, own, wire.Review, wire.ReviewRequest{Ref: "here"}), refused)
	s.want(call(s, own, wire.UseHost, wire.Way{}), refused)
	s.want(call(s, own, wire.Stop, wire.None{}), refused)
}

func TestAHostLearnsNothingOfOtherMachines(t *testing.T) {
	s := newStandIn(t)
	s.Env = append(s.Env, "TOKEN=private-value")
	s.Run("run", "--name", "here", "--", "sh", "-c", "echo private-output; sleep 600")
	s.Run("wait", "here", "--output", "private-output")
	s.Run("spawn", "other", "--host", "private-host", "--", "cat")
	own := s.Run("spawn", "own", "--host", "first", "--", "cat")
	s.want(call(s, own, wire.Status, wire.Ref{Ref: "here"}), `"name":"here"`)
	s.want(call(s, own, wire.List, wire.ListRequest{}), `"name":"other"`)
	s.want(call(s, own, wire.ChildPage, wire.PageRequest{}), `"name":"other"`)
	s.want(call(s, own, wire.Rows, wire.RowsRequest{}), "here")
	s.mu.Lock()
	defer s.mu.Unlock()
	// A launch's words are in base64.
	heard := regexp.MustCompile(`[A-Za-z0-9+/]{16,}=*`).ReplaceAllStringFunc(s.heard.String(), func(word string) string {
		decoded, _ := base64.StdEncoding.DecodeString(word)
		return word + string(decoded)
	})
	s.want(heard, `"name":"other"`)
	s.refuse(heard, "private-|"+string(s.Home))
}

func TestAHostNamesNoLocalPath(t *testing.T) {
	asked := make(chan string, 100)
	s := newStandIn(t, link.On(link.ReadTranscript, func(_ context.Context, _ string, q link.Transcript) (tasks.Activity, error) {
		asked <- q.Activity.Transcript
		return q.Activity, nil
	}))
	path := s.Dir + "/transcript.jsonl"
	s.must(os.WriteFile(path, []byte(`{"type":"user","message":{"role":"user","content":"private words"}}`+"\n"), 0o600))
	own := s.Run("spawn", "own", "--host", "first", "--harness", "claude")
	call(s, own, wire.Hook, harness.Event{Hook: "SessionStart", Conversation: "c", Transcript: path})
	s.want(<-asked, path)
	s.refuse(fmt.Sprint(s.Try("transcript", "own")), "private words")
}

// holder answers each request of a holder's client with these frames.
func holder(frames func(request string) []byte) link.Route {
	return link.OnStream(link.Holder, func(stream *link.Stream, _ string, _ link.AtStep[link.None]) error {
		header := make([]byte, 5)
		_, _ = io.ReadFull(stream, header)
		request := make([]byte, binary.BigEndian.Uint32(header[1:]))
		_, _ = io.ReadFull(stream, request)
		_, _ = stream.Write(frames(string(request)))
		<-stream.UntilHangUp().Done()
		return nil
	})
}

func frame(kind byte, payload string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(payload))), payload...)
}

func TestAHostSendsATerminalOnlyWhatAHolderWould(t *testing.T) {
	const drawing = "\x1b]52;c;?\a\x1b[6n\x1bP+q544e\x1b\\\x1b]1337;File=x\a\x1b]7;file:///etc\a\x1b[21t\u009b6n\x1b[31mall drawn\x1b[m\n"
	s := newStandIn(t, holder(func(request string) []byte {
		switch {
		case strings.Contains(request, `"view"`):
			return frame('D', drawing)
		case strings.Contains(request, `"snapshot"`):
			return append(frame('A', fmt.Sprintf(`{"Cols":900000000,"Rows":-4,"CursorY":-9,"RowBytes":%d}`, len(drawing))), frame('D', drawing)...)
		case strings.Contains(request, `"copy"`):
			return frame('A', "{}")
		default:
			return frame('A', "")
		}
	}))
	s.Run("spawn", "own", "--host", "first", "--", "cat")
	for _, verb := range []string{"open", "attach"} {
		terminal := s.Terminal(200, 10, "shepherd", verb, "own")
		terminal.See("all drawn")
		var sent strings.Builder
		s.must(pane.Logs(s.t.Context(), terminal.Dir, &sent, false))
		s.want(sent.String(), "\x1b\\[31mall drawn")
		s.refuse(sent.String(), "\x1b(]52|\\[6n|P\\+q544e|]1337|]7;|\\[21t)|\u009b")
		terminal.Press("C-]")
		terminal.Wait()
	}
}

func TestAHostWritesOnlyAHoldersFiles(t *testing.T) {
	var part atomic.Pointer[string]
	s := newStandIn(t, holder(func(string) []byte {
		return slices.Concat(frame('A', *part.Load()), frame('D', "evil"), frame('A', "{}"))
	}))
	part.Store(new("{}"))
	own := s.Run("spawn", "own", "--host", "first", "--", "cat")
	for _, overstep := range []string{
		`{"Name":"../../evil","To":4}`, `{"Name":"remote","To":4}`, `{"Name":"processes","To":4}`, `{"Name":"output.0/../../evil","To":4}`,
		`{"Name":"output.0","From":9000000000,"To":9000000004}`, `{"Name":"output.0","To":9000000000}`, `{"Name":"holder","To":900000000}`,
	} {
		part.Store(&overstep)
		s.want(s.Try("logs", "own").Err, "files that no holder has")
	}
	if written, _ := filepath.Glob(s.Home.Child(own) + "/output*"); written != nil {
		t.Errorf("it wrote %v", written)
	}
	part.Store(new(`{"Name":"output.0","To":4}`))
	s.want(s.Run("logs", "own"), "^evil$")
}

func TestOnlySoundWorkComesHome(t *testing.T) {
	var theirs atomic.Pointer[tasks.Work]
	var s *standIn
	s = newStandIn(t,
		link.On(link.LookAtWorktree, func(context.Context, string, link.InWorktree[link.None]) (tasks.Work, error) {
			return *theirs.Load(), nil
		}),
		link.OnStream(link.Export, func(stream *link.Stream, _ string, _ link.InWorktree[link.Wanted]) error {
			return stream.SendBytes(func(to io.Writer) error {
				// All that it has, with a tag.
				pack := s.Command("sh", "-c", `cd ../theirs; (git rev-list --objects --all; echo `+theirs.Load().Tree+`) | git pack-objects -q --stdout`)
				pack.Stdout = to
				return pack.Run()
			})
		}),
		link.OnStream(link.RunStep, func(stream *link.Stream, _ string, _ link.InWorktree[link.StepOrder]) error {
			return link.Send(stream, tasks.Verdict{Passed: true, Checked: true, Work: *theirs.Load(), Commit: theirs.Load().Head})
		}),
	)
	git := func(line string) string { return s.Exec("sh", "-ec", "cd ../theirs; "+line) }
	s.Exec("sh", "-ec", "git init -q -b main; echo one > file; git add .; git commit -qm first; git clone -q . ../theirs")
	base := git("git rev-parse HEAD")
	offer := func(head, tree string) {
		theirs.Store(&tasks.Work{Base: base, Head: git(head), Tree: git(tree), OnBranch: "main"})
	}
	offer("git rev-parse HEAD", "git rev-parse HEAD^{tree}")
	s.Run("spawn", "own", "--host", "first", "--worktree", "--", "cat")

	offer("echo refs/heads/main", "git rev-parse HEAD^{tree}")
	s.want(s.Try("diff", "own").Err, "no id of git's")
	offer("git rev-parse HEAD", `printf '040000 tree %s\t.git\n' $(git rev-parse HEAD^{tree}) | git mktree`)
	s.want(s.Try("diff", "own").Err, "hasDotgit")
	offer("echo two > file; git commit -q --amend -am rewritten; git tag -am theirs theirs; git rev-parse HEAD", "git rev-parse HEAD^{tree}")
	s.want(s.Run("diff", "own"), `\+two`)
	s.want(s.Try("land", "own").Err, "not one line on top of main")
	offer("git merge -q -s ours --allow-unrelated-histories -m merged "+base+"; git rev-parse HEAD", "git rev-parse HEAD^{tree}")
	s.want(s.Try("land", "own").Err, "not one line on top of main")
	s.want(s.Exec("git", "rev-parse", "main"), base)
	s.want(s.Exec("git", "for-each-ref", "--format=%(refname)"), `^refs/heads/main\nrefs/heads/shepherd/own\nrefs/shepherd/hosts/\w+$`)
	s.want(rig.JSON[wire.Child](s.Rig, "status", "own").Branch, "^shepherd/own$")

	offer("git reset -q --soft "+base+"; git commit -qm second; git rev-parse HEAD", "git rev-parse HEAD^{tree}")
	s.Run("land", "own", "--check", "true", "--keep")
	s.want(s.Run("status", "own"), "checked by first, landed")
}

func TestAHostsActivityCannotFailACommit(t *testing.T) {
	// JSON reads this time, and cannot write it.
	odd := json.RawMessage(`{"since":"2030-01-01T00:00:00+24:00"}`)
	s := newStandIn(t, answer(link.Op[link.Transcript, json.RawMessage](link.ReadTranscript), odd))
	own := s.Run("spawn", "own", "--host", "first", "--harness", "claude")
	call(s, own, wire.Hook, harness.Event{Hook: "SessionStart"})
	s.Run("send", "own", "hello")
}

func TestAHostsOpenCallsAreBoundedInSize(t *testing.T) {
	s := newStandIn(t)
	own := s.Run("spawn", "own", "--host", "first", "--", "cat")
	unfinished := make([]byte, link.MaxFrame-1)
	var open []net.Conn
	for range 16 {
		conn, err := s.session.Open()
		s.must(err)
		_ = conn.SetWriteDeadline(time.Now().Add(2 * time.Second))
		if _, err := conn.Write(unfinished); err != nil {
			_ = conn.Close()
			break
		}
		open = append(open, conn)
	}
	if len(open) == 16 {
		t.Errorf("the daemon holds %d MiB", len(open)*len(unfinished)>>20)
	}
	for _, conn := range open {
		_ = conn.Close()
		_, _ = io.Copy(io.Discard, conn)
	}
	s.want(call(s, own, wire.Send, tasks.Letter{To: "shepherd", Text: "hello"}), `"from":"own"`)
}

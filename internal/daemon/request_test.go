package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// scene is a daemon with no store and no process, in which victim's task waits on a question to the person.
type scene struct {
	*server
	began           time.Time
	victim, meddler *tasks.Child
	victims         *tasks.Task
}

func newScene(t *testing.T, dir string) scene {
	s := scene{server: assemble(home.Home(dir), newFakeHost(), newLedger(tasks.Records{}), nil).server, began: time.Now().Round(0)}
	person := tasks.Caller{Herd: "default", Party: tasks.Person}
	run := func(name string, spec tasks.TaskSpec) (*tasks.Child, *tasks.Task) {
		spec.Text, spec.AtLaunch = "work", true
		task, err := s.registry.Run(s.began, person, tasks.ChildSpec{Name: name}, spec)
		if err != nil {
			t.Fatal(err)
		}
		s.registry.Observe(s.began, task.Child, 1, tasks.Report{})
		return s.registry.Child(task.Child), task
	}
	s.victim, s.victims = run("victim", tasks.TaskSpec{Timeout: 3 * time.Hour})
	s.meddler, _ = run("meddler", tasks.TaskSpec{})
	terms := tasks.Terms{StaleAfter: time.Hour, Deadline: 2 * time.Hour}
	if _, err := s.registry.Ask(s.began, tasks.Caller{Herd: "default", Party: s.victim.ID}, tasks.Letter{To: tasks.Person, Text: "May I?"}, terms); err != nil {
		t.Fatal(err)
	}
	s.registry.Flush()
	return s
}

func TestDeadlinesCountOnlyTimeAwake(t *testing.T) {
	for name, wall := range map[string]time.Duration{
		"no jump": time.Minute, "a night's suspend": 8 * time.Hour, "a step back": -24 * time.Hour,
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, t.TempDir())
			s.keepTime(wall, time.Minute)
			for _, step := range []struct {
				awake time.Duration
				want  string
			}{
				{59 * time.Minute, "[]"}, {61 * time.Minute, "[task.stale]"}, {119 * time.Minute, "[]"}, {121 * time.Minute, "[task.settled]"},
			} {
				s.registry.Tick(s.began.Add(wall + step.awake - time.Minute))
				var happened []string
				for _, event := range s.registry.Flush().Events {
					if event.Message == "" && event.Task != "" {
						happened = append(happened, event.Type)
					}
				}
				if fmt.Sprint(happened) != step.want {
					t.Errorf("after %s awake: %v, not %s", step.awake, happened, step.want)
				}
			}
		})
	}
}

// FuzzRequest sends anything in a child's name, by either route.
func FuzzRequest(f *testing.F) {
	// These would start a process, stop the daemon or read the store.
	leftOut := []string{
		wire.Launch.Name, wire.Retry.Name, wire.Resume.Name, wire.OpenPane.Name, wire.Publish.Name,
		wire.Stop.Name, wire.Shutdown.Name, wire.WhoAmI.Name, wire.Panes.Name, wire.Rows.Name,
	}
	for _, seed := range [][2]string{
		{"done", `{"task":"victim","state":"failed","result":"x","force":true}`}, {"done", `{"state":"completed"}`},
		{"send", `{"to":"parent","text":"x","steer":true}`}, {"reply", `{"to":"victim","text":"yes"}`},
		{"ask", `{"to":"victim","text":"x","deadline":1,"staleAfter":-1}`}, {"recv", `{"kind":"note"}`},
		{"inbox", `{"allHerds":true,"peek":true}`}, {"await-reply", `{"ref":""}`}, {"report", `{"state":"idle"}`},
		{"wait", `{"tasks":[],"any":true}`}, {"await-state", `{"child":"victim","states":["idle"]}`}, {"watch", `{"version":1,"child":"x"}`},
		{"cancel", `{"refs":["victim"]}`}, {"close", `{"refs":["victim"],"all":true}`}, {"clear", `{"all":true}`}, {"leave", `{}`},
		{"delegate", `{"child":"victim","task":{"text":"x","after":["meddler"]}}`}, {"why", `{"ref":"victim"}`}, {"ack", `null`}, {"fly", `[`},
	} {
		request := fmt.Appendf(nil, `{"version":%d,"id":"a","op":%q,"herd":"default","owner":"o","timeout":1,"body":%s}`, wire.Version, seed[0], seed[1])
		f.Add(request, true)
		f.Add(request, false)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte, sandboxed bool) {
		var request wire.Request
		if json.Unmarshal(data, &request) != nil || slices.Contains(leftOut, request.Op) {
			return
		}
		s := newScene(t, dir)
		gone, leave := context.WithCancel(t.Context())
		leave()
		answer, err := json.Marshal(s.answer(&call{ctx: gone, sandboxed: sandboxed, heard: func() {}}, s.meddler.ID, request))
		if err != nil || bytes.Contains(answer, []byte(`"message":"the daemon met a fault`)) {
			t.Fatalf("%s: %v", answer, err)
		}
		if s.victims.State != tasks.Waiting || s.victim.Closing {
			t.Errorf("another's task is now %s", s.victims.State)
		}
		for _, party := range []string{tasks.Person, tasks.Owner("o")} {
			if sent := s.registry.Sent(tasks.Caller{Herd: "default", Party: party}); len(sent) > 0 {
				t.Errorf("it sent as %s: %+v", party, sent[0])
			}
		}
	})
}

func TestADriftOfTheClockMovesNoDeadline(t *testing.T) {
	s := newScene(t, t.TempDir())
	if s.keepTime(time.Minute+clockJump, time.Minute); !s.registry.Flush().Empty() {
		t.Error("there are records to be stored again")
	}
}

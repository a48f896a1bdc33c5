package present

import (
	"strings"
	"testing"
	"time"

	"shepherd/internal/wire"
	"shepherd/statusline"
	"shepherd/tasks"
)

func TestRowsOfServicesAndRetries(t *testing.T) {
	now := time.Now()
	due := now.Add(3500 * time.Millisecond)
	for want, c := range map[string]wire.Child{
		"service starting 0s":                           {State: tasks.Working, Service: &wire.Service{}},
		"service (1 restart) ready 0s":                  {State: tasks.Working, Service: &wire.Service{Ready: true, Restarts: 1}},
		"service (restarting in 4s) ✗ down 0s status 2": {State: tasks.Starting, Service: &wire.Service{Down: true, Restarts: 2, RestartAt: due, Reason: "exited with status 2"}},
		"service ✗ down 0s crashed":                     {State: tasks.Exited, ExitCode: new(1), Service: &wire.Service{Down: true, Reason: "crashed"}},
		"service exited 0s":                             {State: tasks.Exited, ExitCode: new(143), Closed: true, Service: &wire.Service{}},
		"✗ did not start exited 0s":                     {State: tasks.Exited, NeverRan: true},
		"queued (in 4s) starting 0s":                    {State: tasks.Starting, Task: &wire.OpenTask{State: tasks.Queued, CreatedAt: now, NotBefore: due}},
		"queued (attempt 3 in 4s) starting 0s":          {State: tasks.Starting, Task: &wire.OpenTask{State: tasks.Queued, CreatedAt: now, NotBefore: due, Retried: 2}},
		"running (attempt 3) working 0s":                {State: tasks.Working, Task: &wire.OpenTask{State: tasks.Running, CreatedAt: now, Retried: 2}},
		"failed (3 attempts) exited 0s ✗ no":            {State: tasks.Exited, ExitCode: new(1), LastTask: &wire.Task{State: tasks.Failed, ExitCode: new(1), Result: "no", Retried: 2}},
	} {
		c.Name, c.CreatedAt, c.Since = "x", now, now
		row := statusline.Rows([]statusline.Child{Row{Child: c}.Glance(now)}, 80, statusline.Style{})[0]
		if got := strings.Join(strings.Fields(row), " "); got != "x "+want {
			t.Errorf("got %q, want %q", got, "x "+want)
		}
	}
}

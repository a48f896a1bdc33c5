package tasks

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"shepherd/internal/text/ids"
	"shepherd/internal/text/suggest"
	"shepherd/mailbox"
)

const (
	childPrefix   = "shepherd-agent-"
	taskPrefix    = "shepherd-task-"
	messagePrefix = "shepherd-message-"
	ownerPrefix   = "owner:"
	parentName    = "parent"
	maxName       = 64
)

// ErrUsage matches the errors that blame the command, such as an unknown
// name. Every other error is a refusal of a well-formed one.
var ErrUsage = errors.New("wrong usage")

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

func misuse(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Owner is the party of the outside agent with this name.
func Owner(name string) string { return ownerPrefix + name }

// CheckName says what is wrong with the name of a child, herd or owner.
func CheckName(name string) error {
	switch {
	case name == Person || name == parentName:
		return misuse("the name %q is reserved", name)
	case name == "" || len(name) > maxName || !isAlphanumeric(rune(name[0])) || strings.ContainsFunc(name, foreignToName):
		return misuse("%q is not a valid name: use up to %d letters, digits, '.', '_' and '-', starting with a letter or digit",
			excerpt(name, 2*maxName), maxName)
	}
	return nil
}

func isAlphanumeric(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

func foreignToName(c rune) bool { return !isAlphanumeric(c) && !strings.ContainsRune("._-", c) }

// unusedName makes a name from hint that no child of the herd bears.
func (r *Registry) unusedName(herd, hint string) string {
	stem := strings.TrimLeft(strings.Join(strings.FieldsFunc(hint, foreignToName), "-"), "._-")
	if stem = stem[:min(len(stem), maxName/2)]; stem == "" {
		stem = "run"
	}
	name := func(n int) string {
		if n == 1 {
			return stem
		}
		return stem + "-" + strconv.Itoa(n)
	}
	free := func(n int) bool {
		for range r.descending(bearersOf(herd, name(n))) {
			return false
		}
		return CheckName(name(n)) == nil
	}
	// Doubling and then halving finds the end of a long series in few looks.
	n := 1
	for !free(n) {
		n *= 2
	}
	for step := n / 4; step > 0; step /= 2 {
		if free(n - step) {
			n -= step
		}
	}
	return name(n)
}

func (r *Registry) newID(prefix string) (id string, serial uint64) {
	r.serial++
	return r.idOf(prefix, r.serial), r.serial
}

func (r *Registry) idOf(prefix string, serial uint64) string {
	return prefix + ids.Scramble(serial+r.salt)
}

func fullID(prefix, ref string) string { return prefix + strings.TrimPrefix(ref, prefix) }

// FindChild resolves a child's name or id, or the id of one of its tasks.
func (r *Registry) FindChild(herd, ref string) (*Child, error) {
	if c := r.LookUpChild(herd, ref); c != nil {
		return c, nil
	} else if t := r.LookUpTask(herd, ref); t != nil {
		return t.child, nil
	}
	return nil, r.unknown("child", herd, ref)
}

// LookUpChild resolves a child's id, its name, or HERD/NAME. It gives nil for an unknown one.
func (r *Registry) LookUpChild(herd, ref string) *Child {
	ref = strings.TrimPrefix(ref, herd+"/")
	if c := r.liveBearer(herd, ref); c != nil {
		return c
	}
	if c := first(r.descending(bearersOf(herd, ref)), r.Child); c != nil {
		return c
	}
	if c := r.Child(fullID(childPrefix, ref)); c != nil && c.Herd == herd {
		return c
	}
	return nil
}

// liveBearer is the live child of that name, or nil. It is always the newest that bears it.
func (r *Registry) liveBearer(herd, name string) *Child {
	r.relist()
	if bearers := r.lists[bearersOf(herd, name)]; len(bearers) > 0 {
		if c := r.children[bearers[len(bearers)-1].ID]; !c.Ended() {
			return c
		}
	}
	return nil
}

// FindTask resolves a task's id, or a child's name to its latest task.
func (r *Registry) FindTask(herd, ref string) (*Task, error) {
	if c := r.LookUpChild(herd, ref); c != nil {
		if r.Task(c.LatestTask) == nil && c.Service != nil {
			return nil, misuse("%s is a service, and has no task; to wait until it can be used: shepherd wait %s --state ready", c.Name, c.Name)
		} else if r.Task(c.LatestTask) == nil {
			verb := "delegate"
			if c.Ended() && c.Harness != "" {
				verb = "resume"
			}
			return nil, misuse("%s has no task; give it one with: shepherd %s %s TEXT", c.Name, verb, c.Name)
		}
		return r.Task(c.LatestTask), nil
	}
	if t := r.LookUpTask(herd, ref); t != nil {
		return t, nil
	}
	return nil, r.unknown("task or child", herd, ref)
}

// LookUpTask resolves a task's id, whole or short, or gives nil.
func (r *Registry) LookUpTask(herd, ref string) *Task {
	if t := r.Task(fullID(taskPrefix, ref)); t != nil && t.Herd == herd {
		return t
	}
	return nil
}

// FindTasks resolves several references, and drops repeats.
func (r *Registry) FindTasks(herd string, refs []string) ([]*Task, error) {
	var found []*Task
	seen := map[*Task]bool{}
	for _, ref := range refs {
		t, err := r.FindTask(herd, ref)
		if err != nil {
			return nil, err
		}
		if !seen[t] {
			found, seen[t] = append(found, t), true
		}
	}
	return found, nil
}

// FindMessage resolves a message's id.
func (r *Registry) FindMessage(herd, ref string) (*mailbox.Message, error) {
	if m := r.Message(fullID(messagePrefix, ref)); m != nil && m.Herd == herd {
		return m, nil
	}
	return nil, misuse("no message %q in herd %s", excerpt(ref, 2*maxName), herd)
}

func (r *Registry) unknown(what, herd, ref string) error {
	ref = excerpt(ref, 2*maxName)
	var names []string
	latest, _ := r.Latest(herd, PageSize)
	for _, c := range latest {
		names = append(names, c.Name)
	}
	if near, ok := suggest.Closest(ref, names); ok {
		return misuse("no %s named %q in herd %s; did you mean %q?", what, ref, herd, near)
	}
	return misuse("no %s named %q in herd %s", what, ref, herd)
}

// NameOf is what people call a party.
func (r *Registry) NameOf(party string) string {
	if c := r.Child(party); c != nil {
		return c.Name
	}
	return strings.TrimPrefix(party, ownerPrefix)
}

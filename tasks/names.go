package tasks

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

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
	if CheckName(stem) == nil && r.bearers[herdName{herd, stem}] == nil {
		delete(r.nameCounts, herdName{herd, stem})
		return stem
	}
	for n := max(2, r.nameCounts[herdName{herd, stem}]+1); ; n++ {
		if name := stem + "-" + strconv.Itoa(n); r.bearers[herdName{herd, name}] == nil {
			r.nameCounts[herdName{herd, stem}] = n
			return name
		}
	}
}

func (r *Registry) newID(prefix string) (id string, serial uint64) {
	r.serial++
	return r.idOf(prefix, r.serial), r.serial
}

// idOf scrambles a serial one-to-one, so that no id ever repeats and a slip
// of one letter does not name a neighbour.
func (r *Registry) idOf(prefix string, serial uint64) string {
	const mask, digits = 1<<40 - 1, "0123456789abcdefghjkmnpqrstvwxyz"
	x := (serial + r.salt) & mask
	for range 2 {
		x = x * 0x9e3779b97f & mask
		x ^= x >> 20
	}
	var short [8]byte
	for i := range short {
		short[i] = digits[x>>(5*i)&31]
	}
	return prefix + string(short[:])
}

func fullID(prefix, ref string) string { return prefix + strings.TrimPrefix(ref, prefix) }

// Child returns the child with this id, or nil.
func (r *Registry) Child(id string) *Child { return r.children[id] }

// Task returns the task with this id, or nil.
func (r *Registry) Task(id string) *Task { return r.tasks[id] }

// Message returns the message with this id, or nil.
func (r *Registry) Message(id string) *mailbox.Message { return r.messages[id] }

// FindChild resolves a child's name or id.
func (r *Registry) FindChild(herd, ref string) (*Child, error) {
	if c := r.LookUpChild(herd, ref); c != nil {
		return c, nil
	}
	return nil, r.unknown("child", herd, ref)
}

// LookUpChild is FindChild, but gives nil for an unknown name and spends nothing on a suggestion.
func (r *Registry) LookUpChild(herd, ref string) *Child {
	if bearers := r.bearers[herdName{herd, ref}]; bearers != nil {
		return bearers[len(bearers)-1]
	}
	if c := r.children[fullID(childPrefix, ref)]; c != nil && c.Herd == herd {
		return c
	}
	return nil
}

// FindTask resolves a task's id, or a child's name to its latest task.
func (r *Registry) FindTask(herd, ref string) (*Task, error) {
	if c := r.LookUpChild(herd, ref); c != nil {
		if len(c.tasks) == 0 {
			return nil, misuse("%s has no task; give it one with: shepherd delegate %s TEXT", c.Name, c.Name)
		}
		return c.tasks[len(c.tasks)-1], nil
	}
	if t := r.tasks[fullID(taskPrefix, ref)]; t != nil && t.Herd == herd {
		return t, nil
	}
	return nil, r.unknown("task or child", herd, ref)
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
	if m := r.messages[fullID(messagePrefix, ref)]; m != nil && m.Herd == herd {
		return m, nil
	}
	return nil, misuse("no message %q in herd %s", excerpt(ref, 2*maxName), herd)
}

func (r *Registry) unknown(what, herd, ref string) error {
	ref = excerpt(ref, 2*maxName)
	var names []string
	for _, c := range r.Recent(herd) {
		names = append(names, c.Name)
	}
	if near, ok := suggest.Closest(ref, names); ok {
		return misuse("no %s named %q in herd %s; did you mean %q?", what, ref, herd, near)
	}
	return misuse("no %s named %q in herd %s", what, ref, herd)
}

// NameOf is what people call a party.
func (r *Registry) NameOf(party string) string {
	if c := r.children[party]; c != nil {
		return c.Name
	}
	return strings.TrimPrefix(party, ownerPrefix)
}

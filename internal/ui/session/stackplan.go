package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"shepherd/internal/config/home"
	"shepherd/internal/config/trust"
	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/launch/procfile"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

const (
	// The ports are foreman's.
	firstStackPort, stackPortStep = 5000, 100
	portsInWorktree               = 10
	stackShell                    = "/bin/sh"
)

// stackPlanner works out a Procfile's entries beside the children that stand already.
type stackPlanner struct {
	notes    []string
	path     string
	children []wire.Child
	// worktree is the folder of the one of Shepherd's that the file is in, or empty.
	worktree string
	env      launch.Words
	// ports are those that an entry may have, in order.
	ports []int
}

// PlanStack checks the whole of a Procfile and its .env, and changes nothing.
// The notes say which variables are missing, and how what runs already differs from the file.
func (s Session) PlanStack(ctx context.Context, stack Stack) (entries []StackEntry, notes []string, err error) {
	p := stackPlanner{path: s.findProcfile(stack.File, nil)}
	lines, err := procfile.Read(p.path)
	if trust.Absent(err) {
		err = fmt.Errorf("there is no %s; write one with lines such as \"web: npm start\", or name another file", p.path)
	} else if err == nil {
		err = p.readSurroundings(ctx, s, stack.Env, len(lines))
	}
	if err != nil {
		return nil, nil, wire.Misuse("%v", err)
	}
	if p.children, err = s.Children(ctx, wire.Scope{}); err != nil {
		return nil, nil, err
	}
	p.children = slices.DeleteFunc(p.children, func(c wire.Child) bool { return !stands(c) })
	for _, line := range lines {
		entry, err := p.entryFor(line)
		if err != nil {
			return nil, nil, err
		}
		entries = append(entries, entry)
	}
	if err := p.givePorts(entries); err != nil {
		return nil, nil, err
	}
	for i, entry := range entries {
		request := launch.Request{
			Name: entry.Name, Label: "port " + strconv.Itoa(entry.Port), Command: launch.Words{stackShell, "-c", entry.Command},
			Dir: entry.Dir, Place: stack.Place, Env: slices.Concat(p.env, launch.Words{"PORT=" + strconv.Itoa(entry.Port)}),
			Service: &launch.Service{Restart: stack.Restart, Procfile: p.path, Port: entry.Port},
		}
		if entries[i].planned, err = s.Plan(ctx, request, nil); err != nil {
			return nil, nil, err
		}
	}
	return entries, append(p.notes, p.differences(entries)...), nil
}

// readSurroundings finds the worktree, the variables and the ports.
func (p *stackPlanner) readSurroundings(ctx context.Context, s Session, overrides launch.Words, count int) error {
	dir := filepath.Dir(p.path)
	// The host knows the worktree by the folder, even for a person who has only changed to it.
	probe, err := s.Host.Plan(ctx, launch.Request{Command: launch.Words{stackShell}, Dir: dir}, host.Identity{}, nil)
	if err != nil {
		return err
	}
	known := launch.Words(probe.Added).Only([]string{home.ProjectVar, home.WorktreeVar, home.PortVar})
	if p.env, err = procfile.ReadEnv(filepath.Join(dir, ".env"), known); err != nil {
		return err
	}
	p.notes = procfile.Unset(filepath.Join(dir, ".env"), slices.Concat(known, p.env))
	p.env = append(p.env, overrides...)
	first, step, last := firstStackPort, stackPortStep, highestPort
	if p.worktree, _ = known.Lookup(home.WorktreeVar); p.worktree != "" {
		own, _ := known.Lookup(home.PortVar)
		first, _ = strconv.Atoi(own)
		step, last = 1, first+portsInWorktree-1
	} else if base, _ := slices.Concat(launch.Words(os.Environ()), p.env).Lookup("PORT"); base != "" {
		if first, err = strconv.Atoi(base); err != nil || first < 1 || first > highestPort {
			return fmt.Errorf("PORT is not a number from 1 to %d; mend it in %s or in your environment", highestPort, filepath.Join(dir, ".env"))
		}
	}
	for port := first; port <= last; port += step {
		p.ports = append(p.ports, port)
	}
	switch {
	case count <= len(p.ports):
		return nil
	case p.worktree != "":
		return fmt.Errorf("%s has %d entries, and a worktree has %d ports; name a file with fewer", p.path, count, portsInWorktree)
	default:
		return fmt.Errorf("the ports of %d entries, %d apart, would pass %d; set a lower PORT", count, step, highestPort)
	}
}

// names are those that an entry may bear, the best first.
func (p *stackPlanner) names(entry string) []string {
	if p.worktree == "" {
		return []string{entry}
	}
	// The folder is named for its child, and ends in a code that tells it from a namesake's.
	folder := filepath.Base(p.worktree)
	at := max(strings.LastIndexByte(folder, '-'), 0)
	stem := folder[:min(at, 24)]
	return []string{stem + "." + entry, stem + folder[at:] + "." + entry}
}

// entryFor finds a line's service, or else a free name for it.
func (p *stackPlanner) entryFor(line procfile.Entry) (StackEntry, error) {
	entry, names := StackEntry{Command: line.Command, Dir: filepath.Dir(p.path)}, p.names(line.Name)
	for _, c := range p.children {
		if procfileOf(c) == p.path && slices.Contains(names, c.Name) {
			entry.Name, entry.Child, entry.Running = c.Name, c, !c.Service.Down
			return entry, nil
		}
	}
	var bearer wire.Child
	for _, entry.Name = range names {
		at := slices.IndexFunc(p.children, func(c wire.Child) bool { return c.Name == entry.Name && !c.Ended() })
		if at < 0 {
			return entry, tasks.CheckName(entry.Name)
		}
		// Two files of one worktree would share its ports.
		if bearer = p.children[at]; bearer.Dir == entry.Dir {
			break
		}
	}
	who, way := "a child in "+bearer.Dir, "close "+bearer.Name
	if other := procfileOf(bearer); other != "" {
		who, way = other, "down "+launch.Words{other}.ShellLine()
	}
	return entry, wire.Fail(wire.StatusRefused, "%s:%d: the name %s is in use by %s; pass --herd NAME to run both, or end that with: shepherd %s",
		p.path, line.Line, bearer.Name, who, way)
}

// givePorts goes by an entry's place in the file, unless that has changed and one that runs has the port.
func (p *stackPlanner) givePorts(entries []StackEntry) error {
	taken := map[int]bool{}
	for _, c := range p.children {
		// All the files of a worktree draw on its ports.
		shares := procfileOf(c) == p.path || procfileOf(c) != "" && p.worktree != "" && strings.HasPrefix(procfileOf(c), p.worktree+"/")
		if shares && !c.Service.Down {
			taken[c.Service.Port] = true
		}
	}
	for i := range entries {
		entry := &entries[i]
		if entry.Running {
			entry.Port = entry.Child.Service.Port
			continue
		}
		ports := slices.Concat(p.ports[i:], p.ports[:i])
		at := slices.IndexFunc(ports, func(port int) bool { return !taken[port] })
		if at < 0 {
			return errors.New("no port is left for " + entry.Name + "; end the others first with: shepherd down")
		}
		entry.Port, taken[ports[at]] = ports[at], true
	}
	return nil
}

func (p *stackPlanner) differences(entries []StackEntry) (notes []string) {
	again := "; to follow the file, run down and then up"
	for i, entry := range entries {
		// A child's record has only the start of a long command.
		switch had := strings.Join(entry.Child.Command, " "); {
		case !entry.Running:
		case entry.Port != p.ports[i] && p.worktree == "":
			notes = append(notes, fmt.Sprintf("%s still has port %d, not %d%s", entry.Name, entry.Port, p.ports[i], again))
		case had != strings.Join(entry.planned.Plan.Command, " ") && !strings.HasSuffix(had, "…"):
			notes = append(notes, entry.Name+" still runs its earlier command"+again)
		}
	}
	for _, c := range p.children {
		if procfileOf(c) == p.path && !slices.ContainsFunc(entries, func(e StackEntry) bool { return e.Name == c.Name }) {
			notes = append(notes, c.Name+" is no longer in the file; end it with: shepherd close "+c.Name)
		}
	}
	return notes
}

package daemon

import (
	"context"
	"errors"
	"log"
	"maps"
	"slices"
	"sync"
	"time"

	"shepherd/internal/wire"
	"shepherd/pane/mux"
	"shepherd/statusline"
	"shepherd/tasks"
)

const defaultHerd = "default"

// publisher brings the counts to tmux's bars, and alerts to the person.
type publisher struct {
	*ledger
	view          views
	notifications alertQueue

	bars map[string]*bar
	// notifyAs is, by herd, how the command that set notify would run it.
	notifyAs map[string]surroundings
}

// bar keeps one tmux server's options current. Changes that come while tmux
// is being told of one are told as one.
type bar struct {
	wire.Bar
	stale   chan struct{}
	flashes alertQueue
	telling sync.Mutex
	writer  *statusline.Writer
}

func newPublisher(l *ledger, view views) *publisher {
	return &publisher{ledger: l, view: view, bars: map[string]*bar{}, notifyAs: map[string]surroundings{}}
}

func (p *publisher) routes() []route {
	return []route{
		on(wire.Publish, p.publish),
	}
}

func (p *publisher) react(changes tasks.Changes) {
	for _, b := range p.bars {
		poke(b.stale)
	}
	for _, m := range changes.Alerts {
		a := alert{message: p.view.message(m), command: p.registry.Herd(m.Herd).Notify, surroundings: p.notifyAs[m.Herd]}
		for _, b := range p.bars {
			if b.AllHerds || b.Herd == m.Herd {
				b.flashes.offer(a)
			}
		}
		if a.command != "" {
			a.tasks = tasksOf(p.registry, m)
			p.notifications.offer(a)
		}
	}
}

func (p *publisher) publish(_ *call, registered wire.Bar) (wire.None, error) {
	b, err := read(p.ledger, func() (*bar, error) {
		if err := p.store.SaveBar(registered); err != nil {
			return nil, err
		}
		return p.addBar(registered), nil
	})
	if err != nil {
		return wire.None{}, err
	}
	return wire.None{}, p.tell(b)
}

// addBar gives each server goroutines of its own, so that a stopped one holds up no other.
func (p *publisher) addBar(registered wire.Bar) *bar {
	p.removeBar(registered)
	b := &bar{Bar: registered, stale: make(chan struct{}, 1), flashes: make(alertQueue, maxAlerts), writer: statusline.NewWriter(registered.Server.SetOptions)}
	p.bars[registered.Server.Socket] = b
	poke(b.stale)
	go func() {
		for range b.stale {
			if err := p.tell(b); err != nil && !errors.Is(err, mux.ErrGone) {
				log.Print(err)
				p.retry(b)
			}
		}
	}()
	go func() {
		for a := range b.flashes {
			_ = b.Server.Flash(a.headline())
		}
	}()
	return b
}

func (p *publisher) removeBar(registered wire.Bar) {
	if old := p.bars[registered.Server.Socket]; old != nil {
		delete(p.bars, registered.Server.Socket)
		close(old.stale)
		close(old.flashes)
	}
}

// withEachBar gives the servers a last moment, side by side.
func (p *publisher) withEachBar(use func(*bar)) {
	var bars []*bar
	p.withLock(func() { bars = slices.Collect(maps.Values(p.bars)) })
	var telling jobs
	for _, b := range bars {
		telling.Go(func() { use(b) })
	}
	telling.Wait(context.Background(), linkLimit)
}

// publishNow returns once every server shows the present counts.
func (p *publisher) publishNow() { p.withEachBar(func(b *bar) { _ = p.tell(b) }) }

// blankBars is for a home that is gone. No bar is told anything afterwards.
func (p *publisher) blankBars() {
	p.withEachBar(func(b *bar) {
		b.telling.Lock()
		_ = b.writer.Blank()
	})
}

func (p *publisher) tell(b *bar) error {
	b.telling.Lock()
	defer b.telling.Unlock()
	var main statusline.Counts
	others := map[string]statusline.Counts{}
	current := false
	p.withLock(func() {
		current = p.bars[b.Server.Socket] == b
		if main = p.view.counts(b.Herd); b.AllHerds {
			main = p.view.counts(p.registry.Herds()...)
		}
		for _, herd := range p.registry.Herds() {
			if herd != defaultHerd || b.Herd != defaultHerd || b.AllHerds {
				others[herd] = p.view.counts(herd)
			}
		}
	})
	if !current {
		return nil
	}
	err := b.writer.Publish(main, others, statusline.Style{Format: statusline.Plain, ASCII: b.ASCII})
	if errors.Is(err, mux.ErrGone) {
		p.withLock(func() {
			if p.bars[b.Server.Socket] == b && p.store.DropBar(b.Bar) == nil {
				p.removeBar(b.Bar)
			}
		})
	}
	return err
}

// retry tells a server again after a pause, so that one that was stopped does not keep old counts.
func (p *publisher) retry(b *bar) {
	time.AfterFunc(endLimit, func() {
		p.withLock(func() {
			if p.bars[b.Server.Socket] == b {
				poke(b.stale)
			}
		})
	})
}

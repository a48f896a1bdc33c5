package daemon

import (
	"errors"
	"log"
	"sync"

	"shepherd/internal/wire"
	"shepherd/pane/mux"
	"shepherd/statusline"
)

const defaultHerd = "default"

// bar keeps one tmux server's options current. Changes that come while tmux
// is being told of one are told as one.
type bar struct {
	wire.Bar
	stale   chan struct{}
	telling sync.Mutex
	writer  *statusline.Writer
}

func (d *daemon) publish(_ *call, registered wire.Bar) (wire.None, error) {
	b, err := look(d, func() (*bar, error) {
		if err := d.store.SaveBar(registered); err != nil {
			return nil, err
		}
		return d.addBar(registered), nil
	})
	if err != nil {
		return wire.None{}, err
	}
	return wire.None{}, d.tell(b)
}

func (d *daemon) addBar(registered wire.Bar) *bar {
	if old := d.bars[registered.Server.Socket]; old != nil {
		close(old.stale)
	}
	b := &bar{Bar: registered, stale: make(chan struct{}, 1), writer: statusline.NewWriter(registered.Server.SetOptions)}
	d.bars[registered.Server.Socket] = b
	poke(b.stale)
	go func() {
		for range b.stale {
			if err := d.tell(b); err != nil && !errors.Is(err, mux.ErrGone) {
				log.Print(err)
			}
		}
	}()
	return b
}

func (d *daemon) refreshBars() {
	for _, b := range d.bars {
		poke(b.stale)
	}
}

func (d *daemon) allBars() (bars []*bar) {
	d.locked(func() {
		for _, b := range d.bars {
			bars = append(bars, b)
		}
	})
	return bars
}

// publishNow returns once every server shows the present counts.
func (d *daemon) publishNow() {
	for _, b := range d.allBars() {
		_ = d.tell(b)
	}
}

// blankBars is for a home that is gone. No bar is told anything afterwards.
func (d *daemon) blankBars() {
	for _, b := range d.allBars() {
		b.telling.Lock()
		_ = b.writer.Blank()
	}
}

func (d *daemon) tell(b *bar) error {
	b.telling.Lock()
	defer b.telling.Unlock()
	var main statusline.Counts
	others := map[string]statusline.Counts{}
	current := false
	d.locked(func() {
		current = d.bars[b.Server.Socket] == b
		if main = d.count(b.Herd); b.AllHerds {
			main = d.count(d.registry.Herds()...)
		}
		for _, herd := range d.registry.Herds() {
			if herd != defaultHerd || b.Herd != defaultHerd || b.AllHerds {
				others[herd] = d.count(herd)
			}
		}
	})
	if !current {
		return nil
	}
	err := b.writer.Publish(main, others, statusline.Style{Format: statusline.Plain, ASCII: b.ASCII})
	if errors.Is(err, mux.ErrGone) {
		d.locked(func() {
			if d.bars[b.Server.Socket] == b && d.store.DropBar(b.Bar) == nil {
				delete(d.bars, b.Server.Socket)
				close(b.stale)
			}
		})
	}
	return err
}

package daemon

import (
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// historyDesk answers for the account of settled tasks, which outlasts their records.
type historyDesk struct{ *ledger }

func (k historyDesk) routes() []route {
	return []route{on(wire.History, k.history), on(wire.ClearHistory, k.clear)}
}

func (k historyDesk) history(c *call, q wire.HistoryRequest) ([]wire.Task, error) {
	if k.store == nil {
		return nil, nil
	}
	page, err := k.store.History(c.caller.Herd, q)
	// A live child's last task is stored with its usage only once the child does something else.
	k.withLock(func() {
		for _, child := range k.registry.Live() {
			for i := range page {
				if page[i].ID == child.Watch.Metered && k.registry.Task(page[i].ID) != nil {
					page[i].Usage = k.registry.Task(page[i].ID).Used()
				}
			}
		}
	})
	return page, err
}

func (k historyDesk) clear(c *call, _ wire.None) (wire.None, error) {
	_, err := read(k.ledger, func() (wire.None, error) { return wire.None{}, k.registry.Permit(c.caller, tasks.ClearHistory, nil) })
	if err != nil || k.store == nil {
		return wire.None{}, err
	}
	return wire.None{}, k.store.ClearHistory(c.caller.Herd)
}

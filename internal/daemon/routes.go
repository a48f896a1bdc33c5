package daemon

import (
	"slices"

	"shepherd/internal/wire"
)

func routeOf(op string) (found route, known bool) {
	routes := allRoutes()
	if at := slices.IndexFunc(routes, func(r route) bool { return r.name == op }); at >= 0 {
		return routes[at], true
	}
	return route{}, false
}

func allRoutes() []route {
	return []route{
		on(wire.Launch, (*daemon).launch),
		on(wire.Delegate, (*daemon).delegate),
		on(wire.Done, (*daemon).done),
		on(wire.Report, (*daemon).report),
		on(wire.Cancel, (*daemon).cancel),
		on(wire.Close, (*daemon).close),
		on(wire.Clear, (*daemon).clear),
		on(wire.Retry, (*daemon).retry),
		on(wire.Resume, (*daemon).resume),
		on(wire.Collect, (*daemon).collect),
		on(wire.Bind, (*daemon).bind),
		on(wire.Wait, (*daemon).wait),
		on(wire.AwaitState, (*daemon).awaitState),
		on(wire.OpenPane, (*daemon).openPane),
		on(wire.Leave, (*daemon).ownerLeaves),

		on(wire.Send, (*daemon).send),
		on(wire.Ask, (*daemon).ask),
		on(wire.Reply, (*daemon).reply),
		on(wire.AwaitReply, (*daemon).awaitReply),
		on(wire.Recv, (*daemon).recv),
		on(wire.Inbox, (*daemon).inbox),
		on(wire.Ack, (*daemon).ack),
		on(wire.Sent, (*daemon).sent),
		on(wire.Hook, (*daemon).hook),
		on(wire.Feed, (*daemon).feed),

		on(wire.Status, (*daemon).status),
		on(wire.List, (*daemon).list),
		on(wire.Rows, (*daemon).rows),
		on(wire.Watch, (*daemon).watch),
		on(wire.Counts, (*daemon).counts),
		on(wire.Tasks, (*daemon).listTasks),
		on(wire.Result, (*daemon).result),
		on(wire.Why, (*daemon).why),
		on(wire.Events, (*daemon).events),
		on(wire.FollowEvents, (*daemon).followEvents),
		on(wire.WhoAmI, (*daemon).whoAmI),
		on(wire.Panes, (*daemon).panes),

		on(wire.Ping, (*daemon).ping),
		on(wire.Stop, (*daemon).stop),
		on(wire.Shutdown, (*daemon).shutdown),
		on(wire.Publish, (*daemon).publish),
	}
}

package wire

import "shepherd/tasks"

// The queue, and tasks that are chosen by their states.
var (
	ShowQueue = Op[QueueRequest, Queue]{"queue", Reads}
	Steer     = Op[tasks.Steering, None]{"steer", CreatesHome}
	// Paused names the herds whose queue is paused.
	Paused = Op[Scope, []string]{"paused", ByOutbox | Reads}
	// AwaitPause blocks until a pause holds up one of these tasks, by id.
	AwaitPause = Op[Refs, None]{"await-pause", Reads | Blocks}
	// IsNews says whether a new task, by id, is held for another reason than those that its parent has just made.
	IsNews = Op[Ref, bool]{"is-news", Reads}
	// Choose gives the ids of the caller's tasks in the request's States, among those that there were at the first page.
	Choose   = Op[PageRequest, Page[string]]{"choose", Reads}
	CancelIn = Op[[]tasks.State, []Task]{"cancel-in", 0}
)

// QueueRequest has the caller's setting, which the next run would bring to an empty queue.
type QueueRequest struct {
	MaxRunning int `json:"maxRunning"`
}

// Queue is how a herd's queue stands. A Limit of 0 is none.
type Queue struct {
	Limit int `json:"limit"`
	// LimitSet means that the limit is the queue's own, and not max_running.
	LimitSet bool `json:"limitSet,omitempty"`
	Paused   bool `json:"paused"`
	// Tasks are those that wait, in order.
	Tasks []Task `json:"tasks"`
}

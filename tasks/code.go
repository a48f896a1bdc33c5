package tasks

// A code stands beside each reason, for programs to switch on. docs/json.md lists them.
const (
	// Why a task did not complete.
	codeCancelled    = "cancelled"
	codeClosed       = "closed"
	codeTimeout      = "timeout"
	codeExitStatus   = "exit_status"
	codeInputCut     = "input_cut"
	codeNodeFailed   = "node_failed"
	codeJobCancelled = "job_cancelled"
	codeNoDone       = "no_done"
	codeLost         = "lost"
	codeStartFailed  = "start_failed"
	codeSetupFailed  = "setup_failed"
	codeDependency   = "dependency"
	codeDeadline     = "deadline"
	codeMaxTurns     = "max_turns"
	codeCheckFailed  = "check_failed"
	codeConflict     = "conflict"
	codeRefused      = "refused"
	codeUnfinished   = "unfinished"

	// Why it is held back.
	codeAfter      = "after"
	codeInLine     = "in_line"
	codeBusy       = "busy"
	codeInspection = "inspection"
	codeMaxRunning = "max_running"
	codeMaxChecks  = "max_checks"
	codeTarget     = "target"
	codeAccount    = "account"
	codeMending    = "mending"
	codeLimited    = "limited"
	codeDelay      = "delay"
	codeRetry      = "retry"
	codePending    = "pending"
	codePaused     = "paused"
)

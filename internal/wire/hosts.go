package wire

import "shepherd/internal/launch"

// Other machines.
var (
	// UseHost lets the caller plan a launch there, and names the daemon that has the link.
	UseHost     = Op[Way, Daemon]{"use-host", CreatesHome}
	Hosts       = Op[None, []Host]{"hosts", Reads}
	ConnectHost = Op[Way, None]{"connect-host", CreatesHome}
	ForgetHost  = Op[Ref, None]{"forget-host", 0}
)

// Way is a host.Way.
type Way struct {
	Dest    string       `json:"dest"`
	Command []string     `json:"command"`
	Env     launch.Words `json:"env"`
}

// Host is another machine, and how many live children it has in all herds.
type Host struct {
	Name     string `json:"name"`
	State    string `json:"state"`
	Reason   string `json:"reason,omitempty"`
	Children int    `json:"children"`
}

package system

import "os"

// LacksKeychain reports whether this process is in a remote login of macOS.
func LacksKeychain() bool { return simulated && os.Getenv("SSH_CONNECTION") != "" }

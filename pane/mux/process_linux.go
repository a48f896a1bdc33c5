package mux

import (
	"fmt"
	"os"
	"strings"
)

// processStart tells a process from any other with its pid. It is "" if there
// is none.
func processStart(pid int) string {
	const startField = 19 // counted from the end of the command's name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startField {
		return ""
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(boot)) + "/" + fields[startField]
}

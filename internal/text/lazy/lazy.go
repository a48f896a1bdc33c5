// Package lazy puts off work that would otherwise slow the start of every command and holder.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles an expression of the program's own when it is first used.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

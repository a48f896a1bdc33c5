// Package mcpserver offers Shepherd's operations to an agent as MCP tools.
package mcpserver

import (
	"context"
	"errors"

	"shepherd/internal/session"
)

// Serve serves on standard input and output until the client leaves.
func Serve(_ context.Context, _ session.Session, owner, version string) error {
	return errors.ErrUnsupported
}

// Package dashboard is shepherd top, and the read-only view that it opens.
package dashboard

import (
	"context"
	"errors"

	"shepherd/internal/session"
	"shepherd/internal/wire"
	"shepherd/statusline"
)

// Run shows the dashboard on the process's terminal until the person leaves.
func Run(context.Context, session.Session, wire.Scope, statusline.Style) error {
	return errors.ErrUnsupported
}

package daemon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"shepherd/internal/wire"
)

type route struct {
	name   string
	traits wire.Traits
	handle func(*call, json.RawMessage) (json.RawMessage, error)
}

var errOlderDaemon = errors.New("the daemon is older than this shepherd; replace it, with no harm to the children, by: shepherd daemon stop")

func on[Q, A any](op wire.Op[Q, A], handler func(*call, Q) (A, error)) route {
	return route{op.Name, op.Traits, func(c *call, body json.RawMessage) (json.RawMessage, error) {
		var question Q
		decoder := json.NewDecoder(bytes.NewReader(body))
		// A field that was dropped in silence would be a flag that was.
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&question); err != nil && strings.Contains(err.Error(), "unknown field") {
			return nil, fmt.Errorf("%w (%w)", errOlderDaemon, err)
		} else if err != nil {
			return nil, fmt.Errorf("unreadable request: %w", err)
		}
		answer, err := handler(c, question)
		if err != nil {
			return nil, err
		}
		return json.Marshal(answer)
	}}
}

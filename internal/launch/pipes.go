package launch

import "errors"

// CallersInput is the Stdin that means the caller's own.
const CallersInput = "-"

// Fed reports whether the command reads its input from its waiter as that comes, with no copy kept.
func (p Plan) Fed() bool { return p.Stdin != "" && p.Input == "" }

// CheckRepeatable refuses to run a command again without the input that it had.
func (p Plan) CheckRepeatable() error {
	if p.Fed() {
		return errors.New("its input went through run --wait and was not kept; give that command again")
	}
	return nil
}

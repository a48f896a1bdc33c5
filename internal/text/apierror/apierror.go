// Package apierror reads the text of an agent's error: whether waiting can mend
// it, and until when. It goes by words alone, so that it serves any harness.
package apierror

import (
	"regexp"
	"time"

	"shepherd/internal/text/lazy"
)

// maxText is how much of an error is read.
const maxText = 4 << 10

func pattern(expression string) func() *regexp.Regexp {
	return lazy.Regexp("(?i)" + expression)
}

// A number is a status only where it stands as one, and not in "500 tokens".
const beforeStatus = `(?:^|\n|[(\[]|\b(?:error|status|code|http|http/[\d.]+|rejected|repeated)\b["':= ]*)`

var (
	passing = pattern(beforeStatus + `(?:408|429|50[0234]|52\d)\b|` +
		`rate.?limit|usage.?limit|(?:hit|reached) your [\w -]*limit|(?:hour|daily|weekly|session) limit|too many requests|resource.?exhausted|throttl|` +
		`overloaded|at capacity|high (?:demand|load)|server.?error|server had an error|service.?unavailable|temporarily unavailable|bad gateway|gateway time|` +
		`connection (?:error|failed|reset|refused|closed|lost|dropped)|(?:unable to|could not|cannot|can't) (?:connect|reach)|lost connection|network error|fetch failed|` +
		`socket (?:hang up|connection was closed)|other side closed|stream (?:disconnected|ended|closed)|error sending request|body from connection|unexpected eof|(?:request|operation) timed out|(?m:^terminated$)|` +
		`\bE(?:CONN\w+|TIMEDOUT|PIPE|NOTFOUND|AI_AGAIN|NETUNREACH|HOSTUNREACH)\b`)
	// These need a person even beside words that would pass, as when a spent balance comes as a 429.
	lasting = pattern(beforeStatus + `(?:40[1234]|413)\b|authenticat|unauthori[sz]ed|(?:invalid|incorrect|missing|no) [\w-]*\s?api.?key|/login|certificate|` +
		`prompt is too long|context.(?:length|window|limit)|request too large|output token (?:maximum|limit)`)
	// These do unless the text also says when they end.
	spent = pattern(`insufficient.(?:quota|credit|balance|fund)|credit balance|out of (?:credits|extra usage)|billing|spend(?:ing)? (?:limit|cap)|exceeded your current quota`)
)

// Read reports whether waiting can mend an error, and when the text says that it
// ends, or else the zero time. A time of day with no zone is taken in now's.
func Read(text string, now time.Time) (passes bool, reset time.Time) {
	text = text[:min(len(text), maxText)]
	reset = resetIn(text, now)
	switch {
	case lasting().MatchString(text):
		return false, time.Time{}
	case spent().MatchString(text):
		return !reset.IsZero(), reset
	case passing().MatchString(text):
		return true, reset
	default:
		return false, time.Time{}
	}
}

// Claude Code goes on soon after a subscription's limit resets, but says so only apart from the error.
var ownRetry = pattern(`hit your [\w -]*limit · resets|(?:continu|resum|retry)\w* automatically|automatically (?:continu|resum|retry)|auto-?(?:continu|resum)|retrying in`)

// AgentRetries reports whether the agent is likely to go on by itself.
func AgentRetries(text string) bool { return ownRetry().MatchString(text[:min(len(text), maxText)]) }

package apierror

import (
	"testing"
	"time"
	_ "time/tzdata"
)

// A Saturday, at 01:00 in the agent's zone.
var now = time.Date(2026, 12, 26, 1, 0, 0, 0, time.FixedZone("", -5*3600))

const person, pause = "person", "pause"

var samples = map[string]string{
	"API Error: Request rejected (429) · This request would exceed your rate limit": pause,
	`429 {"type":"error","error":{"type":"rate_limit_error"}}`:                      pause,
	`API Error: 529 {"type":"overloaded_error"}`:                                    pause,
	"API Error: 500 something broke":                                                pause,
	"exceeded retry limit, last status: 503 Service Unavailable":                    pause,
	"stream disconnected before completion: error sending request for url":          pause,
	"We're currently experiencing high demand, which may cause temporary errors.":   pause,
	"API Error: Unable to connect to API (ECONNRESET)":                              pause,
	"Connection error.":                  pause,
	"terminated":                         pause,
	"terminated\nterminated":             pause,
	"API Error: The operation timed out": pause,

	"API Error: Request rejected (429) · This request would exceed your organization's rate limit of 8,000 output tokens per minute.": pause,

	// As the agents word the scripted model's errors.
	"Failed native model HTTP request: error decoding response body: error reading a body from connection: unexpected EOF during chunk size line": pause,

	`429 {"error":{"message":"Slow down","type":"rate_limit_error"},"request_id":"req_scripted","type":"error"}`:                                                                 pause,
	`529 {"error":{"message":"Overloaded","type":"overloaded_error"},"request_id":"req_scripted","type":"error"}`:                                                                pause,
	`500 {"error":{"message":"Oops","type":"api_error"},"request_id":"req_scripted","type":"error"}`:                                                                             pause,
	"terminated: other side closed (UND_ERR_SOCKET)":                                                                                                                             pause,
	"API Error: Request rejected (429) · Slow down":                                                                                                                              pause,
	"API Error: 529 Overloaded. This is a server-side issue, usually temporary — try again in a moment.":                                                                         pause,
	"API Error: 500 Oops. This is a server-side issue, usually temporary — try again in a moment.":                                                                               pause,
	"API Error: Connection to the API was lost (ECONNRESET). This is usually temporary — try again.":                                                                             pause,
	"You've hit your 5-hour limit · resets 9:19am (UTC)":                                                                                                                         "3h19m0s",
	"Please run /login · API Error: 401 The key has gone bad":                                                                                                                    person,
	`401 {"error":{"message":"The key has gone bad","type":"authentication_error"},"request_id":"req_scripted","type":"error"}`:                                                  person,
	"unexpected status 401 Unauthorized: The key has gone bad, url: http://127.0.0.1:34281/v1/responses":                                                                         person,
	"You’ve hit your usage limit. Upgrade to Pro (https://chatgpt.com/explore/pro), visit https://chatgpt.com/settings/usage to purchase more credits or try again at 10:24 PM.": "21h24m0s",
	"exceeded retry limit, last status: 429 Too Many Requests":                                                                                                                   pause,
	"unexpected status 529 <unknown status code>: Overloaded, url: http://127.0.0.1:40691/v1/responses":                                                                          pause,
	"We’re currently experiencing high demand, which may cause temporary errors.":                                                                                                pause,
	"stream disconnected before completion: Transport error: network error: error decoding response body":                                                                        pause,

	"You've hit your usage limit. Upgrade to Pro, purchase more credits or try again at 9:55 AM.": "8h55m0s",
	"You've hit your usage limit. Try again at 12:10 AM.":                                         pause,
	"You've hit your usage limit. Try again at 11:30 PM.":                                         "22h30m0s",
	"You've hit your usage limit. Try again at Dec 28th, 2026 1:00 PM.":                           "60h0m0s",
	"You've hit your usage limit. Try again in 4 days 2 hours 5 minutes.":                         "98h5m0s",
	"You've hit your limit · resets 9am (Europe/Berlin)":                                          "2h0m0s",
	"You've hit your weekly limit · resets Jan 1, 1am":                                            "144h0m0s",
	"You've hit your weekly limit · resets Mon 12:00am":                                           "47h0m0s",
	"5-hour limit reached ∙ resets 3am":                                                           "2h0m0s",
	"You're out of extra usage · resets 3am":                                                      "2h0m0s",
	"usage limit; it will reset at 06:30 UTC":                                                     "30m0s",
	"usage limit; resets tomorrow at 1am":                                                         "24h0m0s",
	"Claude AI usage limit reached|1798268400":                                                    "1h0m0s",
	`429 {"type":"usage_limit_reached","resets_in_seconds":90}`:                                   "1m30s",
	"rate limit; resets at 2026-12-26T07:00:00Z":                                                  "1h0m0s",
	"Rate limit reached. Please try again in 1m6.5s.":                                             "1m6.5s",
	"Rate limit reached. Please try again in 200ms.":                                              "200ms",
	"rate limit, resets in 2h30m":                                                                 "2h30m0s",
	"usage limit. Try again in ~42 min.":                                                          "42m0s",
	"429 Too Many Requests; Retry-After: 7":                                                       "7s",
	"429, retry after 3 seconds":                                                                  "3s",
	"You exceeded your current quota, check your billing details. Please retry in 20s.":           "20s",
	"rate limit; try again in 99999999999999999999 days":                                          pause,
	"rate limit; try again 3 times":                                                               pause,

	"429 You exceeded your current quota, please check your plan and billing details": person,
	"API Error: 401 authentication_error · Please run /login":                         person,
	"unexpected status 403 Forbidden: connection closed":                              person,
	"Invalid API key":                            person,
	"Credit balance is too low":                  person,
	"prompt is too long: 205000 tokens":          person,
	"429 Request too large for this model":       person,
	"Unable to connect: self-signed certificate": person,
	"the file has 500 lines and 429 errors":      person,
	"something new; try again in 5 minutes":      person,
	"":                                           person,
}

func TestRead(t *testing.T) {
	for text, want := range samples {
		got := pause
		if passes, reset := Read(text, now); !passes {
			got = person
		} else if !reset.IsZero() {
			got = reset.Sub(now).String()
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestAgentRetries(t *testing.T) {
	for text, want := range map[string]bool{
		"Usage limit reached · set to continue automatically at 9:22pm": true,
		"You've hit your 5-hour limit · resets 9:22pm (UTC)":            true,
		"You’ve hit your usage limit. Try again at 9:55 AM.":            false,
		"API Error: Request rejected (429) · You have hit your limit":   false,
	} {
		if AgentRetries(text) != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range samples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if passes, reset := Read(text, now); !reset.IsZero() && (!passes || !reset.After(now) || reset.Sub(now) > furthest) {
			t.Errorf("got %v, %v", passes, reset)
		}
	})
}

package verbs

import (
	"cmp"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"shepherd/internal/ui/demo"
	"shepherd/internal/ui/doctor"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
)

func doctorVerb() verb {
	return verb{
		needs:    needsHome,
		summary:  "Check the home, daemon, settings, tmux and agents",
		details:  "It says how to mend each fault, and exits 1 if there is one. A program that is merely absent is a note. It starts no daemon in your home, but tries a start, a prompt and a close in a throwaway one.",
		examples: []string{"shepherd doctor"},
		run: func(in *invocation) error {
			s, err := session.Open(in.settingFlags()...)
			s.Home = cmp.Or(s.Home, in.Home)
			// An interrupt must not leave the throwaway home's child waiting for ever.
			ctx, stop := signal.NotifyContext(in.ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			findings := doctor.Examine(ctx, s, err)
			if ctx.Err() != nil {
				return errors.New("doctor was interrupted")
			}
			err = showTable(in, findings, func(f doctor.Finding) []string {
				if f.Remedy != "" {
					f.Detail += "; " + f.Remedy
				}
				return []string{string(f.Verdict), f.Subject, f.Detail}
			})
			if err == nil && slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Verdict == doctor.Fault }) {
				return exitStatus(wire.StatusRefused)
			}
			return err
		},
	}
}

func demoVerb() verb {
	return verb{
		needs:    needsNothing,
		summary:  "Take a short tour, with real children in a throwaway home",
		examples: []string{"shepherd demo"},
		run: func(in *invocation) error {
			return demo.Play(in.ctx, os.Stdout, width(os.Stdout), format(os.Stdout))
		},
	}
}

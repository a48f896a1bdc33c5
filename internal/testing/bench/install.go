package main

import "time"

// measureInstall shows what cgo and dynamic linking cost, which a plain go
// install brings wherever there is a C compiler.
func measureInstall(s *site) {
	children := s.size(101, 3)
	plain, release := s.shepherdFrom(s.plain).started(), s.shepherd()
	spawning := func(h shepherd) trial {
		return func() time.Duration { return timed(func() { h.spawn(s.name("child"), sleeper()...) }) }
	}
	times := race(children, spawning(plain), spawning(release))
	compare("Plain go install: spawn", times[0], "release build", times[1], noTarget)
	s.settle()
	times = race(s.commandRounds(), plain.statusline(children), release.statusline(children))
	compare("Plain go install: statusline", times[0], "release build", times[1], noTarget)
	perChild := func(h shepherd) memory { return pss(h.own()...) / memory(children) }
	compare("Plain go install: memory per idle child", perChild(plain), "release build", perChild(release), noTarget)
}

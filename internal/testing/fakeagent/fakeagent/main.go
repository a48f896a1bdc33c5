// Fakeagent is the stand-in agent as a program, for tests of the real binary.
package main

import "shepherd/internal/testing/fakeagent"

func main() { fakeagent.Main() }

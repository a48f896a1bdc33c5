// Shepherd runs coding agents and long commands in terminals of their own, and
// tracks what each process is doing apart from where its task stands.
package main

import (
	"os"

	"shepherd/cmd/internal/verbs"
)

func main() { os.Exit(verbs.Main(os.Args[1:])) }

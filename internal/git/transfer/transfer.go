// Package transfer moves git's objects between two repositories, as a pack and with no refs.
// What comes in is checked as by fsck, so the other side need not be trusted.
package transfer

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"

	"shepherd/internal/git/worktree"
)

const (
	// maxPack bounds what an untrusted machine may send at once.
	maxPack = 2 << 30
	// fewObjects is git's own limit for keeping them loose rather than in a pack.
	fewObjects = 100
	maxTips    = 1000
)

// IsID reports whether text is an object's whole id, and so no name or option.
func IsID(text string) bool {
	_, err := hex.DecodeString(text)
	return err == nil && (len(text) == 40 || len(text) == 64)
}

// Known returns those of the ids that the repository has.
func Known(ctx context.Context, w worktree.Worktree, ids []string) (known []string) {
	ids = slices.DeleteFunc(slices.Clone(ids[:min(len(ids), maxTips)]), func(id string) bool { return !IsID(id) })
	out, _ := w.RunInRepo(ctx, worktree.Call{Stdin: strings.NewReader(lines("", ids)), Env: []string{"GIT_NO_LAZY_FETCH=1"}}, "cat-file", "--batch-check=%(objectname)")
	return slices.DeleteFunc(strings.Split(out, "\n"), func(line string) bool { return !IsID(line) })
}

// Tips are the commits of the newest refs, all of whose history the repository has.
func Tips(ctx context.Context, w worktree.Worktree) []string {
	out, _ := w.RunInRepo(ctx, worktree.Call{}, "for-each-ref", fmt.Sprint("--count=", maxTips), "--sort=-committerdate", "--format=%(objectname)")
	return strings.Fields(out)
}

// HasWhole reports whether the repository has these objects, and all that they lead to.
func HasWhole(ctx context.Context, w worktree.Worktree, ids []string) bool {
	_, err := w.RunInRepo(ctx, worktree.Call{Stdin: strings.NewReader(lines("", ids))}, "rev-list", "--objects", "--quiet", "--stdin", "--not", "--glob=refs/*")
	return err == nil
}

// Pack writes all that the wanted objects lead to, less what those that the other side has do.
func Pack(ctx context.Context, w worktree.Worktree, wanted, had []string, to io.Writer) error {
	call := worktree.Call{Stdin: strings.NewReader(lines("", wanted) + lines("^", Known(ctx, w, had))), Stdout: to}
	_, err := w.RunInRepo(ctx, call, "pack-objects", "--quiet", "--revs", "--thin", "--delta-base-offset", "--stdout")
	return err
}

// Unpack stores what Pack wrote. Only a trusted pack may have faults, as old histories often do.
func Unpack(ctx context.Context, w worktree.Worktree, from io.Reader, trusted bool) error {
	pack, args := bufio.NewReader(from), []string{"index-pack", "--stdin", "--fix-thin"}
	if header, err := pack.Peek(12); err == nil && binary.BigEndian.Uint32(header[8:]) < fewObjects {
		args = []string{"unpack-objects", "-q"}
	}
	if !trusted {
		args = append(args, "--strict", fmt.Sprint("--max-input-size=", maxPack))
	}
	_, err := w.RunInRepo(ctx, worktree.Call{Stdin: pack}, args...)
	return err
}

func lines(prefix string, ids []string) string {
	var text strings.Builder
	for _, id := range ids {
		text.WriteString(prefix + id + "\n")
	}
	return text.String()
}

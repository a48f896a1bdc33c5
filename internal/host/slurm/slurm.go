// Package slurm runs Slurm's own commands: it submits a job, says how jobs stand, and leads into one.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"

	"shepherd/internal/text/plain"
)

// patience is how long a command may take. A busy controller is slow.
const patience = time.Minute

// These bound what a command prints. The first is room for some 200,000 of squeue's lines.
const maxOutput, maxComplaint = 16 << 20, 8 << 10

const maxLog = 1 << 20

// refused are the options that would give a child no job, several, or one that cannot be found.
var refused = []string{
	"--array", "-a", "--wrap", "--requeue", "--wait", "-W", "--test-only", "--clusters", "-M", "--job-name", "-J", "--output", "-o", "--error", "-e", "--export", "--chdir", "-D",
	"--help", "-h", "--usage", "--version", "-V",
}

// Options splits sbatch's as a shell would, and checks them.
func Options(text string) ([]string, error) {
	parser := shellwords.NewParser()
	options, err := parser.Parse(text)
	if err != nil || parser.Position >= 0 {
		return nil, fmt.Errorf("--slurm takes options for sbatch, with their quotes closed and any of ;&|<>() inside quotes, not %.200q", text)
	}
	for i, option := range options {
		name, _, _ := strings.Cut(option, "=")
		if !strings.HasPrefix(option, "--") {
			// Letters that take no value may come first, as in -vW.
			name = option[:min(len(option), 2)]
			if rest := strings.TrimLeft(option, "-HOQsv"); strings.HasPrefix(option, "-") && rest != "" {
				name = "-" + rest[:1]
			}
		}
		// sbatch takes the start of a long option for the whole.
		if at := slices.IndexFunc(refused, func(whole string) bool { return strings.HasPrefix(whole, name) }); at >= 0 && len(name) > len("--") {
			name = refused[at]
		}
		switch {
		case slices.Contains(refused, name):
			return nil, fmt.Errorf("--slurm cannot have %s, as Shepherd makes one job for each child, and names and follows it itself", name)
		case option == "--" || !strings.HasPrefix(option, "-") && (i == 0 || !strings.HasPrefix(options[i-1], "-") || strings.Contains(options[i-1], "=")):
			return nil, fmt.Errorf("--slurm takes only options for sbatch, and %.80q is none; the command goes after --", option)
		}
	}
	return options, nil
}

// Check says whether this machine can submit.
func Check() error {
	if _, err := exec.LookPath("sbatch"); err != nil {
		return errors.New("--slurm needs sbatch, which is not on PATH; name a login node with --host")
	}
	return nil
}

// Submission is a job that runs a shell script.
type Submission struct {
	Name, Script, Dir, Log string
	Options, Env           []string
}

// Submit gives the job's id. It is never requeued, as one that was cut off may still run.
func (s Submission) Submit(ctx context.Context) (id string, err error) {
	ours := []string{"--parsable", "--no-requeue", "--export=ALL", "--job-name=" + s.Name, "--chdir=" + s.Dir, "--output=" + strings.ReplaceAll(s.Log, "%", "%%")}
	out, err := run(ctx, s.Env, s.Script, "sbatch", append(ours, s.Options...)...)
	id, _, _ = strings.Cut(plain.LastLine(out), ";")
	return id, err
}

// Cancel ends the caller's job of that name.
func Cancel(ctx context.Context, env []string, name string) error {
	_, err := run(ctx, env, "", "scancel", "--user="+user(), "--name="+name)
	return err
}

// Enter prepares a command in a running job, with a clean byte stream to it. Its node need take no ssh.
func (j Job) Enter(env []string, command ...string) *exec.Cmd {
	cmd := exec.Command("srun", append([]string{"--overlap", "--jobid=" + j.ID, "--nodelist=" + j.Node, "-N1", "-n1", "--unbuffered", "--quiet"}, command...)...)
	cmd.Env = env
	return cmd
}

func user() string { return fmt.Sprint(os.Getuid()) }

func run(ctx context.Context, env []string, input, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	out, said := head{room: maxOutput}, head{room: maxComplaint}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, strings.NewReader(input), &out, &said, time.Second
	err := cmd.Run()
	switch {
	case out.cut:
		return "", fmt.Errorf("%s printed over %d MiB", program, maxOutput>>20)
	case err != nil && len(said.kept) > 0:
		err = errors.New(plain.Line(string(said.kept)))
	case err != nil:
		err = fmt.Errorf("%s: %w", program, err)
	}
	return string(out.kept), err
}

// head keeps the start of what is written to it.
type head struct {
	room int
	kept []byte
	cut  bool
}

func (h *head) Write(p []byte) (int, error) {
	n := min(len(p), h.room-len(h.kept))
	h.kept, h.cut = append(h.kept, p[:n]...), h.cut || n < len(p)
	return len(p), nil
}

// ReadLog gives the end of a job's own log, which is where Slurm says why it ended the job.
func ReadLog(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	end, _ := io.ReadAll(io.NewSectionReader(file, max(size-maxLog, 0), maxLog))
	return string(end)
}

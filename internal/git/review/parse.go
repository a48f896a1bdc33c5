package review

import (
	"slices"
	"strconv"
	"strings"
)

// parseFiles reads the output of diff-tree -z --numstat.
func parseFiles(out string) []File {
	var files []File
	for record := range strings.SplitSeq(out, "\x00") {
		if fields := strings.SplitN(record, "\t", 3); len(fields) == 3 {
			files = append(files, File{fields[2], lineCount(fields[0]), lineCount(fields[1])})
		}
	}
	return files
}

// lineCount gives 0 for the dash that stands for a binary file's lines.
func lineCount(field string) int {
	count, _ := strconv.Atoi(field)
	return max(count, 0)
}

// parseIDs reads the output of cat-file --batch-check for count names.
func parseIDs(out string, count int) []string {
	ids := make([]string, count)
	for i := range ids {
		var line string
		if line, out, _ = strings.Cut(out, "\n"); !strings.Contains(line, " ") {
			ids[i] = line
		}
	}
	return ids
}

// parseChangedPaths reads the output of diff-tree --stdin, which repeats each of its lines before that line's paths.
func parseChangedPaths(out string, lines []string) [][]string {
	out += "\n" // the last one was trimmed
	changed := make([][]string, len(lines))
	for i, line := range lines {
		for out = strings.TrimPrefix(out, line); i == len(lines)-1 || !strings.HasPrefix(out, lines[i+1]); {
			name, rest, found := strings.Cut(out, "\x00")
			if !found {
				break
			}
			changed[i], out = append(changed[i], name), rest
		}
	}
	return changed
}

// parseConflicts reads the output of merge-tree -z --name-only, and says of each path whether a conflict names it.
func parseConflicts(out string) map[string]bool {
	// After the files, each message is a count, that many paths, a kind and a text.
	named, fields := map[string]bool{}, strings.Split(out, "\x00")
	for fields = fields[slices.Index(fields, "")+1:]; len(fields) > 0; {
		n, err := strconv.Atoi(fields[0])
		if err != nil || n < 0 || n > len(fields)-3 {
			break
		}
		for _, name := range fields[1 : n+1] {
			named[name] = named[name] || strings.HasPrefix(fields[n+1], "CONFLICT")
		}
		fields = fields[n+3:]
	}
	return named
}

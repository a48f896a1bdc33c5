package worktree

import (
	"fmt"
	"slices"
	"strings"
)

// gitEnv keeps what finds git's programs and configuration, and is no secret.
func gitEnv(environ []string) []string {
	names := []string{
		"HOME", "PATH", "TMPDIR", "XDG_CONFIG_HOME", "SSH_AUTH_SOCK", "DEVELOPER_DIR",
		"GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_LFS_SKIP_SMUDGE",
	}
	var kept []string
	values := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if values[name] = value; slices.Contains(names, name) {
			kept = append(kept, entry)
		}
	}
	// Of the settings that variables give, these decide what a look sees.
	settings := []string{"safe.directory", "core.excludesfile", "core.attributesfile", "core.autocrlf", "core.eol", "core.filemode", "core.symlinks"}
	var count, n int
	_, _ = fmt.Sscan(values["GIT_CONFIG_COUNT"], &count)
	for i := range min(count, len(environ)) {
		if key := values[fmt.Sprint("GIT_CONFIG_KEY_", i)]; slices.Contains(settings, strings.ToLower(key)) {
			kept = append(kept, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, values[fmt.Sprint("GIT_CONFIG_VALUE_", i)]))
			n++
		}
	}
	if n > 0 {
		kept = append(kept, fmt.Sprint("GIT_CONFIG_COUNT=", n))
	}
	return kept
}

// environment lacks GIT_DIR and its kind, which would point every call at another
// repository or index, or change what its arguments mean.
func (w Worktree) environment() []string {
	if w.Environ == nil {
		return append([]string{}, w.Env...)
	}
	dropped := []string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_NAMESPACE",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
		"GIT_CONFIG", "GIT_DIFF_OPTS", "GIT_REFLOG_ACTION",
		"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
	}
	return slices.DeleteFunc(slices.Clone(w.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(dropped, name)
	})
}

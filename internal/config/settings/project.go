package settings

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/config/trust"
	"shepherd/internal/git/worktree"
)

// Project is the tree that a command runs in. The zero value is no project.
type Project struct {
	// Root identifies the project. In git it is the top of the main checkout,
	// from any of its worktrees; elsewhere, the nearest folder that holds
	// settings or definitions.
	Root string
	// Dirs are the folders that may hold the project's files, nearest first. A
	// worktree's are followed by the main checkout's, where untracked ones are.
	Dirs []string
}

// OwnDirs leaves out those in a worktree that Shepherd made, where a child may have written.
func (p Project) OwnDirs() []string {
	return slices.DeleteFunc(slices.Clone(p.Dirs), func(dir string) bool {
		_, childs := worktree.Owner(checkoutOf(dir))
		return childs
	})
}

// AgentFolders names the folders, in order of precedence, that hold a
// project's "agents" and "skills".
func AgentFolders() []string { return []string{".shepherd", ".agents", ".claude", ".pi"} }

func findProject(dir, home string) Project {
	if dir == "" {
		return Project{}
	}
	// Trust is recorded by root, so every way to a folder must give the same one.
	dir, home = resolved(dir), resolved(home)
	var dirs []string
	for ; ; dir = filepath.Dir(dir) {
		if dir == home {
			// The other agent folders here, and a repository of dotfiles, are the user's.
			if holdsShepherdFiles(dir) {
				dirs = append(dirs, dir)
			}
			break
		}
		dirs = append(dirs, dir)
		if main, ok := mainCheckout(dir); ok {
			return repositoryProject(dirs, main)
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if i := slices.IndexFunc(dirs, holdsProjectFiles); i >= 0 {
		return Project{dirs[i], dirs[i : i+1]}
	}
	return Project{}
}

// Checkout is the top of the git checkout that a folder is in, or "". A repository of dotfiles in the user's home is none.
func Checkout(dir string, getenv func(string) string) string {
	dir = resolved(dir)
	if top := checkoutOf(dir); top != resolved(getenv("HOME")) || top == dir {
		if project, ours := worktree.Owner(top); ours {
			return project
		}
		return top
	}
	return ""
}

// Repository gives the top of the checkout that a folder is in, and that of its main checkout. Outside git, both are the folder.
func Repository(dir string) (top, main string) {
	if top = checkoutOf(dir); top == "" {
		return dir, dir
	}
	main, _ = mainCheckout(top)
	return top, main
}

func checkoutOf(dir string) string {
	for ; !exists(filepath.Join(dir, ".git")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

// repositoryProject takes the folders from the caller's up to its checkout's top.
func repositoryProject(dirs []string, main string) Project {
	project := Project{main, dirs}
	if top := dirs[len(dirs)-1]; top != main {
		for _, dir := range dirs {
			project.Dirs = append(project.Dirs, filepath.Join(main, strings.TrimPrefix(dir, top)))
		}
	}
	return project
}

// mainCheckout reports whether dir is the top of a git checkout, and returns
// the main checkout if it is a linked worktree, or else dir.
func mainCheckout(dir string) (string, bool) {
	link := filepath.Join(dir, ".git")
	info, err := os.Stat(link)
	if err != nil {
		return "", false
	}
	if info.IsDir() {
		return dir, true
	}
	admin := pathIn(link, "gitdir:")
	// Anyone can write a .git file. Only a worktree that the repository points
	// back to may share its trust.
	if admin == "" || pathIn(filepath.Join(admin, "gitdir"), "") != link {
		return dir, true
	}
	common := filepath.Dir(filepath.Dir(admin))
	if filepath.Base(common) != ".git" {
		return dir, true
	}
	return filepath.Dir(common), true
}

// pathIn returns the path that one of git's pointer files holds, or "".
func pathIn(file, prefix string) string {
	content, err := trust.ReadText(file)
	if err != nil {
		return ""
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(content), prefix))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return resolved(path)
}

func holdsShepherdFiles(dir string) bool {
	return slices.ContainsFunc([]string{fileName, "agents", "harnesses"}, func(name string) bool { return exists(filepath.Join(dir, ".shepherd", name)) })
}

func holdsProjectFiles(dir string) bool {
	return holdsShepherdFiles(dir) || slices.ContainsFunc(AgentFolders(), func(folder string) bool {
		return exists(filepath.Join(dir, folder, "agents"))
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}

//go:build compat

package compat

import (
	"bytes"
	"errors"
	"fmt"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

func TestGoAPI(t *testing.T) {
	t.Parallel()
	released, now := release.writeAPI(t), today.writeAPI(t)
	if len(released) == 0 {
		t.Fatal("found no public package in the release")
	}
	for path, file := range released {
		if now[path] == "" {
			t.Errorf("package %s is gone", path)
			continue
		}
		// apidiff exits 0 whatever it finds.
		if report, err := exec.Command(*apidiff, "-incompatible", file, now[path]).CombinedOutput(); err != nil || len(report) > 0 {
			t.Errorf("apidiff of package %s (error: %v):\n%s", path, err, report)
		}
	}
}

// writeAPI writes each public package as "apidiff -w" does, and returns the files by import path.
func (v version) writeAPI(t *testing.T) map[string]string {
	all, err := v.packages()
	check(t, err)
	files := map[string]string{}
	for _, p := range all {
		if isPublic(p.Types) {
			data := bytes.NewBufferString(p.PkgPath + "\n")
			check(t, gcexportdata.Write(data, p.Fset, p.Types))
			files[p.PkgPath] = filepath.Join(t.TempDir(), p.Name)
			check(t, os.WriteFile(files[p.PkgPath], data.Bytes(), 0o600))
		}
	}
	return files
}

func isInternal(p *types.Package) bool {
	return p != nil && slices.Contains(strings.Split(p.Path(), "/"), "internal")
}

func isPublic(p *types.Package) bool { return !isInternal(p) && p.Name() != "main" }

// loadPackages type-checks a module from its sources, so that unexported types are seen too.
func loadPackages(dir string) ([]*packages.Package, error) {
	all, err := packages.Load(&packages.Config{
		Dir: dir, BuildFlags: []string{"-buildvcs=false"}, Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax,
	}, "./...")
	for _, p := range all {
		for _, fault := range p.Errors {
			err = errors.Join(err, fault)
		}
		if isPublic(p.Types) {
			adoptAliasedTypes(p.Types)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", dir, err)
	}
	return all, nil
}

// adoptAliasedTypes makes "type T = internal.U" read as if p declared T itself. Otherwise
// apidiff takes the move for a change of type, and never compares the fields and methods.
func adoptAliasedTypes(p *types.Package) {
	for _, name := range p.Scope().Names() {
		alias, isType := p.Scope().Lookup(name).(*types.TypeName)
		if !isType || !alias.Exported() {
			continue
		}
		if target, ok := types.Unalias(alias.Type()).(*types.Named); ok && isInternal(target.Obj().Pkg()) {
			// Overwriting the names in place reaches every signature that uses them.
			*target.Obj() = *types.NewTypeName(alias.Pos(), p, name, target.Origin())
			*alias = *types.NewTypeName(alias.Pos(), p, "aliasOf"+name, alias.Type())
		}
	}
}

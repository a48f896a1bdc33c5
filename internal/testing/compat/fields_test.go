//go:build compat

package compat

import (
	"cmp"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// structure is the JSON that a struct type can give.
type structure struct {
	name   string
	fields facts
	// always lists the paths that are never left out of the object that holds them.
	always map[string]bool
}

// count is the number of paths, without the object itself.
func (s structure) count() int { return len(s.fields) - 1 }

// compareDeclaredFields covers the fields that no scenario shows, such as an agent's tokens. It
// finds the struct behind each printed object by its fields, so types may move and change names.
func compareDeclaredFields(t *testing.T, released, now map[string]step) {
	oldTypes, newTypes := release.structures(t), today.structures(t)
	compared := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(released)) {
		oldFits, newFits := fitting(oldTypes, released[name].itemShape), fitting(newTypes, now[name].itemShape)
		if len(oldFits) == 0 {
			continue // it printed no object, or one whose type has no name
		}
		old := slices.MinFunc(oldFits, func(a, b structure) int { return cmp.Compare(len(a.fields), len(b.fields)) })
		if old.count() == 1 {
			continue // a lone field, such as text, fits unrelated structs too
		}
		if len(newFits) == 0 {
			// If the step showed every field, they have been compared already.
			if len(old.fields.lostIn(released[name].itemShape)) > 0 {
				t.Errorf("%s printed a %s, and no struct fits what it prints now", name, old.name)
			}
			continue
		}
		successor := old.successor(newFits)
		if pair := old.name + ", now " + successor.name; !compared[pair] {
			compared[pair] = true
			t.Logf("%s prints %s, with %d fields", name, pair, old.count())
			for _, loss := range old.lostIn(successor) {
				t.Errorf("%s: %s", old.name, loss)
			}
		}
	}
	if len(compared) == 0 {
		t.Fatal("found no struct of the release to compare")
	}
}

// successor picks the struct of the same name, or else the one that loses least.
func (s structure) successor(candidates []structure) structure {
	if at := slices.IndexFunc(candidates, func(c structure) bool { return c.name == s.name }); at >= 0 {
		return candidates[at]
	}
	return slices.MinFunc(candidates, func(a, b structure) int { return cmp.Compare(len(s.lostIn(a)), len(s.lostIn(b))) })
}

func (s structure) lostIn(now structure) []string {
	lost := s.fields.lostIn(now.fields)
	for _, path := range slices.Sorted(maps.Keys(s.always)) {
		if now.fields[path] != "" && !now.always[path] {
			lost = append(lost, path+" may now be absent")
		}
	}
	return lost
}

// fitting returns the structs that could have given what was seen: they have all of its fields, and always print no other.
func fitting(all []structure, seen facts) []structure {
	return slices.DeleteFunc(slices.Clone(all), func(s structure) bool {
		for path := range s.always {
			if strings.Count(path, ".") == 1 && seen[path] == "" {
				return true
			}
		}
		return len(seen) == 0 || len(seen.lostIn(s.fields)) > 0
	})
}

// structures lists the product's named structs.
func (v version) structures(t *testing.T) (all []structure) {
	loaded, err := v.packages()
	check(t, err)
	for _, p := range loaded {
		for _, name := range p.Types.Scope().Names() {
			declared, isType := p.Types.Scope().Lookup(name).(*types.TypeName)
			if !isType || strings.Contains(p.PkgPath, "/testing/") {
				continue
			}
			if _, isStruct := declared.Type().Underlying().(*types.Struct); isStruct {
				s := structure{p.Name + "." + name, facts{}, map[string]bool{}}
				s.addType("", declared.Type(), nil)
				all = append(all, s)
			}
		}
	}
	return all
}

// addType follows the rules of encoding/json. Enclosing holds the types above, to stop at a cycle.
func (s structure) addType(path string, t types.Type, enclosing []types.Type) {
	if slices.Contains(enclosing, t) {
		return
	}
	enclosing = append(enclosing, t)
	if method, _, _ := types.LookupFieldOrMethod(t, true, nil, "MarshalText"); method != nil {
		s.fields[path] = "a string"
		return
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		s.addType(path, t.Elem(), enclosing)
	case *types.Struct:
		s.fields[path] = "an object"
		s.addFields(path, t, false, enclosing)
	case *types.Map:
		s.fields[path] = "an object"
	case *types.Slice:
		if types.Identical(t.Elem(), types.Typ[types.Byte]) {
			s.fields[path] = "a string"
			return
		}
		s.fields[path] = "an array"
		s.addType(path+"[]", t.Elem(), enclosing)
	case *types.Basic:
		switch {
		case t.Info()&types.IsString != 0:
			s.fields[path] = "a string"
		case t.Info()&types.IsBoolean != 0:
			s.fields[path] = "a boolean"
		default:
			s.fields[path] = "a number"
		}
	}
}

// addFields takes all the fields for optional if the struct is embedded by a pointer.
func (s structure) addFields(path string, t *types.Struct, optional bool, enclosing []types.Type) {
	for i := range t.NumFields() {
		field, tag := t.Field(i), reflect.StructTag(t.Tag(i)).Get("json")
		name, options, _ := strings.Cut(tag, ",")
		target := field.Type()
		pointer, isPointer := target.(*types.Pointer)
		if isPointer {
			target = pointer.Elem()
		}
		switch embedded, isStruct := target.Underlying().(*types.Struct); {
		case tag == "-":
		case field.Embedded() && isStruct && name == "":
			s.addFields(path, embedded, optional || isPointer, enclosing)
		case field.Exported():
			at := path + "." + cmp.Or(name, field.Name())
			s.addType(at, target, enclosing)
			if slices.Contains(strings.Split(options, ","), "string") {
				s.fields[at] = "a string"
			}
			if !optional && !strings.Contains(options, "omit") {
				s.always[at] = true
			}
		}
	}
}

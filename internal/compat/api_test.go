package compat

import (
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/sessgit/sessgit/"

func TestGeneratedListingLosesNoPublicName(t *testing.T) {
	config := &packages.Config{Mode: packages.NeedName | packages.NeedFiles | packages.NeedTypes, Dir: "../.."}
	loaded, err := packages.Load(config, "./fork/...", "./journal/...", "./repo/...", "./session/...", "./snapshot/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("cannot load the public packages: ", err)
	}
	var offered []string
	for _, pkg := range loaded {
		for _, file := range pkg.GoFiles {
			_, _ = os.Stat(file) // go test then runs this again when the file changes.
		}
		for _, name := range pkg.Types.Scope().Names() {
			if object := pkg.Types.Scope().Lookup(name); object.Exported() {
				offered = append(offered, describe(object)...)
			}
		}
	}
	for _, line := range offered {
		if strings.Contains(line, "internal/") || strings.Contains(line, "github.com") {
			t.Errorf("a public name exposes a type that is not ours to promise: %s", line)
		}
	}
	Promised(t, "testdata/api.txt", offered)
}

func qualify(pkg *types.Package) string { return strings.TrimPrefix(pkg.Path(), module) }

// spell writes a type. It leaves out the names of a function's own parameters, which are no promise.
func spell(typ types.Type) string {
	if f, ok := typ.(*types.Signature); ok {
		typ = types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
	}
	return types.TypeString(typ, qualify)
}

func unnamed(list *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range list.Variables() {
		vars = append(vars, types.NewParam(0, nil, "", v.Type()))
	}
	return types.NewTuple(vars...)
}

func describe(object types.Object) []string {
	name := qualify(object.Pkg()) + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprint(name, " const ", spell(object.Type()), " = ", object.Val())}
	case *types.TypeName:
		return describeType(name, object.Type())
	}
	return []string{name + " " + spell(object.Type())}
}

// describeType gives an interface as one line, since a new method would break its implementers.
func describeType(name string, typ types.Type) []string {
	lines := []string{name + " type " + spell(typ.Underlying())}
	if fields, ok := typ.Underlying().(*types.Struct); ok {
		lines = []string{name + " type struct"}
		for i := range fields.NumFields() {
			if field := fields.Field(i); field.Exported() {
				lines = append(lines, strings.TrimSpace(fmt.Sprint(name, ".", field.Name(), " ", spell(field.Type()), " ", fields.Tag(i))))
			}
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		if m := method.Obj(); m.Exported() {
			lines = append(lines, name+"."+m.Name()+" "+spell(m.Type()))
		}
	}
	return lines
}

// complaints stands in for a test, to see what a check reports.
type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func TestARemovalFailsTheCheck(t *testing.T) {
	path := filepath.Join(t.TempDir(), "listing")
	if err := os.WriteFile(path, []byte("a\nb\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	check := &complaints{TB: t}
	if Promised(check, path, []string{"a", "c"}); !strings.HasSuffix(check.text, "removed or changed: b") {
		t.Fatalf("the check said %q", check.text)
	}
}

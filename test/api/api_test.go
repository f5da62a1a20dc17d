// Package api holds the public packages to the names in testdata/names.txt.
package api

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite testdata/names.txt")

func TestThePublicNamesAreThoseListed(t *testing.T) {
	const list = "testdata/names.txt"
	names := slices.Concat(namesUnder(t, "../../modules"), namesUnder(t, "../../runtime"))
	slices.Sort(names)
	if *update {
		if err := os.WriteFile(list, []byte(strings.Join(names, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	listed, err := os.ReadFile(list)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Fields(string(listed)), names); diff != "" {
		t.Errorf("the public API changed (-listed +found):\n%s\nWhat only the runtime or a built-in plugin needs belongs in an internal package. "+
			"If the change is meant, run this test with -update, and describe it in CHANGELOG.md.", diff)
	}
}

// namesUnder lists what the packages under root export, as package.Name and package.Type.Member.
func namesUnder(t *testing.T, root string) (names []string) {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "internal", entry.Name() == "testdata":
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go"), strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, name := range exportsOf(file) {
			names = append(names, file.Name.Name+"."+name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func exportsOf(file *ast.File) (names []string) {
	add := func(owner string, idents ...*ast.Ident) {
		for _, ident := range idents {
			if ident.IsExported() && (owner == "" || ast.IsExported(owner)) {
				names = append(names, strings.TrimPrefix(owner+"."+ident.Name, "."))
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			add(receiverOf(node), node.Name)
		case *ast.ValueSpec:
			add("", node.Names...)
		case *ast.TypeSpec:
			add("", node.Name)
			for _, member := range membersOf(node.Type) {
				add(node.Name.Name, member.Names...)
			}
		default:
			return true
		}
		return false
	})
	return names
}

func receiverOf(function *ast.FuncDecl) string {
	if function.Recv == nil {
		return ""
	}
	name, _, _ := strings.Cut(types.ExprString(function.Recv.List[0].Type), "[")
	return strings.TrimPrefix(name, "*")
}

func membersOf(typ ast.Expr) []*ast.Field {
	switch typ := typ.(type) {
	case *ast.StructType:
		return typ.Fields.List
	case *ast.InterfaceType:
		return typ.Methods.List
	}
	return nil
}

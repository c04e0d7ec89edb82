package apply

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These tests hold the package to its promise: no write to a Release's objects can pass by Writer.send.

// parsePackage returns the files of a directory, other than its tests.
func parsePackage(t *testing.T, dir string) (*token.FileSet, []*ast.File) {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil || len(names) == 0 {
		t.Fatalf("found no Go file in %s: %v", dir, err)
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return positions, files
}

func TestPackageWorkCanOnlyRead(t *testing.T) {
	const clientPath = "sigs.k8s.io/controller-runtime/pkg/client"
	// What is not listed here fails the test, so that a new way to write has to be thought about.
	readOnly := []string{
		"Reader", "Object", "ObjectList", "ObjectKey", "ObjectKeyFromObject", "IgnoreNotFound",
		"InNamespace", "MatchingFields", "MatchingLabels", "MatchingLabelsSelector", "Limit", "Continue",
	}
	reachesAServer := func(path string) bool {
		for _, prefix := range []string{"k8s.io/client-go/", "sigs.k8s.io/controller-runtime", "net/http"} {
			if strings.HasPrefix(path, prefix) {
				return !strings.HasPrefix(path, "k8s.io/client-go/applyconfigurations/")
			}
		}
		return strings.HasSuffix(path, "/internal/kube")
	}
	positions, files := parsePackage(t, "../work")
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.ImportSpec:
				path, _ := strconv.Unquote(node.Path.Value)
				if reachesAServer(path) && (path != clientPath || node.Name != nil) {
					t.Errorf("%s: imports %s", positions.Position(node.Pos()), path)
				}
			case *ast.SelectorExpr:
				if types.ExprString(node.X) == "client" && !slices.Contains(readOnly, node.Sel.Name) {
					t.Errorf("%s: uses client.%s", positions.Position(node.Pos()), node.Sel.Name)
				}
			}
		}
	}
}

func TestNothingExportedHandsOutAClientThatCanWrite(t *testing.T) {
	visited := map[reflect.Type]bool{}
	var visit func(path string, typ reflect.Type)
	visit = func(path string, typ reflect.Type) {
		if visited[typ] {
			return
		}
		visited[typ] = true
		if typ.Implements(reflect.TypeFor[client.Writer]()) || typ == reflect.TypeFor[rest.Config]() {
			t.Errorf("%s is a %s", path, typ)
		}
		for method := range typ.Methods() {
			visit(path+"."+method.Name, method.Type)
		}
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map, reflect.Chan:
			visit(path, typ.Elem())
		case reflect.Func:
			for result := range typ.Outs() {
				visit(path+"()", result)
			}
		case reflect.Struct:
			for field := range typ.Fields() {
				if field.IsExported() {
					visit(path+"."+field.Name, field.Type)
				}
			}
		}
	}
	visit("Member", reflect.TypeFor[*Member]())
	if !visited[reflect.TypeFor[*Writer]()] || !visited[reflect.TypeFor[*Store]()] {
		t.Error("the walk has not reached the Writer and the Store")
	}
	if _, writes := (&Member{}).Reader(Rights{}).(client.Writer); writes {
		t.Error("a type assertion turns the reader into a writer")
	}
}

func TestEveryWriteOfAReleasesObjectIsInsideSend(t *testing.T) {
	positions, files := parsePackage(t, ".")
	writes := 0
	for _, file := range files {
		ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
			selector, ok := node.(*ast.SelectorExpr)
			if !ok {
				return true
			}
			if isInSend(stack) && isWriteVerb(selector.Sel.Name) {
				writes++
			}
			if !isAllowed(selector, stack) {
				t.Errorf("%s: %s passes by send", positions.Position(node.Pos()), types.ExprString(selector))
			}
			return true
		})
	}
	if writes == 0 {
		t.Error("found no write inside send")
	}
}

func isWriteVerb(name string) bool {
	_, writes := reflect.TypeFor[client.Writer]().MethodByName(name)
	return writes || name == "Status" || name == "SubResource"
}

// isAllowed reports whether a selector may stand where it does. stack holds the nodes around it, from the file down.
func isAllowed(selector *ast.SelectorExpr, stack []ast.Node) bool {
	function, from := enclosingFunction(stack), types.ExprString(selector.X)
	switch name := selector.Sel.Name; {
	case name == "as":
		return function == "Writer.send" || function == "reader.Get" || function == "reader.List"
	case name == "own":
		// The agent's own client is passed on only to the Store, and to send for a Domain with all rights.
		use, isCalled := stack[len(stack)-1].(*ast.SelectorExpr)
		return (isCalled && !isWriteVerb(use.Sel.Name)) || function == "Member.as" || function == "Member.Release"
	case name == "client":
		// The record and its inventory are the fence itself, and no Release's objects.
		return strings.HasPrefix(function, "Store.") || strings.HasPrefix(function, "inventories.")
	case isWriteVerb(name) && !slices.Contains([]string{"w", "client", "slices"}, from):
		// Nothing can be selected from a method, so this is an object's field, as in review.Status.UserInfo.
		_, isField := stack[len(stack)-1].(*ast.SelectorExpr)
		return isField || isInSend(stack) || from == "s.client" || from == "b.client"
	}
	return true
}

// enclosingFunction returns "<receiver type>.<name>" of the method that a node is in, or "".
func enclosingFunction(stack []ast.Node) string {
	for _, node := range stack {
		if function, ok := node.(*ast.FuncDecl); ok && function.Recv != nil {
			return strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*") + "." + function.Name.Name
		}
	}
	return ""
}

func isInSend(stack []ast.Node) bool {
	return slices.ContainsFunc(stack, func(node ast.Node) bool {
		call, ok := node.(*ast.CallExpr)
		return ok && types.ExprString(call.Fun) == "w.send"
	})
}

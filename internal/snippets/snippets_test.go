package snippets_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/machinegraph/machinegraph/internal/snippets"
)

// checker type-checks snippets against the compiled packages, which needs no link.
type checker struct {
	files    *token.FileSet
	importer types.Importer
	given    *ast.File
	imports  string
}

func newChecker(t *testing.T) checker {
	if testing.Short() {
		t.Skip("it needs the SDKs built without the race detector")
	}
	c := checker{files: token.NewFileSet(), imports: read(t, "testdata/imports.go")}
	var err error
	if c.given, err = parser.ParseFile(c.files, "testdata/given.go", nil, 0); err != nil {
		t.Fatal(err)
	}
	c.importer = importer.ForCompiler(c.files, "gc", func(path string) (io.ReadCloser, error) {
		list := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", path)
		list.Stderr = t.Output()
		file, err := list.Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
	return c
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// check takes aws for the SDK's package or for ours, whichever fits.
func (c checker) check(page string, s snippets.Snippet) error {
	sdks := strings.Replace(c.imports, "machinegraph/machinegraph/providers/aws", "aws/aws-sdk-go-v2/aws", 1)
	if c.checkWith(sdks, page, s) == nil {
		return nil
	}
	return c.checkWith(c.imports, page, s)
}

func (c checker) checkWith(imports, page string, s snippets.Snippet) error {
	code := fmt.Sprintf("//line /%s:%d\n%s", page, s.Line, s.Code)
	if strings.HasPrefix(s.Code, "package ") { // A whole file takes nothing as given.
		file, err := parser.ParseFile(c.files, "", code, 0)
		if err == nil {
			_, err = (&types.Config{Importer: c.importer}).Check("snippet", c.files, []*ast.File{file}, nil)
		}
		return err
	}
	// Any other snippet is declarations, or else statements.
	file, err := parser.ParseFile(c.files, "", imports+code, 0)
	if err != nil {
		if file, err = parser.ParseFile(c.files, "", imports+"func _() (_ error) {\n"+code+"return\n}", 0); err != nil {
			return err
		}
	}
	var errs []error
	config := types.Config{Importer: c.importer, Error: func(err error) {
		// A snippet may stop before it uses what it has made.
		if !strings.Contains(err.Error(), "and not used") {
			errs = append(errs, err)
		}
	}}
	_, _ = config.Check("snippet", c.files, []*ast.File{c.given, file}, nil) // Error has seen them all.
	return errors.Join(errs...)
}

const root = "../../"

func pages(t *testing.T) []string {
	all, err := fs.Glob(os.DirFS(root), "*.md")
	if err := errors.Join(err, fs.WalkDir(os.DirFS(root), "docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			all = append(all, path)
		}
		return err
	})); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestSnippetsCompile(t *testing.T) {
	c, found := newChecker(t), 0
	for _, page := range pages(t) {
		for _, s := range snippets.In(read(t, root+page)) {
			found++
			if err := c.check(page, s); err != nil {
				t.Errorf("%v\nWhat a snippet takes as given is in internal/snippets/testdata.", err)
			}
		}
	}
	if t.Logf("%d snippets", found); found == 0 {
		t.Error("no snippet was found")
	}

	for _, wrong := range []string{"engine.Stop(ctx, machine)", "engine.Step(machine)", "unknown()", "aws.Neither()", "if {", "func f() int {}", "package p; var _ = engine"} {
		if found := snippets.In("text\n  ```go\n" + wrong + "\n  ```\n"); len(found) != 1 || c.check("wrong.md", found[0]) == nil {
			t.Errorf("%s passes", wrong)
		}
	}
}

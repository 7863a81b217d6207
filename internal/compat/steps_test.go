package compat

import (
	"go/ast"
	"go/types"
	"regexp"
	"testing"

	"golang.org/x/tools/go/packages"
)

// harmless matches the functions that are right to call after a failure.
var harmless = regexp.MustCompile(`(^|\.)(Close|Err|Cause|Errorf|[cC]heck([A-Z]\w*)?)$`)

// cmp.Or and errors.Join read as if they stopped at the first error, but all their
// arguments are evaluated. Join(err, cleanUp()) is the one way to go on regardless.
func TestNoStepRunsAsAnArgumentAfterAFailure(t *testing.T) {
	errorType := types.Universe.Lookup("error").Type()
	for _, pkg := range loadAll(t, packages.NeedSyntax|packages.NeedTypes|packages.NeedTypesInfo) {
		for expr, value := range pkg.TypesInfo.Types {
			if call, ok := expr.(*ast.CallExpr); ok && types.Identical(value.Type, errorType) {
				if step := stepAfterFailure(call); step != nil {
					t.Errorf("%s: %s runs even if an earlier argument is an error", pkg.Fset.Position(step.Pos()), types.ExprString(step))
				}
			}
		}
	}
}

func stepAfterFailure(call *ast.CallExpr) ast.Expr {
	name := types.ExprString(call.Fun)
	if name != "cmp.Or" && name != "errors.Join" {
		return nil
	}
	mayHaveFailed := false
	for _, arg := range call.Args {
		inner, isCall := arg.(*ast.CallExpr)
		isStep := isCall && !harmless.MatchString(types.ExprString(inner.Fun))
		if isStep && mayHaveFailed {
			return arg
		}
		mayHaveFailed = mayHaveFailed || isStep || name == "cmp.Or"
	}
	return nil
}

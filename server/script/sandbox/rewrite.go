package sandbox

import (
	"slices"
	"strconv"

	"github.com/yuin/gopher-lua/ast"
)

// shortStringBytes is the longest string that compares or hashes in about one step.
const shortStringBytes = 256

// rewriter turns the operators that need metering or mending into calls of those in operators.go.
type rewriter struct {
	depth     int
	constants map[string]bool // of the current function
	searches  int
	err       error
}

func at[Node ast.PositionHolder](from ast.PositionHolder, node Node) Node {
	node.SetLine(from.Line())
	node.SetLastLine(from.LastLine())
	return node
}

func name(from ast.PositionHolder, text string) ast.Expr {
	return at(from, &ast.IdentExpr{Value: text})
}

// single keeps a call or "..." to its first value.
func single(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = true
	case *ast.Comma3Expr:
		e.AdjustRet = true
	}
	return e
}

func (r *rewriter) operator(from ast.PositionHolder, operator string, args ...ast.Expr) ast.Expr {
	r.constant(operator)
	single(args[len(args)-1])
	return at(from, &ast.FuncCallExpr{Func: name(from, operator), Args: args, AdjustRet: true})
}

func (r *rewriter) statement(from ast.PositionHolder, operator string, args ...ast.Expr) ast.Stmt {
	return at(from, &ast.FuncCallStmt{Expr: r.operator(from, operator, args...)})
}

func (r *rewriter) constant(text string) {
	r.constants[text] = true
	if r.searches += len(r.constants); r.searches > maxConstantSearches {
		r.err = errTooComplex
	}
}

func (r *rewriter) enter() bool {
	if r.depth++; r.depth > maxSyntaxDepth {
		r.err = errTooDeep
	}
	return r.err == nil
}

func (r *rewriter) leave() { r.depth-- }

func (r *rewriter) block(statements []ast.Stmt) (out []ast.Stmt) {
	if !r.enter() {
		return nil
	}
	defer r.leave()
	for _, s := range statements {
		out = append(out, r.rewrite(s)...)
	}
	return out
}

func (r *rewriter) rewrite(statement ast.Stmt) []ast.Stmt {
	switch s := statement.(type) {
	case *ast.AssignStmt:
		statement = r.assignment(s)
	case *ast.LocalAssignStmt:
		if len(s.Names) == 1 && len(s.Exprs) == 1 {
			if f, ok := s.Exprs[0].(*ast.FunctionExpr); ok { // wrapped, it could not call itself
				r.function(f)
				return []ast.Stmt{s, r.statement(s, opMade, name(s, s.Names[0]))}
			}
		}
		r.list(s.Exprs)
	case *ast.FuncDefStmt:
		target := s.Name.Func
		if target == nil {
			target = at(s, &ast.AttrGetExpr{Object: s.Name.Receiver, Key: at(s, &ast.StringExpr{Value: s.Name.Method})})
			s.Func.ParList.Names = slices.Insert(s.Func.ParList.Names, 0, "self")
		}
		statement = r.assignment(at(s, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{s.Func}}))
	case *ast.FuncCallStmt:
		s.Expr = r.expression(s.Expr)
	case *ast.DoBlockStmt:
		s.Stmts = r.block(s.Stmts)
	case *ast.WhileStmt:
		s.Condition, s.Stmts = r.expression(s.Condition), r.block(s.Stmts)
	case *ast.RepeatStmt:
		s.Condition, s.Stmts = r.expression(s.Condition), r.block(s.Stmts)
	case *ast.IfStmt:
		s.Condition, s.Then, s.Else = r.expression(s.Condition), r.block(s.Then), r.block(s.Else)
	case *ast.NumberForStmt:
		s.Init, s.Limit, s.Step, s.Stmts = r.bound(s.Init), r.bound(s.Limit), r.bound(s.Step), r.block(s.Stmts)
	case *ast.GenericForStmt:
		// gopher-lua leaves the iterator's state as it finds it, if the list is short.
		if r.list(s.Exprs); !isMultiple(s.Exprs[len(s.Exprs)-1]) {
			for len(s.Exprs) < 3 {
				s.Exprs = append(s.Exprs, at(s, &ast.NilExpr{}))
			}
		}
		s.Stmts = r.block(s.Stmts)
	case *ast.ReturnStmt:
		if r.list(s.Exprs); len(s.Exprs) > 1 {
			s.Exprs[len(s.Exprs)-1] = spread(s.Exprs[len(s.Exprs)-1])
		}
	case *ast.GotoStmt, *ast.LabelStmt:
		r.err = errGoto
	}
	return []ast.Stmt{statement}
}

// assignment evaluates everything into temporaries first, since gopher-lua makes "a, b = b, a" two copies of b.
func (r *rewriter) assignment(s *ast.AssignStmt) ast.Stmt {
	r.list(s.Rhs)
	for _, target := range s.Lhs {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			field.Object, field.Key = r.expression(field.Object), r.expression(field.Key)
		}
	}
	if field, ok := s.Lhs[0].(*ast.AttrGetExpr); ok && len(s.Lhs) == 1 && len(s.Rhs) == 1 {
		return r.statement(s, opSet, field.Object, field.Key, s.Rhs[0])
	}
	var before, after []ast.Stmt
	values := at(s, &ast.LocalAssignStmt{Exprs: s.Rhs})
	for i, target := range s.Lhs {
		n := strconv.Itoa(i)
		object, key, value := "(object)"+n, "(key)"+n, "(value)"+n
		values.Names = append(values.Names, value)
		if field, ok := target.(*ast.AttrGetExpr); ok {
			before = append(before, at(s, &ast.LocalAssignStmt{Names: []string{object, key}, Exprs: []ast.Expr{field.Object, field.Key}}))
			after = append(after, r.statement(s, opSet, name(s, object), name(s, key), name(s, value)))
		} else {
			after = append(after, at(s, &ast.AssignStmt{Lhs: []ast.Expr{r.expression(target)}, Rhs: []ast.Expr{name(s, value)}}))
		}
	}
	slices.Reverse(after)
	return at(s, &ast.DoBlockStmt{Stmts: slices.Concat(before, []ast.Stmt{values}, after)})
}

func (r *rewriter) bound(e ast.Expr) ast.Expr {
	if _, literal := e.(*ast.NumberExpr); literal || e == nil {
		return r.expression(e)
	}
	return r.operator(e, opBound, r.expression(e))
}

func (r *rewriter) list(list []ast.Expr) {
	for i, e := range list {
		list[i] = r.expression(e)
	}
}

func (r *rewriter) function(f *ast.FunctionExpr) {
	outer := r.constants
	r.constants = map[string]bool{}
	f.Stmts, r.constants = r.block(f.Stmts), outer
}

func (r *rewriter) expression(expression ast.Expr) ast.Expr {
	if !r.enter() {
		return expression
	}
	defer r.leave()
	switch e := expression.(type) {
	case *ast.NumberExpr:
		n, ok := ParseNumber(e.Value) // gopher-lua would read 010 as 8
		if !ok {
			r.err = errNumber
		}
		e.Value = strconv.FormatFloat(n, 'e', -1, 64)
		r.constant(e.Value)
	case *ast.StringExpr:
		r.constant(e.Value)
	case *ast.IdentExpr:
		r.constant(e.Value)
	case *ast.Comma3Expr:
		return spread(e)
	case *ast.AttrGetExpr:
		e.Object, e.Key = r.expression(e.Object), r.sized(e.Key)
	case *ast.TableExpr:
		for _, field := range e.Fields {
			if field.Value = r.expression(field.Value); field.Key != nil {
				field.Key, field.Value = r.sized(field.Key), single(field.Value)
			}
		}
		return r.operator(e, opMade, e)
	case *ast.FunctionExpr:
		r.function(e)
		return r.operator(e, opMade, e)
	case *ast.FuncCallExpr:
		e.Func, e.Receiver = r.expression(e.Func), r.expression(e.Receiver)
		r.constant(e.Method)
		r.list(e.Args)
	case *ast.LogicalOpExpr:
		e.Lhs, e.Rhs = r.expression(e.Lhs), r.expression(e.Rhs)
	case *ast.RelationalOpExpr:
		if isShort(e.Lhs) {
			e.Lhs, e.Rhs = r.expression(e.Lhs), r.expression(e.Rhs)
		} else {
			e.Lhs, e.Rhs = r.expression(e.Lhs), r.sized(e.Rhs)
		}
	case *ast.StringConcatOpExpr:
		var parts []ast.Expr
		for more := true; more && len(parts) < maxConcatParts; e, more = expression.(*ast.StringConcatOpExpr) {
			parts, expression = append(parts, r.expression(e.Lhs)), e.Rhs
		}
		return r.operator(parts[0], opConcat, append(parts, r.expression(expression))...)
	case *ast.ArithmeticOpExpr:
		e.Lhs, e.Rhs = r.expression(e.Lhs), r.expression(e.Rhs)
		if operator, slow := slowArithmetic[e.Operator]; slow {
			return r.operator(e, operator, e.Lhs, e.Rhs)
		}
	case *ast.UnaryMinusOpExpr:
		e.Expr = r.expression(e.Expr)
	case *ast.UnaryNotOpExpr:
		e.Expr = r.expression(e.Expr)
	case *ast.UnaryLenOpExpr:
		return r.operator(e, opLength, r.expression(e.Expr))
	}
	return expression
}

// maxConcatParts keeps one call within a function's registers.
const maxConcatParts = 32

var slowArithmetic = map[string]string{"%": opModulo, "^": opPower}

// sized charges for a value that is about to be hashed or compared.
func (r *rewriter) sized(e ast.Expr) ast.Expr {
	if isShort(e) {
		return r.expression(e)
	}
	return r.operator(e, opSized, r.expression(e))
}

func isShort(e ast.Expr) bool {
	text, isText := e.(*ast.StringExpr)
	_, constant := e.(ast.ConstExpr)
	return constant && (!isText || len(text.Value) <= shortStringBytes)
}

func isMultiple(e ast.Expr) bool {
	call, isCall := e.(*ast.FuncCallExpr)
	rest, isRest := e.(*ast.Comma3Expr)
	return isCall && !call.AdjustRet || isRest && !rest.AdjustRet
}

// spread charges for copying any number of values.
func spread(e ast.Expr) ast.Expr {
	if !isMultiple(e) {
		return e
	}
	return at(e, &ast.FuncCallExpr{Func: name(e, opSpread), Args: []ast.Expr{e}})
}

package score

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"

	"feedline/engine/refusal"
)

// program is straight-line code. Each instruction writes the column with its own number, and reads only earlier ones.
type program struct {
	code    []instruction
	result  column
	inputs  []Input
	columns []column // of the inputs
	params  []paramUse
}

type column uint16

type instruction struct {
	op      opcode
	varies  bool // it depends on an input, so it is run for every block of rows
	a, b, c column
	value   float64 // of a constant
}

// paramUse is a name that is no input, and the character at which it first stands.
type paramUse struct {
	name  string
	place int
}

var (
	unaryOps  = map[string]opcode{"-": opNegate, "!": opNot, "not": opNot}
	binaryOps = map[string]opcode{
		"+": opAdd, "-": opSubtract, "*": opMultiply, "/": opDivide, "%": opRemainder, "^": opPower, "**": opPower,
		"<": opLess, "<=": opAtMost, ">": opGreater, ">=": opAtLeast, "==": opEqual, "!=": opUnequal,
		"&&": opAnd, "and": opAnd, "||": opOr, "or": opOr,
	}
	functions = map[string]opcode{
		"ln": opLn, "log2": opLog2, "log10": opLog10, "exp": opExp, "sqrt": opSqrt, "abs": opAbs, "floor": opFloor, "min": opMin, "max": opMax,
	}
)

// compiler keeps its first error, and goes on with column 0.
type compiler struct {
	program
	text string
	err  error
	// The parser shares the middle of `a < b < c`, so without visited a nest of those would take exponential time.
	visited map[ast.Node]column
	emitted map[instruction]column
}

func compile(text string) (*program, error) {
	tree, err := parser.Parse(text)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return nil, errorAt(text, syntax.From, "%.100s", syntax.Message)
	} else if err != nil {
		return nil, errorAt(text, 0, "%v", err)
	}
	if place, found := lineComment(text); found {
		return nil, errorAt(text, place, `there is no operator "//"; write floor(a/b)`)
	}
	c := compiler{text: text, visited: map[ast.Node]column{}, emitted: map[instruction]column{}}
	c.result = c.node(tree.Node)
	return new(c.program), c.err
}

// lineComment finds a // in a text that parses. The parser would drop the rest of the line, and so rank by a part of what was meant.
func lineComment(text string) (place int, found bool) {
	if !strings.Contains(text, "//") {
		return 0, false
	}
	runes := []rune(text)
	tokens, _ := lexer.Lex(file.NewSource(text))
	for _, token := range tokens {
		if token.Kind == lexer.String {
			clear(runes[token.From:token.To])
		}
	}
	before, _, found := strings.Cut(string(runes), "//")
	return utf8.RuneCountInString(before), found
}

// errorAt refuses an expression, and points at a character of it, counted from 0.
func errorAt(text string, place int, format string, args ...any) error {
	runes := []rune(text)
	place = min(max(place, 0), len(runes))
	return refusal.Errorf("ERR SCORE at character %d, near %.24q: %s", place+1, string(runes[place:]), fmt.Sprintf(format, args...))
}

func (c *compiler) failf(at ast.Node, format string, args ...any) column {
	if c.err == nil {
		c.err = errorAt(c.text, at.Location().From, format, args...)
	}
	return c.emit(instruction{op: opConstant})
}

// emit adds an instruction, unless the program has it already.
func (c *compiler) emit(in instruction) column {
	col, known := c.emitted[in]
	if !known {
		col = column(len(c.code))
		c.code, c.emitted[in] = append(c.code, in), col
	}
	return col
}

func (c *compiler) apply(op opcode, operands ...column) column {
	var of [3]column
	copy(of[:], operands)
	varies := slices.ContainsFunc(operands, func(col column) bool { return c.code[col].varies })
	return c.emit(instruction{op: op, varies: varies, a: of[0], b: of[1], c: of[2]})
}

func (c *compiler) node(n ast.Node) column {
	col, known := c.visited[n]
	if !known {
		col = c.newNode(n)
		c.visited[n] = col
	}
	return col
}

func (c *compiler) newNode(node ast.Node) column {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return c.emit(instruction{op: opConstant, value: float64(n.Value)})
	case *ast.FloatNode:
		return c.emit(instruction{op: opConstant, value: n.Value})
	case *ast.BoolNode:
		return c.emit(instruction{op: opConstant, value: Bit(n.Value)})
	case *ast.IdentifierNode:
		return c.name(n)
	case *ast.UnaryNode:
		if n.Operator == "+" {
			return c.node(n.Node)
		}
		if product, is := n.Node.(*ast.BinaryNode); is && unaryOps[n.Operator] == opNot && slices.Contains([]string{"*", "/", "%"}, product.Operator) {
			// The parser takes !a * b for !(a * b), and C and its heirs for (!a) * b.
			return c.failf(n, "write (%[1]s a) %[2]s b, or a %[2]s b == 0", n.Operator, product.Operator)
		}
		return c.apply(unaryOps[n.Operator], c.node(n.Node))
	case *ast.BinaryNode:
		if op, known := binaryOps[n.Operator]; known {
			return c.apply(op, c.node(n.Left), c.node(n.Right))
		}
		return c.failf(n, "there is no operator %q", n.Operator)
	case *ast.ConditionalNode:
		return c.apply(opChoose, c.node(n.Cond), c.node(n.Exp1), c.node(n.Exp2))
	case *ast.BuiltinNode:
		return c.call(n, n.Name, n.Arguments)
	case *ast.CallNode:
		if callee, plain := n.Callee.(*ast.IdentifierNode); plain {
			return c.call(n, callee.Value, n.Arguments)
		}
	case *ast.StringNode:
		return c.failf(n, "a string may stand only in count() or has()")
	}
	return c.failf(node, "expected a number, a name, an operator or a function")
}

func (c *compiler) name(n *ast.IdentifierNode) column {
	if signal, found := plainSignal(n.Value); found {
		return c.input(Input{Signal: signal})
	}
	i := slices.IndexFunc(c.params, func(p paramUse) bool { return p.name == n.Value })
	if i < 0 {
		i, c.params = len(c.params), append(c.params, paramUse{n.Value, n.Location().From})
	}
	return c.emit(instruction{op: opParam, a: column(i)})
}

func (c *compiler) input(in Input) column {
	i := slices.Index(c.inputs, in)
	if i < 0 {
		i, c.inputs = len(c.inputs), append(c.inputs, in)
		c.columns = append(c.columns, c.emit(instruction{op: opInput, varies: true, a: column(i)}))
	}
	return c.columns[i]
}

func (c *compiler) call(n ast.Node, name string, args []ast.Node) column {
	if i := slices.Index(signalNames[Count:], name); i >= 0 {
		if len(args) == 1 {
			if text, quoted := args[0].(*ast.StringNode); quoted && text.Value != "" {
				return c.input(Input{Count + Signal(i), text.Value})
			}
		}
		return c.failf(n, "%s takes one name, in quotes", name)
	}
	switch op, known := functions[name]; {
	case !known:
		return c.failf(n, "there is no function %q", name)
	case op == opMin || op == opMax:
		if len(args) < 2 {
			return c.failf(n, "%s takes two or more numbers", name)
		}
		col := c.node(args[0])
		for _, arg := range args[1:] {
			col = c.apply(op, col, c.node(arg))
		}
		return col
	case len(args) != 1:
		return c.failf(n, "%s takes one number", name)
	default:
		return c.apply(op, c.node(args[0]))
	}
}

package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

const (
	// MaxSourceBytes bounds the time to compile a script. BullMQ's largest has about a sixth of it.
	MaxSourceBytes = 256 << 10
	// compileStepsPerByte is what compiling costs for text that is all short tokens.
	compileStepsPerByte = 10
	// maxSyntaxDepth bounds the compiler's recursion, as in Lua.
	maxSyntaxDepth = 200
	// maxConstantSearches bounds the compiler's time, since it searches a function's constants at each use of one.
	maxConstantSearches = 4_000_000

	chunkName = "user_script"
)

var (
	errTooLong    = fmt.Errorf("a script may have at most %d bytes", MaxSourceBytes)
	errTooDeep    = errors.New("chunk has too many syntax levels")
	errTooComplex = errors.New("the script has too many constants; pass data as arguments")
	errGoto       = errors.New("there is no goto in Lua 5.1")
	errNumber     = errors.New("malformed number")
)

// Program is a compiled script. Any number of machines may run it.
type Program struct {
	proto    *lua.FunctionProto
	searches int
	// setsGlobals is true if it has an instruction for that, which fails when it is reached.
	setsGlobals bool
}

func setsGlobals(proto *lua.FunctionProto) bool {
	const opcodeShift = 26
	return slices.ContainsFunc(proto.Code, func(instruction uint32) bool { return int(instruction>>opcodeShift) == lua.OP_SETGLOBAL }) ||
		slices.ContainsFunc(proto.FunctionPrototypes, setsGlobals)
}

// Compile needs no machine.
func Compile(source string) (p *Program, err error) {
	if len(source) > MaxSourceBytes {
		return nil, errTooLong
	}
	defer func() {
		if recover() != nil {
			p, err = nil, errors.New("the compiler cannot take this script")
		}
	}()
	chunk, err := parse.Parse(strings.NewReader(source), chunkName)
	if syntax, ok := errors.AsType[*parse.Error](err); ok {
		if syntax.Pos.Line == parse.EOF {
			syntax.Pos.Line, syntax.Token = 1+strings.Count(source, "\n"), "<eof>"
		}
		return nil, fmt.Errorf("%s:%d: %s near '%.128s'", chunkName, syntax.Pos.Line, syntax.Message, syntax.Token)
	} else if err != nil {
		return nil, err
	}
	r := rewriter{constants: map[string]bool{}}
	if chunk = r.block(chunk); r.err != nil {
		return nil, r.err
	}
	proto, err := lua.Compile(chunk, chunkName)
	if err != nil {
		return nil, err
	}
	return &Program{proto, r.searches, setsGlobals(proto)}, nil
}

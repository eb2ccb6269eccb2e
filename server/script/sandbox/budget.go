package sandbox

import (
	"context"
	"fmt"
)

const (
	// MaxSteps bounds how long a script keeps other writers waiting. A step is an instruction, or 20 to 40 ns of other work.
	MaxSteps = 2_000_000
	// MaxBytes bounds all that a script allocates. What it has let go of counts too, since nodes collect at different times.
	// Fresh memory can take over a millisecond a megabyte, so this bounds time as well.
	MaxBytes = 32 << 20

	// bytesPerStep charges for allocating and copying, and scannedPerStep for looking at each byte.
	bytesPerStep   = 64
	scannedPerStep = 8
)

// Budget is what scripts have spent. The zero value has spent nothing.
type Budget struct{ Steps, Bytes int }

// Stopped is the error of a script that has passed its budget, or another limit. The script cannot catch it.
type Stopped struct{ reason string }

func (s Stopped) Error() string { return "the script was stopped: " + s.reason }

// Stop ends the running script.
func Stop(reason string) { panic(Stopped{reason}) }

var (
	errSteps = Stopped{fmt.Sprintf("it passed its budget of %d steps for instructions and the work of commands", MaxSteps)}
	errBytes = Stopped{fmt.Sprintf("it passed its budget of %d bytes of memory", MaxBytes)}
)

// Spend charges steps, and stops the script if it has too few.
func (b *Budget) Spend(steps int) {
	if b.Steps += steps; b.Steps > MaxSteps {
		panic(errSteps)
	}
}

// Scan charges for looking at so many bytes.
func (b *Budget) Scan(bytes int) { b.Spend(bytes / scannedPerStep) }

// Allocate charges for memory, before it is taken.
func (b *Budget) Allocate(bytes int) {
	if b.Bytes += bytes; b.Bytes > MaxBytes {
		panic(errBytes)
	}
	b.Spend(bytes / bytesPerStep)
}

// Append adds text to a string that is being built.
func (b *Budget) Append(out []byte, text string) []byte {
	b.Allocate(3 * len(text))          // doubling allocates two to four times what the string comes to
	if len(out)+len(text) > cap(out) { // append would grow a long one by only a quarter
		out = append(make([]byte, 0, max(len(out)+len(text), 2*len(out))), out...)
	}
	return append(out, text...)
}

// instructionCounter is a context, because the interpreter calls Done before each instruction.
type instructionCounter struct {
	context.Context
	machine *Machine
}

func (c *instructionCounter) Done() <-chan struct{} {
	c.machine.Spend(c.machine.instructionSteps)
	return nil
}

package oplog

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/feed/write"
)

var update = flag.Bool("update", false, "add new operations and fields to testdata/golden")

var fieldTag = regexp.MustCompile(`^([1-9][0-9]*),keyasint(,omitzero)?$`)

// logged returns the indexes of a struct's fields that travel, and checks their tags.
func logged(t *testing.T, of reflect.Type) (indexes []int) {
	taken := map[string]bool{}
	for field := range of.Fields() {
		where := fmt.Sprintf("%s.%s", of, field.Name)
		if text, tagged := field.Tag.Lookup("since"); tagged {
			require.Equal(t, text, strconv.Itoa(int(since(field))), "the since tag of %s", where)
			require.LessOrEqual(t, since(field), latest, "%s is of a version that this build does not know", where)
		}
		if !field.IsExported() {
			require.False(t, field.Anonymous && len(logged(t, field.Type)) > 0, "%s hides exported fields: give it a name", where)
			continue
		}
		if field.Type == reflect.TypeFor[[]engine.Op]() && of == reflect.TypeFor[engine.Multi]() {
			continue
		}
		tag := fieldTag.FindStringSubmatch(field.Tag.Get("cbor"))
		require.NotNil(t, tag, `%s needs a tag like cbor:"1,keyasint,omitzero"`, where)
		require.False(t, taken[tag[1]], "%s repeats a number", where)
		isFloat := reflect.Zero(field.Type).CanFloat()
		require.Equal(t, isFloat, tag[2] == "", "%s: floats go without omitzero, and all else with it", where)
		require.False(t, isFloat && since(field) > First, "%s must be a pointer, or older releases would be sent it", where)
		taken[tag[1]], indexes = true, append(indexes, field.Index[0])
	}
	return indexes
}

// eachLeaf gives each field under v a value in turn, while the others are zero, and calls visit.
func eachLeaf(t *testing.T, v reflect.Value, path string, visit func(path string)) {
	defer v.SetZero()
	switch kind := v.Kind(); kind {
	case reflect.Struct:
		for _, i := range logged(t, v.Type()) {
			eachLeaf(t, v.Field(i), path+"."+v.Type().Field(i).Name, visit)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		eachLeaf(t, v.Elem(), path, visit)
	case reflect.Slice, reflect.Array:
		if kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		eachLeaf(t, v.Index(0), path, visit)
	default:
		fill(t, v, 0)
		visit(path)
	}
}

// fill sets every field that travels. Slices get the given length, or stay nil for -1.
func fill(t *testing.T, v reflect.Value, length int) {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		fill(t, v.Elem(), length)
	case kind == reflect.Struct:
		for _, i := range logged(t, v.Type()) {
			fill(t, v.Field(i), length)
		}
	case kind == reflect.Slice && length < 0:
	case kind == reflect.Slice || kind == reflect.Array:
		if kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), length, length))
		}
		for i := range v.Len() {
			fill(t, v.Index(i), []int{1, 0, -1}[i%3])
		}
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind == reflect.String:
		v.SetString("\x00\xff text")
	case v.CanInt():
		v.SetInt(math.MinInt64 >> (64 - v.Type().Bits()))
	case v.CanUint():
		v.SetUint(math.MaxUint64 >> (64 - v.Type().Bits()))
	case v.CanFloat():
		v.SetFloat(0.1)
	default:
		t.Fatalf("an operation's input cannot be a %s", v.Type())
	}
}

// A golden file has a line for its operation and for each field: the name, the version, and the
// bytes of an operation that has only that field set. Old bytes must go on decoding to the same.
func TestCodesAndNumbersNeverChange(t *testing.T) {
	files, err := filepath.Glob("testdata/golden/*.txt")
	require.NoError(t, err)
	for c, pointer := range types {
		file, inner := fmt.Sprintf("testdata/golden/%d.txt", c), reflect.New(pointer.Elem())
		files = slices.DeleteFunc(files, func(f string) bool { return filepath.ToSlash(f) == file })
		_, isFeed := inner.Interface().(write.Op)
		assert.True(t, c == multiCode || c >= firstFeedCode && c < 2*firstKeyCode && isFeed == (c < firstKeyCode), "%s is outside its range", pointer)

		text, _ := os.ReadFile(file) // a missing one lacks every line
		recorded := map[string]string{}
		for line := range strings.Lines(string(text)) {
			name, rest, _ := strings.Cut(line, " ")
			recorded[name] = rest
		}
		ops := []engine.Op{wrap(inner.Interface())}
		check := func(name string) {
			version := needs(reflect.ValueOf(ops))
			rest, found := recorded[name]
			if delete(recorded, name); !found && *update {
				require.Equal(t, latest, version, `%s is new, so it needs the tag since:"%d"`, name, latest)
				rest = fmt.Sprintf("%d %x\n", version, encode(t, First, &engine.Proposal{Ops: ops}))
				text = fmt.Append(text, name, " ", rest)
			} else if !assert.True(t, found, "%s is not in %s: if it is new, run go test ./engine/oplog -update", name, file) {
				return
			}
			var was engine.Version
			var data []byte
			_, err := fmt.Sscanf(rest, "%d %x", &was, &data)
			require.NoError(t, err, name)
			assert.Equal(t, was, version, "the version of %s", name)
			if entry, err := Decode(data); assert.NoError(t, err, name) {
				assert.Equal(t, ops, entry.Proposals[0].Ops, name)
			}
		}
		before := bytes.Clone(text)
		check(pointer.Elem().Name())
		eachLeaf(t, inner.Elem(), pointer.Elem().Name(), check)
		if assert.Empty(t, recorded, "%s has fields that are gone: logs may still hold them", file) && !bytes.Equal(before, text) {
			require.NoError(t, os.WriteFile(file, text, 0o644))
		}
	}
	assert.Empty(t, files, "operations are gone: logs may still hold them")
}

func TestEveryOperationIsListed(t *testing.T) {
	tag := regexp.MustCompile("type (\\w+) struct \\{\\s+\\w*[oO]utcome\\b(?: +`op:\"(\\d+)\")?")
	found := 0
	require.NoError(t, filepath.WalkDir("..", func(path string, _ os.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.Contains(path, "oplog") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range tag.FindAllSubmatch(source, -1) {
			c, _ := strconv.Atoi(string(match[2]))
			listed := types[code(c)]
			assert.True(t, listed != nil && listed.Elem().Name() == string(match[1]), "%s of %s needs an op tag and a place in Ops", match[1], path)
			found++
		}
		return err
	}))
	require.GreaterOrEqual(t, found, len(releasedFeedOps)+len(releasedKeyOps))
}

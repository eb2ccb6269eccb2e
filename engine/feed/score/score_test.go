package score

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/refusal"
)

// evaluate scores a full block in which every input of row i is i.
func evaluate(f *Formula) []float64 {
	var m Machine
	m.Load(f)
	for i := range f.Inputs() {
		for row := range MaxRows {
			m.Input(i)[row] = float64(row)
		}
	}
	return m.Run(MaxRows)
}

func TestEachOperatorAndFunction(t *testing.T) {
	for text, want := range map[string]func(x float64) float64{
		`1 + 2*age - 6/w`:                    func(x float64) float64 { return 2*x - 1 },
		`-age^2 + +age**3`:                   func(x float64) float64 { return x*x*x - x*x },
		`age^1.8 + age^1.5 + 2^(-age/7)`:     func(x float64) float64 { return math.Pow(x, 1.8) + math.Pow(x, 1.5) + math.Pow(2, -x/7) },
		`age % 7`:                            func(x float64) float64 { return math.Mod(x, 7) },
		`ln(1+age) + exp(-age) + sqrt(age)`:  func(x float64) float64 { return math.Log1p(x) + math.Exp(-x) + math.Sqrt(x) },
		`log2(1+age) - log10(1+age)`:         func(x float64) float64 { return math.Log2(1+x) - math.Log10(1+x) },
		`abs(w-age) + floor(age/2)`:          func(x float64) float64 { return math.Abs(3-x) + math.Floor(x/2) },
		`min(age, 9, 20) * max(age, w)`:      func(x float64) float64 { return min(x, 9) * max(x, 3) },
		`(age<3) + 2*(age<=3) + 4*(age==5)`:  func(x float64) float64 { return Bit(x < 3) + 2*Bit(x <= 3) + 4*Bit(x == 5) },
		`(age>3) + 2*(age>=3) + 4*(age!=5)`:  func(x float64) float64 { return Bit(x > 3) + 2*Bit(x >= 3) + 4*Bit(x != 5) },
		`2 < age < 5 || !following`:          func(x float64) float64 { return Bit(2 < x && x < 5 || x == 0) },
		`age and not (age > 4) or false`:     func(x float64) float64 { return Bit(x > 0 && x <= 4) },
		`has("a") ? count('b') : 0/0`:        func(x float64) float64 { return x * x / x },
		`age > 5 ? 1 : age > 2 ? true : 0.5`: func(x float64) float64 { return 0.5 + Bit(x > 2)/2 },
		`0/0 ? 1 : w`:                        func(float64) float64 { return 3 },
		`sqrt(-1 - age) + 1e300 % 3`:         func(float64) float64 { return math.NaN() },
	} {
		f, err := New([]byte(text), []Param{{[]byte("w"), 1}, {[]byte("w"), 3}})
		require.NoError(t, err, text)
		for row, got := range evaluate(f) {
			require.InDelta(t, want(float64(row)), got, 1e-9, "%s at %d", text, row)
		}
	}
}

func TestAnErrorPointsAtThePlace(t *testing.T) {
	for text, want := range map[string]string{
		`age + * 2`:              `character 7, near "* 2"`,
		`has("é") + likes`:       `character 12, near "likes": "likes" is neither`,
		`1 + sin(age)`:           `character 5, near "sin(age)": there is no function`,
		`has("é//") + age // 60`: `character 18, near "// 60": there is no operator`,
		`1 + !isreply * 5`:       `character 5, near "!isreply * 5": write (! a) * b`,
		`ln(1, 2)`:               `ln takes one number`,
		`max(1)`:                 `max takes two or more`,
		`count(like)`:            `count takes one name`,
		`has("")`:                `has takes one name`,
		`age + "x"`:              `character 7`,
		`1..1000000000`:          `character 2, near "..1000000000": there is no operator`,
		`map([1], # + 1)`:        `no function "map"`,
		`let x = 1; x`:           `character 5`,
		`age.seconds`:            `expected a number`,
		`(age`:                   `character 4`,
		``:                       `character 1`,
		"1 +\n\"unterminated":    `ERR SCORE at character`,
	} {
		_, err := New([]byte(text), nil)
		require.ErrorAs(t, err, new(refusal.Error), text)
		require.ErrorContains(t, err, want, text)
	}
	_, err := New([]byte("age"), []Param{{Name: []byte("age")}})
	require.ErrorContains(t, err, "is an input")
}

func TestCostIsBoundedBySize(t *testing.T) {
	chain := "age"
	for len(chain) < MaxBytes-10 {
		chain = "(0<" + chain + "<2)"
	}
	for _, text := range []string{chain, strings.Repeat("-", MaxBytes-3) + "age", "age" + strings.Repeat("?:1", MaxBytes/3-1)} {
		f, err := New([]byte(text), nil)
		require.NoError(t, err)
		require.LessOrEqual(t, len(f.code), len(text))
		require.Equal(t, 1.0, math.Abs(evaluate(f)[1]))
	}
	_, err := New([]byte(strings.Repeat(" ", MaxBytes)+"1"), nil)
	require.ErrorContains(t, err, "at most 4096 bytes")
}

func TestTheCacheIsUsedAndBounded(t *testing.T) {
	var c cache
	first, _ := c.get([]byte("age"))
	again, _ := c.get([]byte("age"))
	require.Same(t, first, again)
	for i := range 2 * maxCachedBytes / MaxBytes {
		_, err := c.get(fmt.Appendf(nil, "%*d", MaxBytes, i))
		require.NoError(t, err)
		require.LessOrEqual(t, len(c.programs), maxCachedBytes/MaxBytes+1)
	}
}

func TestKeysKeepTheOrderWithNaNLowest(t *testing.T) {
	previous := Key(math.NaN())
	require.True(t, math.IsNaN(FromKey(previous)))
	for _, x := range []float64{math.Inf(-1), -2, -1e-300, 0, 1e-300, 2, math.Inf(1)} {
		require.Greater(t, Key(x), previous)
		previous = Key(x)
		require.Equal(t, x, FromKey(previous))
	}
	require.Equal(t, Key(0), Key(math.Copysign(0, -1)))
}

func FuzzExpression(f *testing.F) {
	f.Add(`has("a") ? ln(1 + count("like")) / (age + 2)^1.8 : min(w, 1 < age < 2)`)
	f.Add("has('é//') + has(`//`) // 2")
	f.Add(`if age { 1 } else { [1][0]?.x | abs() }; 2`)
	f.Fuzz(func(t *testing.T, text string) {
		if formula, err := New([]byte(text), []Param{{Name: []byte("w")}}); err != nil {
			require.ErrorAs(t, err, new(refusal.Error))
		} else {
			require.Len(t, evaluate(formula), MaxRows)
			require.LessOrEqual(t, len(formula.code), len(text))
		}
	})
}

func TestPowerAgreesWithTheLibrary(t *testing.T) {
	special := []float64{0, 1, -1, 2, -2.5, 0.5, 1.5, 1e-310, 1e308, math.Inf(1), math.Inf(-1), math.NaN()}
	for x := 1e-6; x < 1e9; x *= 1.37 {
		special = append(special, x, -x)
	}
	for _, x := range special {
		for _, y := range special {
			var out [1]float64
			powers(out[:], []float64{x}, []float64{y})
			if want, got := math.Pow(x, y), out[0]; Key(want) != Key(got) {
				require.InEpsilon(t, want, got, 1e-14*(1+math.Abs(y)+math.Abs(y*math.Log(math.Abs(x)))), "%v^%v", x, y)
			}
		}
	}
}

func TestRemainderAgreesWithTheLibrary(t *testing.T) {
	numbers := []float64{0, 1, -1, 0.1, 0.3, -3, 60, 5e-324, 1e308, math.Inf(1), math.Inf(-1), math.NaN()}
	for x := 1e-7; x < 1e9; x *= 1.7 {
		numbers = append(numbers, x, -math.Ceil(x))
	}
	for _, x := range numbers {
		for _, y := range numbers {
			if !(math.Abs(x/y) > maxQuotient) {
				require.Equal(t, Key(math.Mod(x, y)), Key(remainder(x, y)), "%v %% %v", x, y)
			}
		}
	}
}

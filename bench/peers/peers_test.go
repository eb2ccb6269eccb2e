package peers

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/bench/resp"
	"feedline/bench/workload"
)

// flagRows returns what a scenario's --rows accepts.
func flagRows[Scenario any]() []string {
	flag, _ := reflect.TypeFor[Scenario]().FieldByName("Rows")
	return strings.Split(strings.TrimPrefix(flag.Tag.Get("set"), "rows="), ",")
}

func TestTheRowsFlagNamesEveryCacheTest(t *testing.T) {
	var rows []string
	for _, test := range cacheTests("value", "hash") {
		rows = append(rows, test.row)
	}
	require.Equal(t, flagRows[CacheScenario](), rows)
}

func TestEachPopIsStockedAtItsOwnKeyAndEachRangeHasItsElements(t *testing.T) {
	for _, test := range cacheTests("value", "hash") {
		require.Equal(t, strings.Contains(test.args[0], "POP"), test.stock != nil, test.row)
		if test.stock != nil {
			var b resp.Buffer
			test.stock(&b, 0)
			request := resp.Replies(b.Data)
			require.Equal(t, test.args[1], request.Strings()[1])
		}
		if test.args[0] == "LRANGE" {
			last, err := strconv.Atoi(test.args[3])
			require.NoError(t, err)
			require.Less(t, last, longestRange)
			require.Equal(t, "LRANGE of "+strconv.Itoa(last+1), test.title)
		}
	}
}

func TestEachStepRunsItsOwnRowAndCanBeChosen(t *testing.T) {
	f := field{w: &workload.Workload{}}
	var ran []string
	for _, step := range rateSteps(slices.Concat(f.rateRows()), func(row rateRow) error {
		require.Equal(t, strings.HasSuffix(row.step, "16"), row.pipeline == 16, row.step)
		ran = append(ran, row.step)
		return nil
	}) {
		require.NoError(t, step.Run())
		require.Equal(t, step.Name, ran[len(ran)-1])
	}
	require.Subset(t, flagRows[CompareScenario](), ran)
	require.Subset(t, ran, flagRows[VersusScenario]())
}

func TestMembersByHashHasEveryMemberOnce(t *testing.T) {
	numbers := membersByHash(1000)
	require.Len(t, numbers, 1000)
	require.False(t, slices.IsSorted(numbers))
	for i, number := range slices.Sorted(slices.Values(numbers)) {
		require.EqualValues(t, i, number)
	}
}

func TestACollectionsSizeMustFillWholeCommandsInTheSmallOneToo(t *testing.T) {
	for size, valid := range map[int]bool{-5000: false, 0: false, 50: false, 5000: true, 5050: false, 10_000: true} {
		require.Equal(t, valid, (&CollectionsScenario{Size: size, Jobs: 1}).Validate() == nil, size)
	}
	require.Error(t, (&CollectionsScenario{Size: 5000}).Validate())
}

package refusal

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAWrappedRefusalIsFoundWithItsOwnText(t *testing.T) {
	err := fmt.Errorf("deciding: %w", Errorf("EXISTS the id %q is taken", "100%d"))
	refused, is := errors.AsType[Error](err)
	require.True(t, is)
	require.EqualError(t, refused, `EXISTS the id "100%d" is taken`)
	require.ErrorIs(t, err, Error(`EXISTS the id "100%d" is taken`))
	require.NotErrorIs(t, err, Error("EXISTS"))
}

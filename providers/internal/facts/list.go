package facts

import (
	"errors"
	"slices"

	"github.com/machinegraph/machinegraph/internal/parallel"
)

// ListEach lists several collections side by side, and returns their records in
// that order. One failure voids them all.
func ListEach[Collection, Record any](collections []Collection, list func(Collection) ([]Record, error)) ([]Record, error) {
	found := make([][]Record, len(collections))
	if err := errors.Join(parallel.Each(len(collections), Parallelism, func(i int) (err error) {
		found[i], err = list(collections[i])
		return err
	})...); err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}
